// Shares the games out among a launch's threads.
#pragma once
#include "kernels/cuda/write.h"
#include "kernels/facts.h"

// One thread's game in one round. Threads past the last game get a place in the last tile's padding.
struct Place {
  u32 game, lane;
  Tile& tile;
  bool is_taken;
  bool has_next;  // this warp has another round, blockDim.x games further on
};

// Padding gets no more than its bytes, which the rules of a general game may not be able to look at.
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
  u32 stretch = ((batch.games - 1) / (blocks * blockDim.x) + 1) * blockDim.x;
  u32 stop = smaller(batch.games, (block + 1) * stretch), offset = threadIdx.x - lane_in_warp();
  for (u32 round = block * stretch; round < stop; round += blockDim.x) {
    u32 game = round + threadIdx.x;
    if (round + offset < stop)
      visit(Place{game, game % TILE_GAMES, batch.tiles[game / TILE_GAMES], game < batch.games,
                  round + offset + blockDim.x < stop});
  }
}

// Waits for the block's other warps that have games in this round. All their lanes call it.
inline void wait_for_round(const Batch& batch, const Place& place) {
  u32 games = smaller(blockDim.x, batch.games - (place.game - threadIdx.x));
  asm volatile("barrier.sync 1, %0;" ::"r"((games + warp_size - 1) / warp_size * warp_size));
}

extern "C" __device__ const Facts facts = all_facts();
