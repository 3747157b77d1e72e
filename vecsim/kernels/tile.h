// How games are stored between launches: the same bytes on both back ends.
#pragma once
#include "kernels/batch.h"
#include "kernels/views.h"

static_assert(Game::players == 1 || Game::players == 2, "a game has one or two players");
static_assert(1 <= Game::actions && Game::actions <= 1024, "a game has 1 to 1024 actions");
static_assert(1 <= Game::Board::size && Game::Board::size <= 1024, "a Board has 1 to 1024 cells");
static_assert(-128 <= Game::lowest_cell && Game::lowest_cell <= Game::highest_cell &&
                  Game::highest_cell <= 127,
              "lowest_cell and highest_cell must be in order, from -128 to 127");
static_assert(Game::max_turns >= 1, "max_turns must be at least 1");
static_assert(sizeof(Game::State) <= 1024, "a State has at most 1024 bytes; put the rest in a Memory");
static_assert(__is_trivially_copyable(Game::State), "a State must be plain data");

#if OPPONENT
using Opponent = ::opponent::Policy;
#else
using Opponent = Policy;  // never asked
#endif

enum class Autoreset { same_step, next_step, disabled };
constexpr Autoreset autoreset = Autoreset::AUTORESET;

// Only a game whose rewards could add up that far pays for the check.
template <class Rules>
auto outcome_of(Game::State& state, Random& chance, typename Rules::Memory& memory) {
  if constexpr (__is_empty(typename Rules::Memory))
    return Rules::step(state, 0u, chance);
  else
    return Rules::step(state, 0u, chance, memory);
}
constexpr bool may_wrap =
    !is_same<decltype(outcome_of<Game>(some<Game::State>(), some<Random>(), some<Game::Memory>())),
             GameDefaults::BoundedOutcome>;

// What the outputs show of a game.
struct GameState {
  Game::State state;
  Legal legal;
  i32 score, turns;
};

// One game, as it lives in registers. The output arrays are copies, so writing to them harms no game.
struct Slot : GameState {
  Key key;
  u32 stalls;   // illegal actions in a row; or while it waits, the events that ended the episode
  u32 waiting;  // 1 from the end of an episode until the restart

  // These are zero without an opponent. With one, `score` and `turns` are the learner's.
  u32 seat;
  i32 replies;
  u32 early_end;  // the event, if the episode ended before the learner's first move; that turn will report it

  i32 moves() const { return turns + replies; }
};

// TILE_GAMES games, word by word. Neighbouring games are neighbours in memory, which is what both a
// warp's loads and a CPU's vector loads want. engine/games.py packs and unpacks it.
struct Tile {
  static constexpr int state_words = (sizeof(Game::State) + 3) / 4;
  // `step` is bound by memory, so `stalls` and `waiting` share the last word of `legal`:
  //   | 31  stalls  25 | 24 waiting | 23  legal  0 |
  static constexpr int legal_words = (Game::actions + 8 + 31) / 32;

  u32 state[state_words][TILE_GAMES];
  u32 legal[legal_words][TILE_GAMES];
  i32 score[TILE_GAMES], turns[TILE_GAMES];
  u32 key_low[TILE_GAMES], key_high[TILE_GAMES];
#if OPPONENT
  u32 seat_and_early_end[TILE_GAMES];
  i32 replies[TILE_GAMES];
#endif

  // The state moves a word at a time: GCC turns one longer copy into a type that it cannot vectorise.
  static constexpr int bytes_in_word(int w) { return smaller<int>(4, sizeof(Game::State) - 4 * w); }

  Slot load(u32 lane) const {
    Slot slot;
    UNROLL
    for (int w = 0; w < state_words; ++w) {
      u32 word = state[w][lane];
      copy_bytes(reinterpret_cast<char*>(&slot.state) + 4 * w, &word, bytes_in_word(w));
    }
    UNROLL
    for (int w = 0; w < Legal::word_count; ++w)
      slot.legal.words[w] = legal[w][lane] & (w == legal_words - 1 ? 0x00ffffff : ~0u);
    slot.stalls = legal[legal_words - 1][lane] >> 25;
    slot.waiting = legal[legal_words - 1][lane] >> 24 & 1;
    slot.score = score[lane], slot.turns = turns[lane];
    slot.key = {key_low[lane], key_high[lane]};
#if OPPONENT
    slot.seat = seat_and_early_end[lane] % 2, slot.early_end = seat_and_early_end[lane] / 2;
    slot.replies = replies[lane];
#else
    slot.seat = slot.early_end = slot.replies = 0;
#endif
    return slot;
  }

  // All but the key, which changes only at a restart.
  void store_move(u32 lane, const Slot& slot) {
    UNROLL
    for (int w = 0; w < state_words; ++w) {
      u32 word = 0;
      copy_bytes(&word, reinterpret_cast<const char*>(&slot.state) + 4 * w, bytes_in_word(w));
      state[w][lane] = word;
    }
    UNROLL
    for (int w = 0; w < legal_words; ++w) {
      u32 status = w == legal_words - 1 ? slot.stalls << 25 | slot.waiting << 24 : 0;
      legal[w][lane] = (w < Legal::word_count ? slot.legal.words[w] : 0) | status;
    }
    score[lane] = slot.score, turns[lane] = slot.turns;
#if OPPONENT
    seat_and_early_end[lane] = slot.seat + 2 * slot.early_end, replies[lane] = slot.replies;
#endif
  }

  void store_key(u32 lane, const Slot& slot) { key_low[lane] = slot.key.low, key_high[lane] = slot.key.high; }

  void store(u32 lane, const Slot& slot) {
    store_move(lane, slot);
    store_key(lane, slot);
  }

  // A game as engine/games.py carries it about: its word of each of the arrays above.
  static constexpr int words() { return sizeof(Tile) / (4 * TILE_GAMES); }

  void store_words(u32 lane, const u32* game) {
    for (int w = 0; w < words(); ++w) reinterpret_cast<u32*>(this)[w * TILE_GAMES + lane] = game[w];
  }
};
