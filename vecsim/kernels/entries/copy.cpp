// Copies games into rows of a batch: one launch gathers them in a scratch store, and a second places them.
// engine/memory/copies.py mirrors the structs.
#include "kernels/entries/parts.h"
#include "kernels/outputs/outputs.h"

constexpr u32 no_row = ~0u;

struct RowNumbers {
  Integers given;   // a caller's, and unchecked
  u32 first, step;  // where none are given

  u32 at(u32 i) const { return given.data ? given.action_of(given.bits_at(i)) : first + step * i; }
};

struct Store {
  Tile* tiles;
  char* memory;
  u64 games;
};

struct Copying {
  enum Task : u64 { gather, place };
  enum Fault : u32 { no_such_target = 1u << 31, target_twice };  // or for no such source, how many there are

  u64 parts, count;
  Task task;
  u32* targets;  // of each copy, or `no_row`. The caller's rows may be an array that `place` overwrites
  u32* owners;   // of each target, one of the copies that name it
  u32* fault;    // in the host's memory
  RowNumbers from_rows, to_rows;
  Store source, scratch;
  Batch batch;

  u32 target_of(u32 i) const { return targets[i] != no_row && owners[targets[i]] == i ? targets[i] : no_row; }
};

inline void copy_words(u32* __restrict__ to, const u32* __restrict__ from) {
  UNROLL_BY(8)
  for (int w = 0; w < Tile::words(); ++w) to[w * TILE_GAMES] = from[w * TILE_GAMES];
}

inline u32* words_of(Tile* tiles, u32 game) {
  return reinterpret_cast<u32*>(tiles + game / TILE_GAMES) + game % TILE_GAMES;
}

struct Route {
  u32 from, to;
};

// A warp shares each Memory of this part's copies, so that its loads and stores are neighbours.
template <class Routes>
void copy_memories(const Copying& job, u32 part, void* to, const void* from, Routes route_of) {
  constexpr u32 size = sizeof(Game::Memory), lanes = smaller(workers, 32u);
  struct alignas(alignment_for(size)) Unit {
    u8 bytes[alignment_for(size)];
  };
  constexpr u64 units = bytes_of<Game::Memory> / sizeof(Unit);
  if constexpr (units > 0) {
    u64 first = job.count * part / job.parts, stop = job.count * (part + 1) / job.parts;
    for (u64 i = first + worker() / lanes; i < stop; i += workers / lanes) {
      Route route = route_of(u32(i));
      if (route.from == no_row || route.to == no_row) continue;
      for (u64 unit = worker() % lanes; unit * sizeof(Unit) < plain_memory_bytes; unit += lanes)
        static_cast<Unit*>(to)[route.to * units + unit] =
            static_cast<const Unit*>(from)[route.from * units + unit];
      if (has_arena && worker() % lanes == 0)
        copy_arena(static_cast<Game::Memory*>(to)[route.to],
                   static_cast<const Game::Memory*>(from)[route.from], -1, *memory_of(job.batch, 0));
    }
    barrier();  // an opponent that opens may use the Memory
  }
}

inline void gather_part(const Copying& job, u32 part) {
  each_item(job.count, job.parts, part, [&](u32 i) {
    u32 from = job.from_rows.at(i), to = job.to_rows.at(i);
    if (from >= job.source.games || to >= job.batch.games) {
      job.targets[i] = no_row;
      return set_word(job.fault,
                      to >= job.batch.games ? u32(Copying::no_such_target) : u32(job.source.games));
    }
    job.targets[i] = to;
    set_word(job.owners + to, i);
    copy_words(words_of(job.scratch.tiles, i), words_of(job.source.tiles, from));
  });
  copy_memories(job, part, job.scratch.memory, job.source.memory, [&](u32 i) {
    u32 from = job.from_rows.at(i);
    return Route{from < job.source.games ? from : no_row, i};
  });
}

inline void place_part(const Copying& job, u32 part) {
  const Batch& batch = job.batch;
  copy_memories(job, part, batch.game_memory, job.scratch.memory,
                [&](u32 i) { return Route{i, job.target_of(i)}; });
  each_item(job.count, job.parts, part, [&](u32 i) {
    u32 game = job.target_of(i), lane = game % TILE_GAMES;
    if (game == no_row) return job.targets[i] == no_row ? void() : set_word(job.fault, Copying::target_twice);
    Tile& tile = batch.tiles[game / TILE_GAMES];
    Key own = {tile.key_low[lane], tile.key_high[lane]};
    Slot slot;
    job.scratch.tiles[i / TILE_GAMES].load(i % TILE_GAMES, slot);
    open(slot, rules_of(batch, game));
    slot.key = own.for_copy_of(slot.key);
    slot.rekey(slot.key);
    bool has_ended = slot.waiting && !slot.is_stopped();
    u32 ending = has_ended ? slot.stalls : 0;  // a finished game shows as on the step that ended it
    if (has_ended) {
      *batch.final_masks_vary = true;
      write_finals_alone(batch, game, slot);
      if (autoreset == Autoreset::same_step) restart(batch, game, slot);
    }
    tile.store(lane, slot);
    write_game_alone(batch, game, slot, {{}, ending});
  });
}

inline void copy_part(const Copying& job, u32 part) {
  job.task == Copying::gather ? gather_part(job, part) : place_part(job, part);
}

KERNEL(copy_part, Copying)
