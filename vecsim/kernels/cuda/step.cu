// The kernels that every simulator has. The policy compiled in here is random play.
constexpr bool writes_every_step = true, plays_many_steps = false;

#include "kernels/abi/describe.h"
#include "kernels/cuda/overlap.h"
#include "kernels/cuda/share.h"
#include "kernels/turn/input.h"

// Rules with objects or a large mask mostly wait for memory, so they gain by more warps with fewer registers.
// Zero leaves the choice to the compiler.
constexpr int least_blocks = has_arena || (shares_slots && keeps_large_mask) ? 512 / block_threads : 0;

inline u32 in_order(const Batch& batch, u32 block, u32 blocks) {
  return batch.backwards ? blocks - 1 - block : block;
}

extern "C" __global__ void __launch_bounds__(warp_size) describe(const Description description) {
  if (threadIdx.x == 0) fill_description(description);
}

extern "C" __global__ void __launch_bounds__(block_threads, least_blocks) reset(const Batch batch) {
  each_game(batch, blockIdx.x, gridDim.x, [&](Place place) {
    if (!place.is_taken || (batch.input.data && !batch.input.at<u8>(place.game))) return;
    Slot slot;
    place.tile.load(place.lane, slot);
    reset_game(batch, place.game, slot);
    place.tile.store(place.lane, slot);
    write_game_alone(batch, place.game, slot, {});
  });
}

extern "C" __global__ void __launch_bounds__(has_arena ? block_threads : 256, 1)
    random_actions(const Batch batch) {
  wait_for_earlier_kernels();
  each_game(batch, in_order(batch, blockIdx.x, gridDim.x), gridDim.x, [&](Place place) {
    if (place.is_taken)
      batch.random_actions[place.game] =
          as_shown(Agent(batch, batch.policy, place.game).choose(PlacedSlot(batch, place)));
  });
}

// Asks for what a warp that has yet to start will read, a line per lane, so that it finds that in L2.
inline void prefetch_later_games(const Batch& batch, const Place& place) {
  constexpr u32 lead = (3 << 20) / sizeof(Tile) * TILE_GAMES;
  u32 next = place.game - lane_in_warp() + (batch.backwards ? -lead : lead);
  if (next >= batch.games) return;
  const u32* words = reinterpret_cast<const u32*>(batch.tiles + next / TILE_GAMES) + next % TILE_GAMES;
  if (lane_in_warp() < Tile::words()) prefetch(words + lane_in_warp() * TILE_GAMES);
  if (lane_in_warp() == 0) prefetch(&batch.input.at<u8>(next));
}

// A lone game's write fills part of a sector. L2 handles that faster when the rest is already on its way.
inline void prefetch_final(const Arrays& out, u32 game) {
  prefetch(out.final_boards + u64(game) * Boards::size);
  if (32 % Boards::size) prefetch(out.final_boards + u64(game + 1) * Boards::size - 1);
  prefetch(out.final_scores + u64(game) * shown_rewards);
  prefetch(out.final_turns + game);
}

extern "C" __global__ void __launch_bounds__(block_threads, least_blocks) step(const Batch batch) {
  wait_for_earlier_kernels();
  bool masks_vary = *batch.final_masks_vary;
  with_warp_history<Sinks::needs_history, true>(batch.history, 1, [&](auto& tally, u32 block, u32 blocks) {
    each_game(batch, in_order(batch, block, blocks), blocks, [&](Place place) {
      u64 bits = has_plain_input ? batch.input.bits_at(smaller(place.game, batch.games - 1)) : 0;
      auto&& slot = slot_at(batch, place);
      prefetch_later_games(batch, place);
      Move move{};
      if (place.is_taken) {
        Choices choices;
        if constexpr (has_plain_input)
          value_at(choices.values[0], 0) = batch.input.action_of(bits);
        else
          choices = read_choices(batch, place.game);
        move = play<false>(batch, place.game, slot, choices);
        Sinks::after_step(batch, tally.now, place.game, choices, move);
      }
      if (__any_sync(whole_warp, move.events & eventful)) {
        if (move.events & ended) prefetch_final(batch.arrays, place.game);
        Sinks::after_events(batch, tally, 0, report_of(slot, place.game, move.events));
        end_if_over(slot, move.events);
        warp_write_finals(batch, place.game, slot, move.events & ended, masks_vary);
        if (restart_if_due(batch, place.game, slot, move.events)) place.tile.store_key(place.lane, slot);
      }
      place.tile.store_move(place.lane, slot);
      warp_write_games(batch, place.game, slot, move, place.is_taken);
    });
  });
}
