// Keeps each episode's scores and length, and a digest that is equal for episodes that went alike.
// Episode e of game i has place e * games + i, and is played only if that exists.
#pragma once

struct Quota : Sink {
  static constexpr bool retires_games = true;

  static u64 next_place(const Batch& batch, u32 game) {
    return u64(batch.arrays.quota_played[game]) * batch.games + game;
  }

  template <class Value>
  static u32 hashed(u32 hash, const Value& value) {
    Striped<Value>::each_word([&](int w, int bytes) {
      u32 word = 0;
      copy_bytes(&word, reinterpret_cast<const char*>(&value) + 4 * w, bytes);
      hash = (hash ^ hash >> 15) * 0x735a2d97 + word;
    });
    return hash;
  }

  // Generators differ between episodes that went alike.
  static u32 hashed_position(u32 hash, const Slot& slot) {
    if constexpr (!has_generators && !is_spacious) return hashed(hash, slot.state);
    each_stretch(slot.rules, slot.state, [&](const char* bytes, u32 count) {
      for (u32 start = 0, word; start < count; start += 4)
        copy_bytes(&word, bytes + start, 4), hash = hashed(hash, word);
    });
    return hash;
  }

  static bool is_last_episode(const Batch& batch, u32 game) {
    return next_place(batch, game) + batch.games >= batch.arrays.quota;
  }

  static bool after_episode(const Batch& batch, u32 game, const Slot& slot) {
    u64 place = next_place(batch, game);
    bool is_last = is_last_episode(batch, game);
    ++batch.arrays.quota_played[game];
    each_index<reward_count>(
        [&](int i) { batch.arrays.quota_scores[place * reward_count + i] = value_at(slot.score, i); });
    batch.arrays.quota_lengths[place] = slot.turns;
    batch.arrays.quota_digests[place] = hashed_position(hashed(slot.trace + slot.seat, slot.score), slot);
#if OPENINGS
    batch.arrays.quota_unplayed[game] += slot.early_end && slot.replies <= batch.arrays.openings;
#endif
    return !is_last;
  }
};
