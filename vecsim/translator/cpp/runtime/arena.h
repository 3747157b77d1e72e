// A game's objects, during one call of its rules. They are made upwards from the start of a block, and the
// frames of recursive calls lie downwards from its end.
#pragma once
#include "translator/cpp/runtime/collector.h"

namespace vecsim::py {

// Most of what a step makes dies with it. On a GPU that first goes into the thread's own memory, which is
// interleaved with its neighbours'. This window stands for the start of the free part of the block.
#ifndef VECSIM_WINDOW_BYTES
#ifdef __CUDACC__
#define VECSIM_WINDOW_BYTES 1536
#else
#define VECSIM_WINDOW_BYTES 0
#endif
#endif

template <bool is_used>
struct Window {
  static constexpr u32 size = is_used ? VECSIM_WINDOW_BYTES : 0;
  Unit units[size / sizeof(Unit) + 1];
};

// These two are out of line, and take no Arena, so that its members can stay in registers.
inline NOINLINE void empty_window(u8* to, const u8* window, u32 bytes) { move_units(to, window, bytes); }

// Says whether the block has, or now gets, that much room between the objects and the frames.
inline NOINLINE bool enlarge(Home& home, u32 bytes, u32 top, u32 frames) {
  u32 needed = top + bytes + frames, size = home.block.size;
  if (bytes && needed <= size) return true;
  return home.move_to(larger(needed, smaller(larger(needed + needed / 8, size + size / 4), home.pool->most)),
                      top, frames);
}

template <class Species, int most_roots, class Near>
class Arena {
 public:
  u32 roots[most_roots + 1];

  Arena(Home& home, Near& window)
      : home_(home),
        young_(reinterpret_cast<u8*>(reinterpret_cast<u64>(window.units) - home.top)),
        bytes_(home.block.bytes),
        limit_(home.block.size),
        top_(home.top),
        floor_(top_),
        fence_(top_),
        edge_(has_window ? smaller(limit_, top_ + Near::size) : limit_) {}

  // A fault has ended the call. Older objects may lead to what it made, so that stays.
  ~Arena() {
    if (is_open_) flush(), home_.top = top_;
  }

  template <class Value>
  Value& at(u32 word, u32 offset) const {
    return *reinterpret_cast<Value*>(address(place_of(word)) + offset);
  }

  // Call it for each word that is stored in an object which may outlast this call.
  u32 noted(u32 owner, u32 word) {
    has_escaped_ |= is_new(word) && !is_new(owner);
    return word;
  }

  // These three give 0 if there is no room. What they make is zeros.
  template <u32 species, u32 bytes>
  u32 make() {
    return allocate(species, bytes, 0);
  }

  template <u32 species, u32 item_bytes>
  u32 make(u32 count) {
    return is_too_long(count, item_bytes) ? 0 : allocate(species, items_at + count * item_bytes, count);
  }

  // Gives an object that has the items of this one, which may be 0, and room for `count`.
  template <u32 species, u32 item_bytes>
  u32 grow(u32 word, u32 count) {
    if (is_too_long(count, item_bytes)) return 0;
    u32 held = word ? at<u32>(word, length_at) : 0, size = in_units(items_at + held * item_bytes);
    if (word && place_of(word) >= fence_ && place_of(word) + size == top_) {
      count = larger(count, held + held / 4 + 4);
      if (!allocate(0, in_units(items_at + count * item_bytes) - size, 0)) return 0;
      at<u32>(word, length_at) = count;
      return word;
    }
    count = larger(count, held + held / 2 + 4);
    u32 made = allocate(species, items_at + count * item_bytes, count);
    if (made && word)
      move_units(address(place_of(made)) + items_at, address(place_of(word)) + items_at, size - items_at);
    return made;
  }

  u32 clone(u32 word) {
    if (!place_of(word)) return word;
    const Blueprint& own = Species::blueprints()[word & species_mask];
    u32 size = own.item_bytes ? in_units(items_at + at<u32>(word, length_at) * own.item_bytes) : own.bytes;
    u32 made = allocate(word & species_mask, size, 0);
    if (made) move_units(address(place_of(made)), address(place_of(word)), size);
    return made;
  }

  u32 serial() { return ++home_.serial; }
  u32 is_new(u32 word) const { return word >= word_at(floor_); }

  // A loop collects only what it has made itself, so nothing that its callers hold ever moves.
  u32 mark() { return fence_ = top_; }
  u32 due() const { return top_ + (room() >> 1); }
  u32 is_past(u32 due) const { return top_ > due; }

  u32 collect(u32 mark, u32 count) {
    u32 held[most_roots + 1];
    each_index<most_roots>([&](int i) { held[i] = i < count ? roots[i] : 0; });
    flush();
    top_ = Collector<Species>::collect(bytes_, mark, top_, held, count), fence_ = mark;
    each_index<most_roots>([&](int i) { roots[i] = held[i]; });
    if (room() < home_.block.size / 8 && home_.block.size < home_.pool->most) make_room(0);
    return due();
  }

  // An entry that may change the state calls `open` or `clear`, and then `close`.
  u32 status() const { return home_.status; }
  u32 open() { return is_open_ = true, home_.status = Home::interrupted; }

  u32 clear() {
    is_open_ = true, top_ = floor_ = fence_ = first_place, home_.due = home_.serial = 0;
    return home_.status = Home::blank;
  }

  // Says whether all must be collected. `newest` is the greatest of the state's words.
  u32 is_due(u32 newest) {
    if (!has_escaped_ && !is_new(newest)) top_ = floor_;
    return top_ > home_.due && top_ > first_place;
  }

  u32 collect_all(u32 count) {
    collect(first_place, count);
    return home_.due = top_ + (room() >> 2);
  }

  u32 close(u32 status) {
    if (top_ > floor_) flush();
    if (home_.top != top_) home_.top = top_;
    return is_open_ = false, home_.status = Home::Status(status);
  }

  // The frames of recursive calls. Each starts with the place to go on from.
  u32 calls() const { return calls_; }

  bool push(u32 bytes, u32 way_back) {
    if (bytes > room() && !make_room(bytes)) return false;
    limit_ -= bytes, edge_ = smaller(edge_, limit_), ++calls_;
    save(0, way_back);
    return true;
  }

  u32 way_back() const { return *reinterpret_cast<u32*>(bytes_ + limit_); }
  void pop(u32 bytes) { limit_ += bytes, --calls_; }

  template <class Value>
  void save(u32 offset, const Value& value) {
    copy_bytes(__builtin_assume_aligned(bytes_ + limit_ + offset, 4), &value, sizeof value);
  }

  template <class Value>
  void restore(u32 offset, Value& value) const {
    copy_bytes(&value, __builtin_assume_aligned(bytes_ + limit_ + offset, 4), sizeof value);
  }

 private:
  static constexpr bool has_window = Near::size > 0;

  Home& home_;
  u8 *young_, *bytes_;  // The places from the floor up count from the first, which leads into the window.
  u32 limit_, top_;
  u32 floor_, fence_;  // the top when this call began, and when the latest loop did
  u32 edge_;           // up to which it makes objects with no more ado
  u32 calls_ = 0;
  bool is_open_ = false, has_escaped_ = false;

  static constexpr bool is_too_long(u32 count, u32 item_bytes) { return count > (1 << 22) / item_bytes; }

  u32 room() const { return limit_ > top_ ? limit_ - top_ : 0; }

  u8* address(u32 place) const { return (has_window && place >= floor_ ? young_ : bytes_) + place; }

  void flush() {
    if (!has_window || young_ == bytes_) return;
    empty_window(bytes_ + floor_, young_ + floor_, top_ - floor_), young_ = bytes_, edge_ = limit_;
  }

  bool make_room(u32 bytes) {
    u32 frames = home_.block.size - limit_;
    flush();
    if (!enlarge(home_, bytes, top_, frames)) return false;
    young_ = bytes_ = home_.block.bytes, edge_ = limit_ = home_.block.size - frames;
    return true;
  }

  u32 allocate(u32 species, u32 bytes, u32 second_word) {
    bytes = in_units(bytes);
    if (__builtin_expect(top_ + bytes > edge_, 0) && !make_room(larger(bytes, 1u))) return 0;
    u32 place = top_;
    Unit* units = reinterpret_cast<Unit*>((has_window ? young_ : bytes_) + place);
    top_ += bytes;
    if (bytes) units[0] = engine::bits_as<Unit>(u64(second_word) << 32 | species);
    ROLLED(4)
    for (u32 i = 1; i < bytes / sizeof(Unit); ++i) units[i] = {};
    return word_at(place) | species;
  }
};

}  // namespace vecsim::py
