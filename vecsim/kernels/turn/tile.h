// How games are stored between launches: the same bytes on both back ends.
#pragma once
#include "kernels/rules/wide_words.h"
#include "kernels/turn/slot.h"

// A value for each of TILE_GAMES games, word by word. Neighbouring games are neighbours in memory, which is
// what both a warp's loads and a CPU's vector loads want.
template <class Value>
struct Striped {
  static constexpr int whole_words = sizeof(Value) / 4, rest = sizeof(Value) % 4;
  static constexpr int word_count = whole_words + (rest > 0);
  u32 words[word_count][TILE_GAMES];

  // It moves a word at a time: GCC turns one longer copy into a type that it cannot vectorise. The
  // exceptions are those of wide_words.h.
  void load(u32 lane, Value& value) const {
    each_narrow([&](int w, int bytes) {
      u32 word = words[w][lane];
      copy_bytes(reinterpret_cast<char*>(&value) + 4 * w, &word, bytes);
    });
    each_wide([&](int w) {
      u64 wide = u64(words[w + 1][lane]) << 32 | words[w][lane];
      copy_bytes(reinterpret_cast<char*>(&value) + 4 * w, &wide, 8);
    });
  }

  Value at(u32 lane) const {
    Value value;
    load(lane, value);
    return value;
  }

  void store(u32 lane, const Value& value) {
    each_narrow([&](int w, int bytes) {
      u32 word = 0;
      copy_bytes(&word, reinterpret_cast<const char*>(&value) + 4 * w, bytes);
      words[w][lane] = word;
    });
    each_wide([&](int w) {
      u64 wide;
      copy_bytes(&wide, reinterpret_cast<const char*>(&value) + 4 * w, 8);
      words[w][lane] = wide, words[w + 1][lane] = wide >> 32;
    });
  }

  template <class Visit>
  static void each_word(Visit visit) {
    each_index<whole_words, lives_in_memory ? 96 : 256>([&](int w) { visit(w, 4); });
    if constexpr (rest > 0) visit(whole_words, rest);
  }

 private:
  static constexpr bool is_half(int w) { return wide_words<Value> >> (w & ~1) & 1; }

  template <class Visit>
  static void each_narrow(Visit visit) {
    if constexpr (wide_words<Value> != 0)
      each_word([&](int w, int bytes) { is_half(w) ? void() : visit(w, bytes); });
    else
      each_word(visit);
  }

  template <class Visit>
  static void each_wide(Visit visit) {
    if constexpr (wide_words<Value> != 0)
      each_index<whole_words / 2>([&](int pair) { is_half(2 * pair) ? visit(2 * pair) : void(); });
  }
};

// Otherwise the legal actions are worked out again: there are many, or they may have changed with a
// parameter.
constexpr bool stores_legal = has_legal && !has_large_mask && !simultaneous && !has_parameters;

// engine/memory/games.py packs and unpacks it.
struct Tile {
  // `step` is bound by memory, so `stalls` and `waiting` share the last word of `legal`:
  //   | 31  stalls  25 | 24 waiting | 23  legal, or if that is not stored, `allows_all`  0 |
  static constexpr int legal_bits = stores_legal ? Legal::size : 1, legal_words = (legal_bits + 8 + 31) / 32;

  Striped<State> state;
  u32 legal[legal_words][TILE_GAMES];
  Striped<Reward> score;
  i32 turns[TILE_GAMES];
  u32 key_low[TILE_GAMES], key_high[TILE_GAMES];
#if OPPONENT || OPENINGS
  u32 seat_and_early_end[TILE_GAMES];  // | 31  early end  8 | 7  seat  0 |
  i32 replies[TILE_GAMES];
#endif
#if TRACE
  u32 trace[TILE_GAMES];
#endif

  // This asks nothing of the rules, so it is safe on any bytes. `open` makes the slot fit to play.
  void load(u32 lane, Slot& slot) const {
    state.load(lane, slot.state);
    load_legal(lane, slot.legal);
    slot.allows_all = !stores_legal && has_legal ? legal[0][lane] & 1 : 0;
    slot.stalls = legal[legal_words - 1][lane] >> 25;
    slot.waiting = legal[legal_words - 1][lane] >> 24 & 1;
    score.load(lane, slot.score), slot.turns = turns[lane];
    slot.key = {key_low[lane], key_high[lane]};
#if OPPONENT || OPENINGS
    slot.seat = seat_and_early_end[lane] % 256, slot.early_end = seat_and_early_end[lane] / 256;
    slot.replies = replies[lane];
#else
    slot.seat = slot.early_end = slot.replies = 0;
#endif
#if TRACE
    slot.trace = trace[lane];
#endif
  }

  // All but the key, which changes only at a restart.
  void store_move(u32 lane, const Slot& slot) {
    state.store(lane, slot.state);
    UNROLL
    for (int w = 0; w < legal_words; ++w) {
      u32 status = w == legal_words - 1 ? slot.stalls << 25 | slot.waiting << 24 : 0;
      legal[w][lane] = legal_word(w, slot.legal, slot.allows_all) | status;
    }
    score.store(lane, slot.score), turns[lane] = slot.turns;
#if OPPONENT || OPENINGS
    seat_and_early_end[lane] = slot.seat + 256 * slot.early_end, replies[lane] = slot.replies;
#endif
#if TRACE
    trace[lane] = slot.trace;
#endif
  }

  void store_key(u32 lane, const Slot& slot) { key_low[lane] = slot.key.low, key_high[lane] = slot.key.high; }

  void store(u32 lane, const Slot& slot) {
    store_move(lane, slot);
    store_key(lane, slot);
  }

  // A game has a word in each of the arrays above.
  static constexpr int words() { return sizeof(Tile) / (4 * TILE_GAMES); }

 private:
  // Templates, as only a mask that is stored is sure to have words.
  template <class Mask>
  void load_legal(u32 lane, Mask& mask) const {
    if constexpr (stores_legal) {
      UNROLL
      for (int w = 0; w < Mask::word_count; ++w)
        mask.words[w] = legal[w][lane] & (w == legal_words - 1 ? 0x00ffffff : ~0u);
    }
  }

  template <class Mask>
  static u32 legal_word(int w, const Mask& mask, u32 allows_all) {
    if constexpr (stores_legal) return mask.word(w);
    return has_legal ? allows_all : 0;
  }
};

inline u32* status_of(const Batch& batch, u32 game) {
  return &batch.tiles[game / TILE_GAMES].legal[Tile::legal_words - 1][game % TILE_GAMES];
}

// Gives a loaded slot what a tile does not hold.
inline void open(Slot& slot, const Game& rules) {
  if constexpr (has_members) slot.rules = rules;
  if constexpr (!stores_legal) slot.allows_all || slot.is_stopped() ? slot.allow_all() : slot.update_legal();
}

// A game of the batch, fit to play.
struct OpenSlot : Slot {
  OpenSlot(const Batch& batch, u32 game) {
    batch.tiles[game / TILE_GAMES].load(game % TILE_GAMES, *this);
    open(*this, rules_of(batch, game));
  }
};
