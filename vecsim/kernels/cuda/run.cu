// Many steps of the compiled-in policy in one launch, with the game in registers throughout.
#include "kernels/outputs/outputs.h"

constexpr bool writes_every_step = Sinks::writes_every_step, plays_many_steps = true;

#include "kernels/cuda/history/digests.h"
#include "kernels/cuda/history/holding.h"
#include "kernels/cuda/outputs/writer.h"
#include "kernels/cuda/teams.h"

// A game of few actions among several players may be over in a move or two, as in poker.
constexpr bool is_short = players > 1 && is_discrete&& Game::actions <= 6;
using ManyRowsTally = Either<is_short && field::number == field::usual, DigestTally, HoldingTally>;

// Only the last episode to end shows in the outputs, so it is kept, and written once. Short games pay for
// every word of it on every step, so unless an opponent may have changed the mask, that is worked out again.
class LastEnding {
 public:
  explicit LastEnding(const Slot& slot) { last_.rules = slot.rules; }

  void keep(const Batch&, u32, const Slot& slot, u32 events) {
    static_assert(terminated == 1);
    last_ = slot, last_.turns += events << 31;
  }

  // All lanes call it.
  void write(const Batch& batch, u32 game) {
    bool exists = last_.turns != 0, was_cut = last_.turns > 0;
    last_.turns &= largest_i32;
    if (!OPPONENT && was_cut) last_.update_legal();
    if (!OPPONENT && !(was_cut && last_.can_move())) last_.allow_all();
    warp_write_finals(batch, game, last_, exists, *batch.final_masks_vary);
  }

 private:
  GameState last_{};  // the sign of `turns` says that the rules ended it
};

// A large state is not worth a copy, nor is one that lives in memory worth the registers. A Memory has none.
constexpr bool writes_every_ending = has_large_state || lives_in_memory || Extras::moves_use_memory;

struct EveryEnding {
  explicit EveryEnding(const Slot&) {}

  void keep(const Batch& batch, u32 game, const Slot& slot, u32 events) {
    write_finals_alone(batch, game, slot);
    if (events & truncated) *batch.final_masks_vary = true;
  }

  void write(const Batch&, u32) {}
};

// A restart keeps the whole warp waiting for a lane or two. So all lanes work out their next first state
// together, and again only when one needs a second. That of a game that persists cannot be known ahead.
class SpareState {
 public:
  // Other games mostly have one first position, which costs nothing to work out.
  static constexpr bool starts_by_chance = players == 1 || simultaneous || Game::hidden_information;
  static constexpr bool is_worth_it = starts_by_chance && !persists && sizeof(State) <= 8 * sizeof(Score) &&
                                      !is_spacious && !OPPONENT && autoreset == Autoreset::same_step;

  // All lanes call it.
  void prepare(const Slot& slot, u32 events) {
    if (!is_worth_it || !__any_sync(whole_warp, events & ended && !is_fresh_)) return;
    Random chance(slot.key.of_next_episode(), 0, Random::for_game);
    Game rules = slot.rules;
    set_reporter(rules, {});  // that episode may never come, so any fault is left to the restart
    call_reset(rules, state_, chance);
    is_fresh_ = !fault_of(rules);
  }

  // Of a game whose episode has ended.
  void restart(const Batch& batch, u32 game, Slot& slot) {
    if (is_worth_it && (is_fresh_ || !may_raise))
      restart_if_due(batch, game, slot, ended, &state_);
    else
      restart_if_due(batch, game, slot, ended);
    is_fresh_ = false;
  }

 private:
  State state_;
  bool is_fresh_ = false;
};

// A warp writes only part of a cache line of a step's flags. If its neighbours drift many steps away, the
// parts go to memory one by one. Waiting for them on every step would cost more than that.
constexpr bool keeps_abreast = Sinks::writes_every_step && !may_stop_early && team_size == 1;
constexpr u32 steps_abreast = 4;

inline void run_game(const Batch& batch, Place place, ManyRowsTally& tally, const u64& now) {
  auto&& slot = slot_at(batch, place);
  const WarpAgent agent(batch, place);
  Move move{};
  Either<writes_every_ending, EveryEnding, LastEnding> last(slot);
  SpareState spare;
  const Writer writer{place.game, place.is_taken};
  for (u32 t = 0; t < batch.steps; ++t) {
    if (keeps_abreast && t % steps_abreast == 0) wait_for_round(batch, place);
    Sinks::write_before(batch, t, writer, slot);
    Choices choices{};
    agent.take_turn(slot, choices, move, [&] {
      move = play<Policy::always_legal>(batch, place.game, slot, choices);
      Sinks::after_step(batch, now + t, place.game, choices, move);
    });
    Sinks::write_after(batch, t, writer, slot, choices, move);
    if (__any_sync(whole_warp, move.events & eventful)) {
      Sinks::after_events(batch, tally, t, report_of(slot, place.game, move.events));
      spare.prepare(slot, move.events);
      if (move.events & ended) {  // in one branch, so that a restart makes the ending's stores dead
        end_if_over(slot, move.events);
        last.keep(batch, place.game, slot, move.events);
        spare.restart(batch, place.game, slot);
      } else {
        restart_if_due(batch, place.game, slot, move.events & waited);
      }
    }
    if (may_stop_early && __all_sync(whole_warp, move.events & waited || !place.is_taken)) break;
  }
  tally.flush();
  if (team_size == 1 || place.is_taken) place.tile.store(place.lane, slot);
  warp_write_games(batch, place.game, slot, move, place.is_taken);
  last.write(batch, place.game);
}

// A learner's teams mostly wait for its tables, so a second block gains more than further registers would.
constexpr int least_blocks = team_size > 1 && Policy::effort <= 64 ? 2 : 1;

extern "C" __global__ void __launch_bounds__(block_threads, least_blocks) run(const Batch batch) {
  auto work = [&](ManyRowsTally& tally, u32 block, u32 blocks) {
    const u64& now = batch.history.head->clocks[block];
    each_game(batch, block, blocks, [&](Place place) { run_game(batch, place, tally, now); });
  };
  with_history<ManyRowsTally, Sinks::needs_history>(batch.history, batch.steps, work);
}
