// Reclaims the objects above a mark, and slides the others down. Those below it stay where they are.
#pragma once
#include "kernels/rules/pool.h"
#include "translator/cpp/runtime/python.h"

namespace vecsim::py {

// A word is | 31  an object's place, in Units  12 | 11  its species  0 |. A constant's place is 0.
// An object starts with its species, in a word whose place is 0 but during a collection.
constexpr u32 species_bits = 12, species_mask = (1 << species_bits) - 1;
constexpr u32 first_place = 16, length_at = 4, items_at = 8;

inline u32 place_of(u32 word) { return word >> species_bits << 3; }
inline u32 word_at(u32 place) { return place << (species_bits - 3); }
inline u32 in_units(u32 bytes) { return (bytes + 7) & ~7u; }

inline Unit head_of(u32 species, u32 length) { return engine::bits_as<Unit>(u64(length) << 32 | species); }

inline void clear_units(u8* to, u32 bytes) {
  ROLLED(2)
  for (u32 at = 0; at < bytes; at += sizeof(Unit)) *reinterpret_cast<Unit*>(to + at) = {};
}

// A game's table starts with one of these for each species. `handles` is where it lists their offsets.
struct Blueprint {
  u16 bytes, item_bytes, handles, field_handles, item_handles;
  bool has_room_to_spare;
};

template <class Species>
struct Collector {
  u8* bytes;
  u32 mark, top;

  // Gives the new top. The roots get the new places of their objects.
  static NOINLINE u32 collect(u8* bytes, u32 mark, u32 top, u32* roots, u32 count) {
    Collector self{bytes, mark, top};
    self.find_living(roots, count);
    u32 end = mark;
    self.each_living([&](u32 place, u32 size) {
      self.word(place) = word_at(end) | (self.word(place) & species_mask);
      end += size;
    });
    if (end == top) return self.unmark(), top;
    auto follow = [&](u32& word) {
      if (place_of(word) >= mark) word = self.word(place_of(word));
    };
    self.each_root(roots, count, follow);
    self.each_living([&](u32 place, u32) { self.each_handle(place, follow); });
    self.each_living([&](u32 place, u32 size) {
      u32 to = place_of(self.word(place));
      self.word(place) &= species_mask;
      if (to != place) move_units(bytes + to, bytes + place, size);
    });
    return end;
  }

  // Gives a hash that depends on no object's place, and on no garbage. The roots become ranks.
  static NOINLINE u64 fingerprint(u8* bytes, u32 top, u32* roots, u32 count) {
    Collector self{bytes, first_place, top};
    self.find_living(roots, count);
    auto ranked = [&](u32 word) { return place_of(word) ? self.word(place_of(word)) : word; };
    u64 sum = 0;
    self.each_living([&](u32 place, u32 size) {
      auto term = [&](u32 at, u32 word) {
        return word ? scrambled(scrambled(u64(self.word(place)) << 32 | (at - place)) + word) : 0;
      };
      for (u32 at = place + (self.blueprint(place).has_room_to_spare ? items_at : length_at);
           at < place + size; at += 4)
        sum += term(at, self.word(at));
      self.each_handle(place, [&](u32& word) {
        u32 at = reinterpret_cast<u8*>(&word) - bytes;
        sum += term(at, ranked(word)) - term(at, word);
      });
    });
    self.each_root(roots, count, [&](u32& word) { word = ranked(word); });
    self.unmark();
    return sum;
  }

  void unmark() const {
    each_living([&](u32 place, u32) { word(place) &= species_mask; });
  }

  u32& word(u32 place) const { return *reinterpret_cast<u32*>(bytes + place); }
  const Blueprint& blueprint(u32 place) const { return Species::blueprints()[word(place) & species_mask]; }

  u32 size_of(u32 place) const {
    const Blueprint& own = blueprint(place);
    return own.item_bytes ? in_units(items_at + word(place + length_at) * own.item_bytes) : own.bytes;
  }

  template <class Visit>
  void each_handle(u32 place, Visit visit) const {
    const Blueprint& own = blueprint(place);
    const u16* offsets = Species::handles() + own.handles;
    ROLLED(1)
    for (u32 i = 0; i < own.field_handles + own.item_handles; ++i) {
      u32 at = place + offsets[i], count = i < own.field_handles ? 1 : word(place + length_at);
      ROLLED(1)
      for (; count; --count, at += own.item_bytes) visit(word(at));
    }
  }

 private:
  // Whatever lies below the mark may be held by a caller, and so counts as a root.
  template <class Visit>
  void each_root(u32* roots, u32 count, Visit visit) const {
    ROLLED(1)
    for (u32 i = 0; i < count; ++i) visit(roots[i]);
    ROLLED(1)
    for (u32 place = first_place; place < mark; place += size_of(place)) each_handle(place, visit);
  }

  template <class Visit>
  void each_living(Visit visit) const {
    ROLLED(1)
    for (u32 place = mark, size; place < top; place += size) {
      size = size_of(place);
      if (word(place) > species_mask) visit(place, size);
    }
  }

  // The objects that wait for a visit are linked through their first words, so it needs no stack.
  // Each then gets its rank there, in the order of the visits.
  void find_living(u32* roots, u32 count) const {
    constexpr u32 none = first_place - sizeof(Unit);
    u32 waiting = none;
    auto reach = [&](u32 handle) {
      u32 place = place_of(handle);
      if (place >= mark && word(place) <= species_mask) word(place) |= word_at(waiting), waiting = place;
    };
    each_root(roots, count, reach);
    for (u32 rank = 1; waiting != none; ++rank) {
      u32 place = waiting;
      waiting = place_of(word(place));
      word(place) = rank << species_bits | (word(place) & species_mask);
      each_handle(place, reach);
    }
  }
};

}  // namespace vecsim::py
