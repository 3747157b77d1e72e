// The games of one tile, abreast: a loop over lanes for the common part of a turn, which the compiler
// vectorises, and a scalar pass for the few lanes where something happened.
#pragma once
#include "kernels/outputs/outputs.h"
#include "kernels/turn/input.h"
// This needs the layout of a row.
#include "kernels/cpu/reduce.h"
#include "kernels/cpu/writer.h"

// A vector holds half as many doubles as floats, which is too few games to hide the latency of their chains.
constexpr int vectors_abreast = is_same<Score, double> ? 2 : 1;

// Says that a loop's iterations do not touch each other's memory.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety) interleave_count(vectors_abreast)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// See kit/speculation.h and rules/errors.h. An opponent's moves may have changed its memory, so they cannot
// be taken back.
#ifdef __clang__
constexpr bool speculates = is_speculative<Game> && !OPPONENT;
constexpr bool defers = gains_by_deferring && !OPPONENT &&
                        (__is_empty(Game::Memory) || (is_spacious && !Extras::moves_use_memory));
#else
constexpr bool speculates = false, defers = false;  // GCC would not vectorise those games even so
#endif

template <class Rules>
void speculate(Rules& rules, Speculation& speculation) {
  if constexpr (speculates) rules.speculation = &speculation;
}

// Row by row, in vectors. A library that is linked with no C library gets its oldest and slowest `memcpy`.
inline void copy_tile(Tile& to, const Tile& from) {
  constexpr int row = 4 * TILE_GAMES;
  for (int start = 0; start < sizeof(Tile); start += row) {
    copy_bytes(reinterpret_cast<char*>(&to) + start, reinterpret_cast<const char*>(&from) + start, row);
    asm volatile("");  // or the compiler would join the rows again
  }
}

class Lanes {
 public:
  Lanes(const Batch& batch, u32 first, u32 count) : batch_(batch), first_(first), count_(count) {
    copy_tile(tile_, batch.tiles[first / TILE_GAMES]);
    if constexpr (has_parameters) {
      Game rules = rules_of(batch_, first_);
      for (u64 lane = 0; lane < TILE_GAMES; ++lane) rules_.store(lane, rules);
      bool differ = false;
      each_parameter(rules, [&](int index, auto&) { differ |= batch_.parameters[index].stride != 0; });
      for (u64 lane = 1; differ && lane < count_; ++lane) rules_.store(lane, rules_of(batch_, first_ + lane));
    }
  }

  void choose() {
    for (u64 lane = 0; lane < count_; ++lane) choices_.store(lane, agent(lane).choose(Loaded(*this, lane)));
  }

  void read_input() {
    for (u64 lane = 0; lane < count_; ++lane) choices_.store(lane, read_choices(batch_, first_ + lane));
  }

  void write_choices() const {
    Choices* shown = batch_.random_actions + first_;
    for (u64 lane = 0; lane < count_; ++lane) choices_.load(lane, shown[lane]);
    for (u64 lane = 0; Extras::first_action && lane < count_; ++lane) shown[lane] = as_shown(shown[lane]);
  }

  template <bool known_legal>
  void play_actions() {
    const u64 count = count_;  // Clang may reload the member on each pass, and then cannot vectorise
    if constexpr (speculates || defers) copy_tile(before_, tile_);
    INDEPENDENT
    for (u64 lane = 0; lane < count; ++lane) {
      Loaded slot(
          *this, lane,
          ErrorReporter{nullptr, nullptr, 0, defers ? ErrorReporter::of_lane : ErrorReporter::of_game});
      Speculation speculation{};
      speculate(slot.rules, speculation);
      play_lane<known_legal>(lane, slot);
      if constexpr (may_raise) faults_[lane] = fault_of(slot.rules);
      if constexpr (speculates) failed_[lane] = speculation.failed;
    }
    if constexpr (speculates) replay_failed<known_legal>();
    u32 any_fault = 0;
    for (u64 lane = 0; may_raise && lane < count; ++lane) any_fault |= faults_[lane];
    for (u64 lane = 0; any_fault && lane < count; ++lane) {
      if (!faults_[lane]) continue;
      if constexpr (defers)
        replay_deferred<known_legal>(lane);
      else
        reporter_for(batch_, first_ + lane).report(faults_[lane]);
    }
  }

  void learn() {
    for (u64 lane = 0; lane < count_; ++lane) agent(lane).learn(Loaded(*this, lane), move(lane));
  }

  // In these three, `t` counts the steps of this launch.
  void write_before(u32 t) const {
    const Batch batch = batch_;  // as in `finish`
    const u64 first = first_, count = count_;
    for (u64 lane = 0; lane < count; ++lane)
      Sinks::write_before(batch, t, Writer{first + lane}, Loaded(*this, lane));
  }

  void write_after(u32 t) const {
    const Batch batch = batch_;
    const u64 first = first_, count = count_;
    INDEPENDENT
    for (u64 lane = 0; lane < count; ++lane)
      Sinks::write_after(batch, t, Writer{first + lane}, Loaded(*this, lane), choices_.at(lane), move(lane));
  }

  void settle_events(Tally& tally, u32 t) {
    for (u64 lane = 0; lane < count_; ++lane)
      Sinks::after_step(batch_, batch_.history.head->steps + t, first_ + lane, choices_.at(lane), move(lane));
    static_assert(TILE_GAMES == 64, "a bit per lane");
    u64 busy = 0;
    for (u64 lane = 0; lane < count_; ++lane) busy |= u64((events_[lane] & eventful) != 0) << lane;
    for (; busy; busy &= busy - 1) {
      u32 lane = __builtin_ctzll(busy), game = first_ + lane;
      Loaded slot(*this, lane);
      Sinks::after_events(batch_, tally, t, report_of(slot, game, events_[lane]));
      end_if_over(slot, events_[lane]);
      if (events_[lane] & ended) finals_[lane] = slot, have_ended_ |= 1ull << lane;
      restart_if_due(batch_, game, slot, events_[lane]);
      tile_.store(lane, slot);
    }
  }

  bool all_waited() const {
    u32 shared = waited;
    for (u64 lane = 0; lane < count_; ++lane) shared &= events_[lane];
    return shared;
  }

  void finish() const {
    copy_tile(batch_.tiles[first_ / TILE_GAMES], tile_);
    Batch batch = batch_;  // in registers, as a store of a byte might be to any member
    const u64 first = first_, count = count_;
    // Only a caller's `out` asks for the players of a game for one. Left to the loop below, that question
    // becomes a masked store at a null address, which takes hundreds of cycles with AVX-512.
    if constexpr (players == 1) {
      if (batch.arrays.players) __builtin_memset(batch.arrays.players + first, 0, count);
      batch.arrays.players = nullptr;
    }
    for (u64 lane = 0; lane < count; ++lane) write_rows_alone(batch, first + lane, Loaded(*this, lane));
    INDEPENDENT
    for (u64 lane = 0; lane < count; ++lane)
      write_scalars(batch, first + lane, Loaded(*this, lane), move(lane));
    for (u64 left = have_ended_; left; left &= left - 1) {
      u32 lane = __builtin_ctzll(left);
      write_finals_alone(batch_, first_ + lane, finals_[lane]);
    }
  }

 private:
  struct Loaded : Slot {
    Loaded(const Lanes& lanes, u32 lane)
        : Loaded(lanes, lane, reporter_for(lanes.batch_, lanes.first_ + lane)) {}

    Loaded(const Lanes& lanes, u32 lane, const ErrorReporter& reporter) {
      lanes.tile_.load(lane, *this);
      Game own = has_parameters ? lanes.rules_.at(lane) : Game{};
      load_constants(own, lanes.batch_);  // so that the compiler sees that all lanes have the same
      set_reporter(own, reporter);
      use_memory(own, memory_of(lanes.batch_, lanes.first_ + lane));
      open(*this, own);
    }
  };

  template <bool known_legal>
  void play_lane(u64 lane, Slot& slot) {
    Move move = play<known_legal>(batch_, first_ + lane, slot, choices_.at(lane));
    tile_.store_move(lane, slot);
    rewards_.store(lane, move.reward), events_[lane] = move.events;
  }

  template <bool known_legal>
  void replay_failed() {
    u64 left = 0;
    for (u64 lane = 0; lane < count_; ++lane) left |= u64(failed_[lane] != 0) << lane;
    for (; left; left &= left - 1) {
      u32 lane = __builtin_ctzll(left);
      Slot slot;
      before_.load(lane, slot);
      open(slot, Game{});
      play_lane<known_legal>(lane, slot);
    }
  }

  // If the fault was a real one, it comes again, and is reported now.
  template <bool known_legal>
  void replay_deferred(u32 lane) {
    Slot earlier;
    before_.load(lane, earlier);
    tile_.store_move(lane, earlier);
    Loaded slot(*this, lane);
    play_lane<known_legal>(lane, slot);
  }

  Agent<> agent(u64 lane) const { return {batch_, batch_.policy, u32(first_ + lane)}; }
  Move move(u64 lane) const { return {rewards_.at(lane), events_[lane]}; }

  // Copies, so that the compiler can see that no output overlaps them.
  const Batch batch_;
  alignas(64) Tile tile_;
  Tile before_;  // the moves that were made speculatively
  Striped<Game> rules_;
  Striped<Choices> choices_;
  Striped<Reward> rewards_;
  u32 events_[TILE_GAMES], faults_[TILE_GAMES], failed_[TILE_GAMES];
  GameState finals_[TILE_GAMES];  // only the last episode to end shows in the outputs, so it is written once
  u64 have_ended_ = 0;
  u64 first_, count_;  // wider than the lanes' words, which therefore cannot alias them
};
