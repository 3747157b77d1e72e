// The games that a thread plays together: a tile's abreast, or one that is too large for that by itself.
#pragma once
#include "kernels/abi/facts.h"
#include "kernels/cpu/lanes.h"

// It has the members of `Lanes`.
class LoneGame {
 public:
  LoneGame(const Batch& batch, u32 game) : batch_(batch), game_(game), slot_(batch, game) {}

  void choose() { choices_ = Agent(batch_, batch_.policy, game_).choose(slot_); }
  void read_input() { choices_ = read_choices(batch_, game_); }
  void write_choices() const { batch_.random_actions[game_] = as_shown(choices_); }

  template <bool known_legal>
  void play_actions() {
    move_ = play<known_legal>(batch_, game_, slot_, choices_);
  }

  void learn() { Agent(batch_, batch_.policy, game_).learn(slot_, move_); }

  void write_before(u32 t) const { Sinks::write_before(batch_, t, Writer{game_}, slot_); }
  void write_after(u32 t) const { Sinks::write_after(batch_, t, Writer{game_}, slot_, choices_, move_); }

  void settle_events(Tally& tally, u32 t) {
    Sinks::after_step(batch_, batch_.history.head->steps + t, game_, choices_, move_);
    if (!(move_.events & eventful)) return;
    Sinks::after_events(batch_, tally, t, report_of(slot_, game_, move_.events));
    end_if_over(slot_, move_.events);
    if (move_.events & ended) write_finals_alone(batch_, game_, slot_);
    restart_if_due(batch_, game_, slot_, move_.events);
  }

  bool all_waited() const { return move_.events & waited; }

  void finish() const {
    batch_.tiles[game_ / TILE_GAMES].store(game_ % TILE_GAMES, slot_);
    write_game_alone(batch_, game_, slot_, move_);
  }

 private:
  const Batch& batch_;
  u32 game_;
  OpenSlot slot_;
  Choices choices_;
  Move move_;
};

// Asks for what later games will need of their Memory: the start of its arrays, and their next draws. It
// reads only the Memory of games before `stop`, which are this thread's.
inline void prefetch_memory(const Batch& batch, u32 game, u32 stop) {
  constexpr u32 lead = 3, start = Extras::chance_memory_bytes;
  const u8* soon = reinterpret_cast<u8*>(memory_of(batch, game + lead));
  for (u32 at = start; at < smaller(Extras::kept_memory_bytes, start + 1024); at += 64) prefetch(soon + at);
  if constexpr (Extras::twister_at >= 0) {
    constexpr u32 words = 624, far = 397;
    const u32* twister = reinterpret_cast<const u32*>(soon + Extras::twister_at);
    prefetch(reinterpret_cast<const u8*>(twister + words) + lead * sizeof(Game::Memory));
    if (game + lead >= stop) return;
    const u32 place = twister[words] % words;
    prefetch(twister + place), prefetch(twister + place + 2);
    prefetch(twister + (place + far) % words), prefetch(twister + (place + far + 1) % words);
  }
}

// Games with objects differ much in their time, so threads share them out by as few as fill a cache line of a
// tile.
constexpr u32 grain = has_arena ? 16 : TILE_GAMES;

// Calls `visit(group)` until it has had each of these games of one tile.
template <class Visit>
void each_group(const Batch& batch, u32 first, u32 count, Visit visit) {
  auto one_by_one = [&] {
    for (u32 game = first; game < first + count; ++game) {
      if constexpr (Extras::moves_use_memory) prefetch_memory(batch, game, first + count);
      visit(LoneGame(batch, game));
    }
  };
  if constexpr (Declarations::plays_alone || Extras::moves_use_memory || has_large_state || has_large_mask ||
                players > 8 || sizeof(Actions) + sizeof(Game) > 512)
    one_by_one();
  else if constexpr (has_teamwork<Policy>)  // a single tile stays abreast, so that learning in it is
                                            // reproducible
    batch.games > TILE_GAMES ? one_by_one() : visit(Lanes(batch, first, count));
  else
    visit(Lanes(batch, first, count));
}

EXPORTED const Facts facts = all_facts();
