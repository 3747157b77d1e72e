// A round of the search, with a tree for each thread.
constexpr bool writes_every_step = true, plays_many_steps = false;

#include "kernels/cuda/share.h"
#include "kernels/search/round.h"

extern "C" __global__ void __launch_bounds__(block_threads, 1) search(const Search search) {
  each_game(search.batch, blockIdx.x, gridDim.x, [&](Place place) {
    auto&& slot = slot_at(search.batch, place);
    if (place.is_taken) play_round(search, place.game, slot);
    if (is_last_round(search)) return;
    warp_write<Boards>(search.boards, place.game, slot, place.is_taken);
    warp_write<Masks>(search.legal, place.game, slot, place.is_taken);
  });
}
