// Many steps of the compiled-in policy in one launch, with the game in registers throughout.
#include "kernels/cuda/digests.h"
#include "kernels/cuda/share.h"

// Only the last episode to end shows in the outputs, so it is kept, and written once. Short games pay for
// every word of it on every step, so unless an opponent may have changed the mask, that is worked out again.
class LastEnding {
 public:
  void keep(const Slot& slot, u32 events) {
    static_assert(terminated == 1);
    last_ = slot, last_.turns += events << 31;
  }

  bool exists() const { return last_.turns != 0; }

  GameState state() const {
    GameState last = last_;
    last.turns &= largest_i32;
    if (OPPONENT) return last;
    last.legal = last_.turns > 0 ? legal_in(last.state) : Legal{};
    if (!last.legal.any()) last.legal = Legal::all();
    return last;
  }

 private:
  GameState last_{};  // the sign of `turns` says that the rules ended it
};

inline void run_game(const Batch& batch, Place place, ManyRowsTally& tally, const u64& now) {
  Slot slot = place.tile.load(place.lane);
  Agent agent(batch, batch.policy, place.game);
  Move move{};
  LastEnding last;
  for (u32 t = 0; t < batch.steps; ++t) {
    if (place.is_taken) {
      u32 action = agent.choose(slot);
      move = play<Policy::always_legal>(batch, place.game, slot, action);
      agent.learn(slot, move);
      Sinks::after_step(batch, now + t, place.game, action, move);
    }
    if (__any_sync(whole_warp, move.events & eventful)) {
      Sinks::after_events(batch, tally, t, {move.events, place.game, slot.score, slot.turns});
      if (move.events & ended) {  // in one branch, so that a restart makes the ending's stores dead
        end_if_over(slot, move.events);
        last.keep(slot, move.events);
        restart_if_due(batch, place.game, slot, ended);
      } else {
        restart_if_due(batch, place.game, slot, move.events & waited);
      }
    }
    if (may_stop_early && __all_sync(whole_warp, move.events & waited || !place.is_taken)) break;
  }
  tally.flush();
  place.tile.store(place.lane, slot);
  warp_write_games(batch, place.game, slot, move);
  warp_write_finals(batch, place.game, last.state(), last.exists(), *batch.final_masks_vary);
}

extern "C" __global__ void __launch_bounds__(block_threads, 1) run(const Batch batch) {
  auto work = [&](ManyRowsTally& tally, u32 block, u32 blocks) {
    const u64& now = batch.history.ledger->clocks[block];
    each_game(batch, block, blocks, [&](Place place) { run_game(batch, place, tally, now); });
  };
  with_history<ManyRowsTally, Sinks::needs_history>(batch.history, batch.steps, work);
}
