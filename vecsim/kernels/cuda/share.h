// Shares the games out among a launch's threads.
#pragma once
#include "kernels/abi/facts.h"
#include "kernels/cuda/outputs/write.h"

constexpr u32 team_size = team_size_of<Policy>(), warp_games = warp_size / team_size;

// One thread's game in one round. Threads past the last game get a place in the last tile's padding. With
// teams, the lanes past `warp_games` have none of their own, so they must not store.
struct Place {
  u32 game, lane;
  Tile& tile;
  bool is_taken;
};

// Padding gets no more than its bytes, which some games' rules may not be able to look at.
struct PlacedSlot : Slot {
  PlacedSlot(const Batch& batch, const Place& place) {
    place.tile.load(place.lane, *this);
    if (has_members) rules = rules_of(batch, smaller(place.game, batch.games - 1));
    if (place.is_taken || !has_legal) open(*this, rules);
  }
};

// The same in shared memory, if `shares_slots`. An odd stride spreads the lanes over the banks.
inline decltype(auto) slot_at(const Batch& batch, const Place& place) {
  if constexpr (shares_slots) {
    struct alignas(Slot) Unit {};
    __shared__ Unit rooms[shares_slots ? block_threads : 1][sizeof(Slot) / alignof(Slot) | 1];
    return *new (Spot{rooms[threadIdx.x]}) PlacedSlot(batch, place);
  } else {
    return PlacedSlot(batch, place);
  }
}

// Gives each block a stretch of games, and calls `visit(place)` with whole warps, round by round.
template <class Visit>
void each_game(const Batch& batch, u32 block, u32 blocks, Visit visit) {
  // Mostly one round is enough, and a short kernel would feel the division.
  const u32 width = blockDim.x / team_size, all = blocks * width;
  const u32 stretch = batch.games <= all ? width : ((batch.games - 1) / all + 1) * width;
  u32 stop = smaller(batch.games, (block + 1) * stretch), offset = (threadIdx.x - lane_in_warp()) / team_size;
  for (u32 round = block * stretch; round < stop; round += width) {
    u32 game = round + (team_size > 1 ? offset + lane_in_warp() : threadIdx.x);
    bool is_own = lane_in_warp() < warp_games;
    u32 stored = is_own ? game : round;
    if (round + offset < stop)
      visit(Place{game, stored % TILE_GAMES, batch.tiles[stored / TILE_GAMES], is_own && game < batch.games});
  }
}

// Waits for the block's other warps that have games in this round. All their lanes call it.
inline void wait_for_round(const Batch& batch, const Place& place) {
  u32 games = smaller(blockDim.x, batch.games - (place.game - threadIdx.x));
  asm volatile("barrier.sync 1, %0;" ::"r"((games + warp_size - 1) / warp_size * warp_size));
}

extern "C" __device__ const Facts facts = all_facts();
