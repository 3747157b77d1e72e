// One turn of one game, with the engine's chores: illegal actions, limits and restarts.
// Both back ends call exactly these functions, which is why they agree.
#pragma once
#include "kernels/turn/opponent.h"

constexpr u32 max_stalls = 100;  // illegal actions in a row that truncate an episode

// The slot must have its rules, and if the game persists, its last state. `first` is the state to start from,
// if that is known.
inline void start_episode(const Batch& batch, u32 game, Slot& slot, Key key, u32 seat,
                          const State* first = nullptr, Request request = {}) {
  Random chance(key, 0, Random::for_game);
  first ? void(slot.state = *first) : call_reset(slot.rules, slot.state, chance, request);
  fault_of(slot.rules) ? slot.allow_all() : slot.update_legal();
  slot.score = {}, slot.key = key, slot.seat = OPPONENT ? seat : 0;
  slot.turns = slot.replies = slot.stalls = slot.waiting = slot.early_end = 0;
  slot.begin_trace();
  if (Sinks::awaits_positions &&
      !first) {  // No player moves, so a field that a position lacks is as at first.
    slot.allow_all(), slot.waiting = 1, slot.stalls = truncated;
    return void(slot.stop_if_failed());
  }
  if constexpr (OPENINGS) {
    slot.early_end = play_opening(batch, game, slot);
    if (slot.early_end) slot.allow_all();
  }
  if constexpr (OPPONENT) let_opponent_open(batch, game, slot);
  slot.stop_if_failed();
}

// Starts an episode from a State's words, unless the rules cannot go on from it.
inline bool start_from(const Batch& batch, u32 game, Slot& slot, const u32* words) {
  copy_bytes(&slot.state, words, sizeof(State));
  slot.rules = rules_of(batch, game);
  if (!slot.rules.is_sound(slot.state, false)) return false;
  slot.update_legal();
  if (!slot.can_move() || fault_of(slot.rules)) return false;
  slot.rekey(slot.key.of_next_episode());
  const State given = slot.state;
  start_episode(batch, game, slot, slot.key.of_next_episode(), slot.seat, &given);
  return true;
}

template <class Memory>
void clear_row(void* rows, u32 game) {
  for (u64 i = 0; i < bytes_of<Memory>; ++i) static_cast<u8*>(rows)[game * sizeof(Memory) + i] = 0;
}

// Restarts a game that `reset` was asked to. The slot need not be open.
inline void reset_game(const Batch& batch, u32 game, Slot& slot) {
  if (batch.reseed) {
    if (!is_spacious) clear_row<Game::Memory>(batch.game_memory, game);
    if (OPPONENT && Opponent::remembers) clear_row<Opponent::Memory>(batch.opponent.memory, game);
#if LINEUP
    Compiled::each([&](auto member) {
      using Rule = typename decltype(member)::Rule;
      if (Rule::remembers) clear_row<typename Rule::Memory>(buffers_of(batch, member.number).memory, game);
    });
#endif
  }
  Key key =
      batch.reseed ? Key::of_first_episode(batch.seed, key_index(batch, game)) : slot.key.of_next_episode();
  if constexpr (has_members) slot.rules = rules_of(batch, game);
  Request request = is_env ? batch.requests.of(game) : Request{};
  if (request.is_seeded) key = Key::of_first_episode(request.seed, 0);
  if (batch.reseed) call_begin(slot.rules, slot.state);
  if (batch.reseed && persists) slot.rekey(key, !request.is_given);
  u32 seat = batch.reseed ? first_seat(batch, game) : next_seat(batch, slot);
  start_episode(batch, game, slot, key, seat, nullptr, request);
}

// The common part of a turn. It touches nothing but this game, so that it vectorises.
template <bool known_legal, class Given>
Move play(const Batch& batch, u32 game, Slot& slot, const Given& choices) {
  if (slot.is_stopped()) raise_again(slot.rules);
  if (is_waiting(slot)) return {{}, waited};
  Move move;
  if constexpr (OPPONENT)
    move = as_learners(slot, exchange_moves<known_legal>(batch, game, slot, choices.values[0]));
  else if (OPENINGS && slot.early_end)
    move = {{}, slot.early_end};
  else
    ++slot.turns, move = make_move<known_legal>(batch, game, slot, choices);

  // A game that cannot move and does not end is broken; truncating it keeps every policy safe.
  u32 cut = slot.can_move() ? 0u : truncated;
  cut |= slot.stalls >= max_stalls ? truncated : 0u;
  cut |= slot.turns >= batch.max_turns ? truncated | at_limit : 0u;
  static_assert(truncated == terminated << 1);
  move.events |= cut & ~((move.events & terminated) << 1);  // never both; GCC would not vectorise a bool here
  if (slot.stop_if_failed()) return {{}, waited};
  return move;
}

// The events that lead to a restart, or that the history counts.
constexpr u32 eventful = ended | illegal | (may_wrap ? wrapped | other_wrapped : 0u) |
                         (has_floats ? not_finite : 0u) | (autoreset == Autoreset::next_step ? waited : 0u);

// If this holds, games that wait have nothing left to do in this launch.
constexpr bool may_stop_early =
    (autoreset == Autoreset::disabled || Sinks::retires_games) && !Sinks::needs_every_step;

template <class Rules, class Measures>
void add_measures(const Rules& rules, const Slot& slot, Measures& report) {
  if constexpr (own_measures > 0) {
    auto measures = rules.measure(slot.state);
    static_assert(is_one_of<decltype(measures), Tensor<float, own_measures>, Tensor<double, own_measures>>,
                  "`measure` returns a Tensor of float or double, with a value for each name in MEASURES");
    report.template set_measures<own_measures>(0, measures.values);
  }
  if constexpr (shown_rewards > 1)
    report.template set_measures<shown_rewards - 1>(own_measures, &value_at(slot.score, 1));
}

inline Report report_of(const Slot& slot, u32 game, u32 events) {
  Report report = {{}, events, game, slot.own(slot.score), slot.turns};
  if (measure_count > 0 && events & ended) add_measures(slot.rules, slot, report);
  return report;
}

// The rest of a turn, for a move with events, is these two. Between them, the slot is the final position.
inline void end_if_over(Slot& slot, u32 events) {
  if (!(events & ended)) return;
  if (events & terminated || !slot.can_move()) slot.allow_all();
  slot.waiting = 1, slot.stalls = events & (ended | at_limit);
}

inline void restart(const Batch& batch, u32 game, Slot& slot, const State* first = nullptr) {
  start_episode(batch, game, slot, slot.key.of_next_episode(), next_seat(batch, slot), first);
}

inline bool restart_if_due(const Batch& batch, u32 game, Slot& slot, u32 events,
                           const State* first = nullptr) {
  static_assert(!Sinks::retires_games || autoreset == Autoreset::same_step);
  bool may_restart = events & ended && (DRY_RUN ? !Sinks::is_last_episode(batch, game)
                                                : Sinks::after_episode(batch, game, slot));
  bool is_due =
      autoreset == Autoreset::same_step ? may_restart : autoreset == Autoreset::next_step && events & waited;
  is_due &= !slot.is_stopped();
  if (is_due) restart(batch, game, slot, first);
  return is_due;
}
