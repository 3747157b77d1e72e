// What the compiled-in policy would play. No game moves.
constexpr bool writes_every_step = false, plays_many_steps = false;

#include "kernels/cuda/teams.h"

extern "C" __global__ void __launch_bounds__(block_threads, 1) choose(const Batch batch) {
  each_game(batch, blockIdx.x, gridDim.x, [&](Place place) {
    Choices choices = WarpAgent(batch, place).choose(PlacedSlot(batch, place));
    if (place.is_taken) batch.random_actions[place.game] = as_shown(choices);
  });
}
