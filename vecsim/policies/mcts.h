// Monte Carlo tree search with random playouts, for any game of two. It plays to win, by whatever margin.
//
// Each simulation descends by UCT, adds one node, and plays on at random. A node stands for a sequence of
// actions, not a state, so games of chance need nothing more. Where no chance leads to a node, wins, draws
// and losses are proven as in MCTS-Solver. The tree is built anew for every move.
#pragma once
#include "games/kit/policy.h"

static_assert(!Game::hidden_information, "mcts would peek: this game has hidden information");
static_assert(Game::players == 2, "mcts needs a game for two players");
static_assert(vecsim::engine::is_discrete && !vecsim::engine::has_reward_each,
              "mcts needs a zero-sum game in turns, with discrete actions");

HINT(default_opponent, 1);
HINT(searches, hidden);

struct Policy : PolicyDefaults {
  OPTION(int, simulations, 1000, 1, 65000);
  OPTION(float, exploration, 1, 0, 100);  // UCT's constant, for results of -1 to 1
  OPTION(int, hidden, -1, -1, 1);         // 0 says that the game hides nothing, and -1 leaves it unstated

  static constexpr bool always_legal = true, remembers = false, learns = false, can_pause = true;
  static constexpr u64 effort = 50 * simulations;
  static constexpr i32 horizon = 1000;  // moves; a simulation that gets so far is scored as it stands

  // Results are player 0's. Node 0 is the root, so as a link 0 means none.
  struct alignas(16) Node {
    i32 total;
    u16 visits, parent, child, sibling;
    u32 action : 16, is_proven : 1;
    u32 by_second_player : 1;  // who played `action`
    i32 proven : 2;            // the result, or else 0
  };

  struct Memory {
    Node nodes[simulations + 1];
    u32 size;  // This is kept only for a pause.
  };

  static u32 choose(const Position& position, Random& random, float* parameters, Memory& memory) {
    u32 done = 0;
    return choose(position, random, parameters, memory, done, [] { return false; });
  }

  // If it pauses, `done` is the count of simulations to go on from. Otherwise that is left at 0.
  template <class Pause>
  static u32 choose(const Position& position, Random& random, float*, Memory& memory, u32& done,
                    Pause must_pause) {
    if (position.legal.count() == 1) return position.legal.nth(0);
    Tree tree{memory.nodes, done ? memory.size : 1};
    if (!done) tree.nodes[0] = {};
    while (done < simulations && !tree.nodes[0].is_proven) {
      tree.simulate(position, random);
      ++done;
      if (must_pause()) return memory.size = tree.size, 0;
    }
    done = 0;
    return tree.best_action(sign_of(position));
  }

 private:
  // Turns a result of player 0 into one of the player to move.
  static i32 sign_of(const Position& position) { return position.player ? -1 : 1; }

  static i32 result_of(const Position& position) { return (position.score > 0) - (position.score < 0); }

  // To within 0.06. Libraries' logarithms differ between devices.
  static float logarithm(u32 n) {
    int whole = bit_width(n) - 1;
    return 0.693147f * (whole - 1 + float(n) / (1u << whole));
  }

  struct Tree {
    Node* nodes;
    u32 size;

    void simulate(const Position& root, Random& random) {
      Game::Memory scratch;
      Lookahead game(root, scratch);
      i32 last_turn = smaller<i64>(Game::max_turns, i64(root.turns) + horizon);
      auto goes_on = [&] { return !game.over && game.turns < last_turn; };

      u32 at = 0;
      Node node = nodes[0];
      bool is_certain = !vecsim::engine::has_generators;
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
      } while (node.visits > 0 && !node.is_proven && goes_on());

      while (!node.is_proven && goes_on()) game.play(any_of(game.legal, random), random);
      report(at, node, node.is_proven ? node.proven : result_of(game));
    }

    // A proven win first and a proven loss last; otherwise the most visited.
    u32 best_action(i32 sign) const {
      auto rank = [&](const Node& node) {
        return (sign * node.proven * (1ll << 17) + node.visits) * (1ll << 18) + sign * node.total;
      };
      Node best = nodes[nodes[0].child];
      for (u32 next = best.sibling; next; next = nodes[next].sibling)
        if (rank(nodes[next]) > rank(best)) best = nodes[next];
      return best.action;
    }

   private:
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
          float bonus = exploration * square_root(surprise * node.visits);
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
};
