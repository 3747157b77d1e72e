// The kernels that every simulator has. The policy compiled in here is random play.
#include "kernels/abi/describe.h"
#include "kernels/cpu/copy_rows.h"
#include "kernels/cpu/group.h"

EXPORTED void describe(const Description& description, Threads&) { fill_description(description); }

EXPORTED void reset(const Batch& batch, Threads& threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      Tile& tile = batch.tiles[first / TILE_GAMES];
      for (u32 lane = 0, game = first; lane < count; ++lane, ++game) {
        if (batch.input.data && !batch.input.at<u8>(game)) continue;
        Slot slot;
        tile.load(lane, slot);
        reset_game(batch, game, slot);
        tile.store(lane, slot);
        write_game_alone(batch, game, slot, {});
      }
    });
  });
}

EXPORTED void random_actions(const Batch& batch, Threads& threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      each_group(batch, first, count, [](auto&& games) { games.choose(), games.write_choices(); });
    });
  });
}

// Says whether each game's action is one of the space's. A serial pass would hold up a large step.
EXPORTED bool are_in_range(const Batch& batch, Threads& threads) {
  bool are_all = true;
  if constexpr (has_plain_input)
    in_parallel(batch.games, threads, [&](auto& queue) {
      u64 most = 0;
      for (u64 first, stop; queue.stretches.take(first, stop);)
        most = larger(most, batch.input.most_bits(first, stop));
      if (batch.input.action_of(most) >= Legal::size) racing_store(&are_all, false);
    });
  return are_all;
}

EXPORTED void step(const Batch& batch, Threads& threads) {
  with_history<grain>(batch.history, batch.games, 1, threads, [&](Tally& tally, u32 first, u32 count) {
    each_group(batch, first, count, [&](auto&& games) {
      games.read_input();
      games.template play_actions<false>();
      games.settle_events(tally, 0);
      games.finish();
    });
  });
}
