// The games of one tile, abreast: a loop over lanes for the common part of a turn, which the compiler
// vectorises, and a scalar pass for the few lanes where something happened.
#pragma once
#include "kernels/cpu/reduce.h"
#include "kernels/facts.h"
#include "kernels/outputs.h"

// Says that a loop's iterations do not touch each other's memory.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety) interleave(disable)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

class Lanes {
 public:
  u32 actions[TILE_GAMES];

  Lanes(const Batch& batch, u32 first, u32 count)
      : batch_(batch), tile_(batch.tiles[first / TILE_GAMES]), first_(first), count_(count) {}

  void choose() {
    for (u64 lane = 0; lane < count_; ++lane)
      actions[lane] = Agent(batch_, batch_.policy, first_ + lane).choose(tile_.load(lane));
  }

  template <bool known_legal>
  void play_actions() {
    const u64 count = count_;  // Clang may reload the member on each pass, and then cannot vectorise
    INDEPENDENT
    for (u64 lane = 0; lane < count; ++lane) {
      Slot slot = tile_.load(lane);
      Move move = play<known_legal>(batch_, first_ + lane, slot, actions[lane]);
      tile_.store_move(lane, slot);
      rewards_[lane] = move.reward, events_[lane] = move.events;
    }
  }

  void learn() {
    for (u64 lane = 0; lane < count_; ++lane)
      Agent(batch_, batch_.policy, first_ + lane).learn(tile_.load(lane), {rewards_[lane], events_[lane]});
  }

  // `t` counts the steps of this launch.
  void settle_events(Tally& tally, u32 t) {
    for (u64 lane = 0; lane < count_; ++lane)
      Sinks::after_step(batch_, batch_.history.ledger->steps + t, first_ + lane, actions[lane],
                        {rewards_[lane], events_[lane]});
    static_assert(TILE_GAMES == 64, "a bit per lane");
    u64 busy = 0;
    for (u64 lane = 0; lane < count_; ++lane) busy |= u64((events_[lane] & eventful) != 0) << lane;
    for (; busy; busy &= busy - 1) {
      u32 lane = __builtin_ctzll(busy), game = first_ + lane;
      Slot slot = tile_.load(lane);
      Sinks::after_events(batch_, tally, t, {events_[lane], game, slot.score, slot.turns});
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
    batch_.tiles[first_ / TILE_GAMES] = tile_;
    for (u64 lane = 0; lane < count_; ++lane)
      write_game_alone(batch_, first_ + lane, tile_.load(lane), {rewards_[lane], events_[lane]});
    for (u64 left = have_ended_; left; left &= left - 1) {
      u32 lane = __builtin_ctzll(left);
      write_finals_alone(batch_, first_ + lane, finals_[lane]);
    }
  }

 private:
  // Copies, so that the compiler can see that no output overlaps them.
  const Batch batch_;
  alignas(64) Tile tile_;
  i32 rewards_[TILE_GAMES];
  u32 events_[TILE_GAMES];
  GameState finals_[TILE_GAMES];  // only the last episode to end shows in the outputs, so it is written once
  u64 have_ended_ = 0;
  u64 first_, count_;  // wider than the lanes' words, which therefore cannot alias them
};

EXPORTED const Facts facts = describe(Game::Board{});
