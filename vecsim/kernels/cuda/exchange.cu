// One move of a turn against an opponent that the host calls.
constexpr bool writes_every_step = true, plays_many_steps = false;

#include "kernels/cuda/share.h"
#include "kernels/turn/exchange.h"

extern "C" __global__ void __launch_bounds__(block_threads, 1) exchange(const Exchange exchange) {
  bool asks = false;
  each_game(exchange.batch, blockIdx.x, gridDim.x, [&](Place place) {
    auto&& slot = slot_at(exchange.batch, place);
    Shows shows = Shows::nothing;
    if (place.is_taken) {
      shows = advance(exchange, place.game, slot);
      place.tile.store_move(place.lane, slot);
      write_beside_rows(exchange, place.game, slot, shows);
    }
    asks |= shows == Shows::question;
    UNROLL_BY(1)
    for (int i = 0; i < 2; ++i) {
      Shows kind = i ? Shows::outputs : Shows::question;
      if (!__any_sync(whole_warp, shows == kind)) continue;
      warp_write<Boards>(boards_for(exchange, kind), place.game, slot, shows == kind);
      if constexpr (is_discrete)
        warp_write<Masks>(masks_for(exchange, kind), place.game, slot, shows == kind);
    }
  });
  if (__syncthreads_or(asks) && threadIdx.x == 0 && exchange.anyone_asks) *exchange.anyone_asks = 1;
}
