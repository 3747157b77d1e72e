// The games of one tile, abreast: a loop over lanes for the common part of a turn, which the compiler
// vectorises, and a scalar pass for the few lanes where something happened.
#pragma once
#include "engine/kernels/cpu/team.h"
#include "engine/kernels/outputs.h"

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
      actions[lane] = Agent(batch_, first_ + lane).choose(tile_.load(lane));
  }

  template <bool known_legal>
  void play_actions() {
    INDEPENDENT
    for (u64 lane = 0; lane < count_; ++lane) {
      Slot slot = tile_.load(lane);
      Move move = play<known_legal>(slot, actions[lane], batch_.max_turns);
      tile_.store_move(lane, slot);
      rewards_[lane] = move.reward, events_[lane] = move.events;
    }
  }

  void learn() {
    for (u64 lane = 0; lane < count_; ++lane)
      Agent(batch_, first_ + lane).learn(tile_.load(lane), {rewards_[lane], events_[lane]});
  }

  void settle_events(Row& row) {
    static_assert(TILE_GAMES == 64, "a bit per lane");
    u64 eventful = 0;
    for (u64 lane = 0; lane < count_; ++lane) eventful |= u64(events_[lane] != 0) << lane;
    for (; eventful; eventful &= eventful - 1) {
      u32 lane = __builtin_ctzll(eventful), game = first_ + lane;
      Slot slot = tile_.load(lane);
      tally(row, {events_[lane], game, slot.score, slot.turns});
      settle(slot, events_[lane], [&](const Position& last) { write_final(batch_.out, game, last); });
      tile_.store(lane, slot);
    }
  }

  void finish() const {
    batch_.tiles[first_ / TILE_GAMES] = tile_;
    for (u64 lane = 0; lane < count_; ++lane)
      write_game_alone(batch_.out, first_ + lane, tile_.load(lane), {rewards_[lane], events_[lane]});
  }

 private:
  // Copies, so that the compiler can see that no output overlaps them.
  const Batch batch_;
  alignas(64) Tile tile_;
  i32 rewards_[TILE_GAMES];
  u32 events_[TILE_GAMES];
  u64 first_, count_;  // wider than the lanes' words, which therefore cannot alias them
};

EXPORTED const Facts facts = describe(Game::Board{});
