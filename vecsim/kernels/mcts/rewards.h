// The tree for any game of turns. Each player seeks the greatest sum of their own rewards.
//
// With hidden information this is Cowling, Powley and Whitehouse's information-set search with one tree. Each
// simulation first redraws what the searching player cannot know, so a node's action is legal in only some.
#pragma once
#include "kernels/mcts/simulation.h"

namespace mcts {

template <class Settings>
class RewardTree {
  static constexpr int players = engine::players;

  // A player and an action in one number. After chance, the same actions may give another player the turn.
  using Move = engine::Either<Legal::size * players <= 1 << 16, u16, u32>;

 public:
  // Node 0 is the root, so as a link 0 means none.
  struct alignas(16) Node {
    float mean;  // of the results of the player who made the move
    u16 visits;
    u16 chances;  // the visits to its parent in which its move was legal
    u16 parent, child, sibling;
    Move move;
  };

  // A player's results so far. Their spread scales the exploration, so the unit of rewards does not matter.
  struct Range {
    float lowest, highest;
  };

  struct Memory {
    Node nodes[Settings::simulations + 1];
    Range ranges[players];
  };

  Node* const nodes;
  u32 size;

  // With a size of 0, it starts a new tree.
  RewardTree(Memory& memory, u32 size) : nodes(memory.nodes), size(larger(size, 1u)), ranges_(memory.ranges) {
    if (!size) nodes[0] = {};
  }

  bool is_solved() const { return false; }

  void simulate(const Position& root, Random& random) {
    Scratch<> scratch;
    Simulation game(root, scratch);
    game.score = {};
    if (Game::hidden_information) game.resample(random);
    u32 at = 0;
    // One loop serves the tree and the playout, so that a warp makes its moves together.
    for (bool is_in_tree = true; game.goes_on();) {
      Bits<Legal::size> untried;
      u32 best = is_in_tree ? choose_child(at, game, untried) : 0, action;
      if (is_in_tree && !untried.any()) {
        at = best, action = nodes[at].move / players;
      } else if (is_in_tree) {
        action = any_of(untried, random);
        at = add_child(at, action * players + game.player), is_in_tree = false;
      } else {
        action = any_of(game.legal, random);
      }
      game.play(action, random);
    }
    report(at, game.score);
  }

  // The most visited. A faulty `resample` may have let others into the tree than are legal.
  u32 best_action(const Position& root) const {
    Node best{};
    for (u32 at = nodes[0].child; at; at = nodes[at].sibling) {
      const Node& node = nodes[at];
      bool is_better = node.visits > best.visits || (node.visits == best.visits && node.mean > best.mean);
      if (is_better && is_legal(node, root)) best = node;
    }
    return best.visits ? best.move / players : root.legal.nth(0);
  }

 private:
  Range* const ranges_;

  static bool is_legal(const Node& node, const Position& position) {
    return node.move % players == position.player && position.legal.has(node.move / players);
  }

  u32 choose_child(u32 parent, const Position& position, Bits<Legal::size>& untried) {
    untried = position.legal;
    const Range range = ranges_[position.player];
    // While all results are equal, any scale makes it try the moves in turn.
    float spread = range.highest > range.lowest ? range.highest - range.lowest : 1;
    float scale = Settings::exploration * spread, most = 0;
    u32 best = 0;
    for (u32 at = nodes[parent].child; at;) {
      Node node = nodes[at];
      if (is_legal(node, position)) {
        nodes[at].chances = node.chances + 1;
        float worth = node.mean - range.lowest + scale * square_root(logarithm(node.chances) / node.visits);
        if (!best || worth > most) most = worth, best = at;
        untried.remove(node.move / players);
      }
      at = node.sibling;
    }
    return best;
  }

  u32 add_child(u32 parent, u32 move) {
    nodes[size] = {0, 0, 1, u16(parent), 0, nodes[parent].child, Move(move)};
    return nodes[parent].child = size++;
  }

  // A NaN counts as 0, and no sum or difference of two results may become infinite.
  static float result_of(const engine::Reward& score, int player) {
    float result = engine::value_at(score, engine::has_reward_each ? player : 0);
    if (!engine::has_reward_each && player) result = -result;
    return result == result ? larger(-1e30f, smaller(result, 1e30f)) : 0;
  }

  // From a leaf up to the root.
  void report(u32 at, const engine::Reward& score) {
    bool is_first = !nodes[0].visits++;
    for (int player = 0; player < players; ++player) {
      float result = result_of(score, player);
      Range range = is_first ? Range{result, result} : ranges_[player];
      ranges_[player] = {smaller(range.lowest, result), larger(range.highest, result)};
    }
    while (at) {
      Node node = nodes[at];
      node.mean += (result_of(score, node.move % players) - node.mean) / ++node.visits;
      nodes[at] = node, at = node.parent;
    }
  }
};

}  // namespace mcts
