// The tree for a zero-sum game of two that hides nothing. It plays to win, by whatever margin.
//
// Where no chance leads to a node, wins, draws and losses are proven as in MCTS-Solver.
#pragma once
#include "kernels/mcts/simulation.h"

namespace mcts {

template <class Settings>
class Solver {
 public:
  // Results are player 0's, from -1 to 1. Node 0 is the root, so as a link 0 means none.
  struct alignas(16) Node {
    i32 total;
    u16 visits, parent, child, sibling;
    u32 action : 16, is_proven : 1;
    u32 by_second_player : 1;  // who played `action`
    i32 proven : 2;            // the result, or else 0
  };

  struct Memory {
    Node nodes[Settings::simulations + 1];
  };

  Node* const nodes;
  u32 size;

  // With a size of 0, it starts a new tree.
  Solver(Memory& memory, u32 size) : nodes(memory.nodes), size(larger(size, 1u)) {
    if (!size) nodes[0] = {};
  }

  bool is_solved() const { return nodes[0].is_proven; }

  void simulate(const Position& root, Random& random) {
    Scratch<> scratch;
    Simulation game(root, scratch);

    u32 at = 0;
    Node node = nodes[0];
    bool is_certain = !engine::has_generators;
    do {
      Choice choice = choose_child(node, game);
      if (choice.is_settled) {
        node.is_proven = true, node.proven = nodes[choice.child].proven;
        break;
      }
      at = choice.untried.any() ? add_child(at, any_of(choice.untried, random), game) : choice.child;
      node = nodes[at];
      Random before = random;
      game.play(node.action, random);
      is_certain &= random == before;
      if (is_certain && game.over) node.is_proven = true, node.proven = result_of(game);
    } while (node.visits > 0 && !node.is_proven && game.goes_on());

    while (!node.is_proven && game.goes_on()) game.play(any_of(game.legal, random), random);
    report(at, node, node.is_proven ? node.proven : result_of(game));
  }

  // A proven win first and a proven loss last; otherwise the most visited.
  u32 best_action(const Position& root) const {
    i32 sign = sign_of(root);
    auto rank = [&](const Node& node) {
      return (sign * node.proven * (1ll << 17) + node.visits) * (1ll << 18) + sign * node.total;
    };
    Node best = nodes[nodes[0].child];
    for (u32 next = best.sibling; next; next = nodes[next].sibling)
      if (rank(nodes[next]) > rank(best)) best = nodes[next];
    return best.action;
  }

 private:
  // Turns a result of player 0 into one of the player to move.
  static i32 sign_of(const Position& position) { return position.player ? -1 : 1; }

  static i32 result_of(const Position& position) {
    auto score = engine::value_at(position.score, 0);
    return (score > 0) - (score < 0);
  }

  struct Choice {
    Bits<Legal::size> untried;
    u32 child;
    bool is_settled;  // every action has a proven result, of which `child` has the best
  };

  Choice choose_child(const Node& parent, const Position& position) const {
    Choice choice{position.legal, 0, true};
    float best = -2, sign = sign_of(position), surprise = logarithm(larger<u32>(parent.visits, 1));
    for (u32 at = parent.child; at;) {
      Node node = nodes[at];
      if (position.legal.has(node.action)) {  // after chance, it may not be
        float bonus = Settings::exploration * square_root(surprise * node.visits);
        float worth = node.is_proven ? sign * node.proven : (sign * node.total + bonus) / node.visits;
        if (worth > best) best = worth, choice.child = at;
        choice.untried.remove(node.action);
        choice.is_settled &= node.is_proven;
      }
      at = node.sibling;
    }
    choice.is_settled &= !choice.untried.any();
    return choice;
  }

  u32 add_child(u32 parent, u32 action, const Position& position) {
    nodes[size] = {0, 0, u16(parent), 0, nodes[parent].child, action, false, sign_of(position) < 0, 0};
    return nodes[parent].child = size++;
  }

  // From a leaf up to the root. A player who has a move that is proven to win has won.
  void report(u32 at, Node node, i32 result) {
    for (;;) {
      node.total += result, ++node.visits;
      nodes[at] = node;
      if (at == 0) return;
      bool wins = node.proven == (node.by_second_player ? -1 : 1);
      node = nodes[at = node.parent];
      if (wins) node.is_proven = true, node.proven = result;
    }
  }
};

}  // namespace mcts
