// One game's search tree. search/trees.py allocates its arrays.
//
// A node holds no state: each simulation plays its path from the root, so the game's Memory is right along
// it, and chance is drawn afresh. Both methods try a node's moves in the order of their priors. So its edges
// are sorted, those that were tried come first, and it keeps no more than there are simulations left.
#pragma once
#include "games/kit/draws.h"
#include "kernels/search/network.h"

constexpr u32 most_edges = MOST_EDGES;
constexpr float tiny = 0x1p-126f;

struct alignas(16) Edge {
  float prior;  // not normalised
  union {
    float value;    // once it is tried: the mean return, for the player who moves
    float untried;  // until then: its prior and those of all later moves, kept or not
  };
  u16 action, visits;
  u16 child;  // node 0 is the root, so as a link 0 means none
};

struct Node {
  u64 outcome;  // a hash of the state, if chance led to it
  float value;  // the network's
  u16 edge_count;
  u16 sibling;  // another outcome of the same edge
  Edge edges[most_edges];
};

// One move of the latest simulation.
struct Step {
  float reward;
  u16 node, edge : 15, hands_over : 1;
};

struct Progress {
  u16 depth;     // of the latest simulation
  bool is_open;  // its game goes on, and it waits for the network
  bool saw_nan;
};

static_assert(sizeof(Node) == 16 + 16 * most_edges && sizeof(Step) == 8 && sizeof(Progress) == 4);

// The kernel's argument. Round 0 shows the root, round i plays simulation i, and one more concludes.
struct Search {
  u32 round, simulations, considered;
  float noise, discount, exploration, alpha;
  u64 seed;
  Floats logits, values;  // the network's answer to the round before
  const u16* schedule;    // Gumbel's: by number of edges and simulation, the visits of the edge that is due

  Node* nodes;  // these three by their number, and then by game
  Step* paths;
  float* ranks;  // Gumbel's: of each of the root's edges, its logit with noise
  Progress* progress;
  Legal* leaf_legal;
  Game::Memory* scratch;  // one for each game, and with DECISIVE as many again

  i8 *boards, *legal;  // for the network

  struct Found {
    i32* actions;
    float *values, *policy;  // the last two start as zeros
    i32* visits;
  } found;

  Batch batch;
};

// What a node's tried edges have shown.
struct Summary {
  u32 tried = 0, visits = 0, most_visits = 0;
  float priors = 0, by_prior = 0, by_visits = 0;  // the last two are weighted sums of values
  float low = math::infinity, high = -math::infinity;

  explicit Summary(const Node& node) {
    for (u32 count = node.edge_count; tried < count; ++tried) {
      Edge edge = node.edges[tried];
      if (edge.visits == 0) break;
      visits += edge.visits, most_visits = larger<u32>(most_visits, edge.visits);
      priors += edge.prior, by_prior += edge.prior * edge.value, by_visits += edge.visits * edge.value;
      include(edge.value);
    }
  }

  void include(float value) { low = smaller(low, value), high = larger(high, value); }

  // What values are divided by, so that their unit does not matter. It keeps rounding from counting as much.
  float spread() const { return larger(high - low, smaller(1e-8f, 1e-4f * larger(-low, high) + 1e-30f)); }
};

class Tree {
 public:
  const Search& search;
  const u32 game;

  Node& node(u32 number) const { return search.nodes[place(number)]; }
  Step& step(u32 depth) const { return search.paths[place(depth)]; }
  float& rank(u32 edge) const { return search.ranks[place(edge)]; }
  float& policy(u32 action) const { return search.found.policy[u64(game) * Legal::size + action]; }
  i32& visits(u32 action) const { return search.found.visits[u64(game) * Legal::size + action]; }
  Progress& progress() const { return search.progress[game]; }
  Legal& leaf_legal() const { return search.leaf_legal[game]; }

  float logit(u32 action) const { return usable(search.logits.at(game, action), -largest_score); }

  // A NaN becomes `otherwise`, and is remembered.
  float usable(float score, float otherwise = 0) const {
    if (math::isnan(score)) progress().saw_nan = true, score = otherwise;
    return larger(-largest_score, smaller(score, largest_score));
  }

  // The root's noise for one action. Like a policy's draws, it depends on the episode and the move.
  Random noise_for(const Slot& root, u32 action) const {
    Key key = root.key.for_copy_of({u32(search.seed), u32(search.seed >> 32)});
    return Random(key, root.moves(), Random::Stream(action * 0xbb67ae85));
  }

  // From the latest leaf's value, for whoever is to move there.
  void back_up(float value) const {
    for (u32 depth = progress().depth; depth-- > 0;) {
      Step move = step(depth);
      value = move.reward + search.discount * (move.hands_over ? -value : value);
      Edge& edge = node(move.node).edges[move.edge];
      u32 visits = edge.visits;
      edge.value = visits ? (edge.value * visits + value) / (visits + 1) : value;
      edge.visits = visits + 1;
    }
  }

 private:
  static constexpr float largest_score = 1e28f;  // no sum of them overflows

  u64 place(u32 number) const { return u64(number) * search.batch.games + game; }
};
