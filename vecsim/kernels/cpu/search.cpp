// A round of the search, one tree after another.
#include "kernels/cpu/group.h"
#include "kernels/search/round.h"

EXPORTED void search(const Search& search, Threads& threads) {
  in_parallel(search.batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      for (u32 game = first; game < first + count; ++game) {
        OpenSlot slot(search.batch, game);
        play_round(search, game, slot);
        if (is_last_round(search)) continue;
        write_alone<Boards>(search.boards, game, slot);
        write_alone<Masks>(search.legal, game, slot);
      }
    });
  });
}
