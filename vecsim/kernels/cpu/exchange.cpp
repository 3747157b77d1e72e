// One move of a turn against an opponent that the host calls.
#include "kernels/turn/exchange.h"
#include "kernels/cpu/group.h"

EXPORTED void exchange(const Exchange& exchange, Threads& threads) {
  const Batch& batch = exchange.batch;
  in_parallel(batch.games, threads, [&](auto& queue) {
    bool asks = false;
    queue.each_tile([&](u32 first, u32 count) {
      for (u32 game = first; game < first + count; ++game) {
        OpenSlot slot(batch, game);
        Shows shows = advance(exchange, game, slot);
        batch.tiles[game / TILE_GAMES].store_move(game % TILE_GAMES, slot);
        if (shows == Shows::nothing) continue;
        asks |= shows == Shows::question;
        write_beside_rows(exchange, game, slot, shows);
        write_alone<Boards>(boards_for(exchange, shows), game, slot);
        if constexpr (is_discrete) write_alone<Masks>(masks_for(exchange, shows), game, slot);
      }
    });
    if (asks && exchange.anyone_asks) racing_store(exchange.anyone_asks, 1u);
  });
}
