// Gives a node its edges: the likeliest legal moves, in order.
#pragma once
#include "kernels/search/tree.h"

// A move as one integer, which is greater for a higher logit, and among equals for a lower action:
//   | 63  the logit's bits, in the order of integers  32 | 31  the action, inverted  0 |
struct Candidate {
  u64 bits;

  static Candidate of(float logit, u32 action) {
    u32 word = bits_as<u32>(logit + 0.0f);  // which makes 0 of -0
    return {u64(i32(word) < 0 ? ~word : word | sign) << 32 | ~action};
  }

  float logit() const { return bits_as<float>(i64(bits) < 0 ? u32(bits >> 32) ^ sign : ~u32(bits >> 32)); }
  u32 action() const { return ~u32(bits); }
  bool operator<(Candidate other) const { return bits < other.bits; }

 private:
  static constexpr u32 sign = 0x80000000;
};

// A binary heap with the worst on top, in the caller's room.
struct Shortlist {
  Candidate* heap;
  u32 size = 0;

  void add(Candidate move) {
    u32 at = size++;
    for (; at > 0 && move < heap[(at - 1) / 2]; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = move;
  }

  void replace_worst(Candidate move) {
    u32 at = 0;
    for (u32 child; (child = 2 * at + 1) < size; at = child) {
      Candidate lesser = heap[child], other = heap[smaller(child + 1, size - 1)];
      if (other < lesser) lesser = other, ++child;
      if (move < lesser) break;
      heap[at] = lesser;
    }
    heap[at] = move;
  }

  Candidate take_worst() {
    Candidate worst = heap[0];
    --size;
    replace_worst(heap[size]);
    return worst;
  }
};

// Keeps at most `limit` edges, which must be at least 1.
template <class Logit>
void expand(Node& node, const Legal& legal, u32 limit, Logit logit_of) {
  // A GPU sets aside a thread's own memory for all that it could run, so a long list borrows the node's.
  // Edges are written from the last, and so only over candidates that were taken.
  constexpr bool is_short = most_edges <= 128;
  Candidate own[is_short ? most_edges : 1];
  Shortlist list{is_short ? own : reinterpret_cast<Candidate*>(node.edges)};
  float top = -math::infinity;
  u32 count = 0;
  legal.each([&](u32 action) {
    Candidate move = Candidate::of(logit_of(action), action);
    top = larger(top, move.logit());
    if (count++ < limit)
      list.add(move);
    else if (list.heap[0] < move)
      list.replace_worst(move);
  });

  float untried = 0;
  if (count > limit) {
    legal.each([&, worst = list.heap[0]](u32 action) {
      Candidate move = Candidate::of(logit_of(action), action);
      if (move < worst) untried += math::exp(move.logit() - top);
    });
  }
  node.edge_count = list.size;
  while (list.size > 0) {
    Candidate move = list.take_worst();
    float prior = larger(math::exp(move.logit() - top), tiny);
    Edge edge = {prior, {untried += prior}, u16(move.action()), 0, 0};
    is_short ? void(node.edges[list.size] = edge) : copy_bytes(node.edges + list.size, &edge, sizeof edge);
  }
}

// In (0, 1), so that its logarithm is finite, and not 0.
inline float open_uniform(Random& random) { return uniform(random) + 0x1p-24f; }

inline float gumbel(Random random) { return -math::log(-math::log(open_uniform(random))); }

inline float top_logit(const Tree& tree) {
  float top = -math::infinity;
  tree.leaf_legal().each([&](u32 action) { top = larger(top, tree.logit(action)); });
  return top;
}
