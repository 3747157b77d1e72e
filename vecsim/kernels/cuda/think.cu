// One slice of the time that a slow policy takes for the next step's choices.
constexpr bool writes_every_step = false, plays_many_steps = false;

#include "kernels/cuda/share.h"
#include "kernels/turn/think.h"

extern "C" __global__ void __launch_bounds__(block_threads, 1) think(const Thinking job) {
  each_game(job.batch, blockIdx.x, gridDim.x, [&](Place place) {
    if (place.is_taken) think_ahead(job, place.game);
  });
}
