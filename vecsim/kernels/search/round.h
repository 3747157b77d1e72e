// One launch's work on one tree: takes in the network's answer, and finds its next question.
#pragma once
#include "kernels/turn/tile.h"
// Includes the header that defines `Method`.
#include "generated/method.h"

inline u64 hash_of(const Slot& slot) {
  u64 hash = 0;
  each_stretch(slot.rules, slot.state, [&](const char* bytes, u32 count) {
    for (u32 start = 0; start < count; start += 8) {
      u64 word = 0;
      copy_bytes(&word, bytes + start, smaller<u32>(8, count - start));
      hash = scrambled(hash + word + 1);
    }
  });
  return hash;
}

// A GPU would wait for each load of a plain copy before it starts the next.
inline void copy_memory(Game::Memory* to, const Game::Memory* from, int spare) {
  if constexpr (has_arena) {
    copy_bytes(to, from, plain_memory_bytes);
    return copy_arena(*to, *from, spare, *from);
  }
#ifdef __CUDACC__
  constexpr int alignment = alignof(Game::Memory);
  using Unit = Either<alignment % 16 == 0, uint4, Either<alignment % 4 == 0, u32, u8>>;
  constexpr u32 count = bytes_of<Game::Memory> / sizeof(Unit), abreast = 16;
  UNROLL_BY(1)
  for (u32 first = 0; first < count; first += abreast) {
    Unit held[abreast];
    auto place = [&](u32 i) { return smaller(first + i, count - 1); };
    each_index<abreast>([&](u32 i) { held[i] = reinterpret_cast<const Unit*>(from)[place(i)]; });
    each_index<abreast>([&](u32 i) { reinterpret_cast<Unit*>(to)[place(i)] = held[i]; });
  }
#else
  if constexpr (bytes_of<Game::Memory> > 0) *to = *from;
#endif
}

// Where two players each have a reward, the search plays for the difference.
inline float gain_of(const Reward& reward, u32 mover) {
  if constexpr (!has_reward_each) return value_at(reward, 0);
  float lead = float(value_at(reward, 0)) / 2 - float(value_at(reward, reward_count - 1)) / 2;
  return mover ? -lead : lead;
}

// Counts a move as the engine would, and says whether that ends the episode.
inline bool reaches_limit(const Batch& batch, Slot& slot, u32 mover) {
  if constexpr (!OPPONENT) return ++slot.turns >= batch.max_turns;
  ++(mover == slot.seat ? slot.turns : slot.replies);
  return slot.moves() >= Game::max_turns || (slot.turns >= batch.max_turns && slot.mover() == slot.seat);
}

// The most that the mover can gain with a move that ends the game and draws no chance, or else 0.
// Any move of a game that keeps generators may have drawn.
inline float decisive_gain(Slot& slot, const Random& chance, const Game::Memory* memory,
                           Game::Memory* spare) {
  float best = 0;
  if (has_generators) return best;
  slot.legal.each([&](u32 action) {
    State state = slot.state;
    Random own = chance;
    copy_memory(spare, memory, 1);
    StepResult outcome = call_step(slot.rules, state, action, own, spare);
    if (outcome.over && own == chance) best = larger(best, gain_of(outcome.reward, slot.mover()));
  });
  use_memory(slot.rules, const_cast<Game::Memory*>(memory));
  return best;
}

// Plays from the root to a new node, or to the end of the game. The slot is then that position.
inline Progress simulate(const Tree& tree, Slot& slot) {
  const Search& search = tree.search;
  const Batch& batch = search.batch;
  Game::Memory* memory = search.scratch + tree.game;
  copy_memory(memory, static_cast<const Game::Memory*>(batch.game_memory) + tree.game, 0);
  // The episode's key has no part in this chance, so it cannot tell of the real future.
  Key key = Key::of_first_episode(search.seed + scrambled(slot.moves()), batch.first_game + tree.game);
  Random chance(key, search.round, Random::for_policy);
  const Random unused = chance;
  use_memory(slot.rules, memory);
  call_rekey(slot.rules, slot.state, chance);

  u32 at = 0, choice = Method::select_at_root(tree);
  for (u16 depth = 1;; ++depth) {
    Edge& edge = tree.node(at).edges[choice];
    u32 mover = slot.mover(), child = edge.child;
    StepResult outcome = call_step(slot.rules, slot.state, edge.action, chance, memory);
    bool is_over =
        outcome.over || is_cut(outcome) || fault_of(slot.rules) || reaches_limit(batch, slot, mover);
    float reward = gain_of(outcome.reward, mover);
    tree.step(depth - 1) = {has_floats ? tree.usable(reward) : reward, u16(at), u16(choice),
                            !is_over && slot.mover() != mover};
    if (is_over) return {depth, false};

    u64 hash = 0;
    if (!(chance == unused)) {
      hash = hash_of(slot);
      while (child && tree.node(child).outcome != hash) child = tree.node(child).sibling;
    }
    if (!child) {
      slot.update_legal();
      if (!slot.can_move() || fault_of(slot.rules)) return {depth, false};
      if constexpr (DECISIVE) {
        float gain = tree.usable(decisive_gain(slot, chance, memory, memory + batch.games));
        tree.step(depth - 1).reward += search.discount * (slot.mover() != mover ? -gain : gain);
        if (gain > 0 || fault_of(slot.rules)) return {depth, false};
      }
      Node& fresh = tree.node(search.round);
      fresh.outcome = hash, fresh.sibling = edge.child, edge.child = search.round;
      return {depth, true};
    }
    choice = Method::select(tree, tree.node(at = child));
  }
}

inline void take_answer(const Tree& tree, const Slot& root) {
  const Search& search = tree.search;
  if (!tree.progress().is_open) return tree.back_up(0);
  u32 leaf = search.round - 1, left = search.simulations - leaf;
  float value = tree.node(leaf).value = tree.usable(search.values.at(tree.game));
  if (leaf == 0) return Method::expand_root(tree, root);
  if (left > 0)
    expand(tree.node(leaf), tree.leaf_legal(), smaller(left, most_edges),
           [&](u32 action) { return tree.logit(action); });
  tree.back_up(value);
}

inline void conclude(const Tree& tree, const Slot& root) {
  const Node& node = tree.node(0);
  float value;
  tree.search.found.actions[tree.game] =
      node.edges[Method::conclude(tree, root, value)].action + Extras::first_action;
  tree.search.found.values[tree.game] = tree.progress().saw_nan ? math::nan : value;
  for (u32 e = 0; e < node.edge_count; ++e) tree.visits(node.edges[e].action) = node.edges[e].visits;
}

inline void conclude_finished(const Tree& tree) {
  tree.search.found.actions[tree.game] = Extras::first_action, tree.search.found.values[tree.game] = 0;
  for (u32 action = 0; action < Legal::size; ++action) tree.policy(action) = 1.0f / Legal::size;
}

inline bool is_last_round(const Search& search) { return search.round > search.simulations; }

// The slot comes as the root. Unless this is the last round, it is left as what the network is to see.
inline void play_round(const Search& search, u32 game, Slot& slot) {
  const Tree tree{search, game};
  ErrorReporter reporter = reporter_for(search.batch, game);
  reporter.status = nullptr;  // a fault in the tree raises, but does not stop the real game
  set_reporter(slot.rules, reporter);

  bool is_open = !slot.waiting && !slot.early_end && slot.can_move();
  if (search.round == 0) {
    tree.progress() = {0, is_open, false};
  } else if (is_open) {
    take_answer(tree, slot);
    if (is_last_round(search)) return conclude(tree, slot);
    Progress reached = simulate(tree, slot);
    tree.progress().depth = reached.depth, tree.progress().is_open = is_open = reached.is_open;
  } else if (is_last_round(search)) {
    return conclude_finished(tree);
  }
  is_open ? void(tree.leaf_legal() = slot.legal) : slot.allow_all();
  if constexpr (OPPONENT) slot.seat = slot.mover();  // whose view is shown
}
