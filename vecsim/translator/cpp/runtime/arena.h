// A game's objects, as its rules see them during one call. An Arena is meant for registers: it has copies of
// what is most used of a Room, and nothing that is out of line ever gets its address.
#pragma once
#include "translator/cpp/runtime/room.h"

namespace vecsim::py {

// What a call keeps in memory.
template <class Species, int most_roots, bool has_window>
struct Window {
  static constexpr u32 size = has_window ? window_bytes : 0;

  Room<Species> room;
  u32 roots[most_roots + 1], copies[most_roots + most_links];
  Unit units[size / sizeof(Unit) + 1];

  explicit Window(Home& home) : room(home, units, home.is_in_nook() ? 0 : size) {}
};

// A GPU brings a warp together again only after a statement that all its lanes leave at one place. So a fault
// leaves each long statement at its end, and this keeps the compiler from joining those jumps.
inline bool has_failed(u32 fault) {
#ifdef __CUDACC__
  asm volatile("mov.b32 %0, %0;" : "+r"(fault));
#endif
  return __builtin_expect(fault != 0, 0);
}

// Only a step that makes objects has a window. What a `reset` makes, or a list grows by, is meant to last.
template <class Species, int most_roots, bool is_step, bool makes>
class Arena {
 public:
  using Window = py::Window<Species, most_roots, is_step && makes>;

  u32* const roots;

  explicit Arena(Window& window) : roots(window.roots), window_(window), room_(window.room) { load(); }

  // A fault has ended the call. Older objects may lead to what it made, so that stays.
  ~Arena() {
    if (is_open_) close(Home::interrupted);
  }

  template <class Value>
  Value& at(u32 word, u32 offset) const {
    u8* bytes = has_window && is_new(word) ? young_ : bytes_;
    return *reinterpret_cast<Value*>(bytes + place_of(word) + offset);
  }

  // Each word that is stored in an object passes through this.
  u32 held(u32 word) { return newest_ = larger(newest_, word), word; }

  // This stores one in an object that may outlast the call.
  void link(u32& field, u32 owner, u32 word) {
    field = held(word);
    if (is_new(owner) || !is_new(word)) return;
    u32& count = room_.link_count;
    room_.links[count] = reinterpret_cast<u8*>(&field) - bytes_, count += count < most_links;
  }

  // These four give 0 if there is no room. What they make is zeros, or a copy.
  template <u32 species, u32 bytes>
  u32 make() {
    return allocate(species, bytes, 0);
  }

  template <u32 species, u32 item_bytes>
  u32 make(u32 count) {
    if (count > 1024 / item_bytes && (is_too_long(count, item_bytes) || !room_.affords(count * item_bytes)))
      return 0;
    return allocate(species, items_at + count * item_bytes, count);
  }

  template <u32 species, u32 item_bytes>
  u32 grow(u32 word, u32 count) {
    if (is_too_long(count, item_bytes)) return 0;
    held(word_at(top_));  // It may grow where it is.
    return loaded(stored().grow(word, count, species, item_bytes));
  }

  u32 clone(u32 word) { return loaded(stored().clone(word)); }

  u32 serial() { return ++room_.home.serial; }
  u32 is_new(u32 word) const { return word >= first_new_; }

  // A round of a loop gives back all that it has made, if neither an object nor a root leads to any of that.
  u32 top() const { return top_; }
  u32 release(u32 start, u32 newest_root) {
    return top_ = larger(newest_, newest_root) < word_at(start) ? start : top_;
  }

  // Otherwise a loop collects only what it has made itself, so nothing that its callers hold ever moves.
  u32 mark() { return room_.fence = top_; }
  u32 due() { return stored().due(); }
  u32 is_past(u32 due) const { return top_ > due; }
  u32 collect(u32 mark, u32 count) { return stored().collect(mark, roots, count), loaded(room_.due()); }

  // An entry that may change the state calls `open` or `clear`, and then `close`.
  u32 status() const { return room_.home.status; }
  u32 open() { return is_open_ = true, room_.home.status = Home::interrupted; }

  u32 clear() {
    is_open_ = true, room_.top = room_.floor = room_.fence = first_place,
    room_.home.due = room_.home.serial = 0;
    return loaded(room_.home.status = Home::blank);
  }

  // Says whether all must be collected.
  u32 is_due(u32 newest_root) {
    if (!room_.link_count && !is_new(newest_root)) top_ = place_of(first_new_);
    return top_ > room_.home.due && top_ > first_place;
  }

  u32 collect_all(u32 count) {
    return stored().collect_all(roots, window_.copies, count, is_step), loaded(0);
  }

  u32 close(u32 status) {
    if (has_window && word_at(top_) > first_new_) stored().flush();
    if (room_.home.top != top_) room_.home.top = top_;
    return is_open_ = false, room_.home.status = Home::Status(status);
  }

  // The frames of recursive calls. Each starts with the place to go on from.
  u32 calls() const { return calls_; }

  bool push(u32 bytes, u32 way_back) {
    if (top_ + bytes > room_.limit && !loaded(stored().enlarge(bytes))) return false;
    room_.limit -= bytes, room_.edge = edge_ = smaller(edge_, room_.limit), ++calls_;
    save(0, way_back);
    return true;
  }

  u32 way_back() const { return *reinterpret_cast<u32*>(bytes_ + room_.limit); }
  void pop(u32 bytes) { room_.limit += bytes, --calls_; }

  template <class Value>
  void save(u32 offset, const Value& value) {
    copy_bytes(__builtin_assume_aligned(bytes_ + room_.limit + offset, 4), &value, sizeof value);
  }

  template <class Value>
  void restore(u32 offset, Value& value) const {
    copy_bytes(&value, __builtin_assume_aligned(bytes_ + room_.limit + offset, 4), sizeof value);
  }

 private:
  static constexpr bool has_window = Window::size > 0;

  Window& window_;
  Room<Species>& room_;
  u8 *young_, *bytes_;
  u32 top_, edge_, first_new_;
  u32 newest_ = 0, calls_ = 0;
  bool is_open_ = false;

  static constexpr bool is_too_long(u32 count, u32 item_bytes) { return count > (1 << 22) / item_bytes; }

  Room<Species>& stored() { return room_.top = top_, room_; }
  u32 loaded(u32 result) { return load(), result; }

  void load() {
    young_ = room_.young, bytes_ = room_.bytes, top_ = room_.top, edge_ = room_.edge;
    first_new_ = word_at(room_.floor);
  }

  u32 allocate(u32 species, u32 bytes, u32 second_word) {
    bytes = in_units(bytes);
    if (__builtin_expect(top_ + bytes > edge_, 0) && !loaded(stored().enlarge(bytes))) return 0;
    u8* start = (has_window ? young_ : bytes_) + top_;
    *reinterpret_cast<Unit*>(start) = head_of(species, second_word);
    clear_units(start + sizeof(Unit), bytes - sizeof(Unit));
    return top_ += bytes, word_at(top_ - bytes) | species;
  }
};

}  // namespace vecsim::py
