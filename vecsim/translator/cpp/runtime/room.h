// The room that a game's objects have during one call of its rules. They are made upwards from the start of a
// block, and the frames of recursive calls lie downwards from its end. All that is seldom done is here, out
// of line, and arena.h has the rest.
#pragma once
#include "translator/cpp/runtime/collector.h"

namespace vecsim::py {

// Most of what a step makes dies with it. On a GPU that first goes into the thread's own memory, which is
// interleaved with its neighbours'. This window stands for the start of the free part of the block.
#ifndef VECSIM_WINDOW_BYTES
#ifdef __CUDACC__
#define VECSIM_WINDOW_BYTES 2048
#else
#define VECSIM_WINDOW_BYTES 0
#endif
#endif

constexpr u32 window_bytes = VECSIM_WINDOW_BYTES, most_links = 8, most_effort = 1 << 30;

template <class Species>
struct Room {
  Home& home;
  u8 *young, *bytes;  // The places from the floor up count from the first, which may lead into the window.
  u32 limit, top;
  u32 floor, fence;  // the top when this call began, and when the latest loop did
  u32 edge;          // up to which objects are made with no more ado
  u32 effort = 0, link_count = 0;
  u32 links[most_links + 1];  // the first fields of older objects that this call has led to new ones

  Room(Home& home, Unit* window, u32 size)
      : home(home),
        young(size ? reinterpret_cast<u8*>(reinterpret_cast<u64>(window) - home.top) : home.block.bytes),
        bytes(home.block.bytes),
        limit(home.block.size),
        top(home.top),
        floor(top),
        fence(top),
        edge(size ? smaller(limit, top + size) : limit) {}

  u32 left() const { return limit > top ? limit - top : 0; }
  u32 due() const { return top + (left() >> 1); }
  u8* address(u32 place) const { return (place >= floor ? young : bytes) + place; }

  // The rules' loops count their rounds, but not the bytes that are cleared or moved for them. An endless one
  // gets no more room after a gigabyte of those.
  bool affords(u32 bytes) { return (effort = smaller(effort + bytes, most_effort)) < most_effort; }

  // Empties the window, for the rest of the call.
  NOINLINE void flush() {
    if (young == bytes) return;
    move_units(bytes + floor, young + floor, top - floor), young = bytes, edge = limit;
  }

  // Says whether the block has, or now gets, that much room between the objects and the frames. With 0 it
  // asks for a larger block in any case.
  NOINLINE bool enlarge(u32 wanted) {
    flush();
    u32 size = home.block.size, frames = size - limit, needed = top + wanted + frames;
    if (!wanted || needed > size) {
      u32 ample = smaller(larger(needed + needed / 8, size + size / 4), home.pool->most);
      if (!home.move_to(larger(needed, ample), top, frames)) return false;
    }
    young = bytes = home.block.bytes, edge = limit = home.block.size - frames;
    return true;
  }

  // Gives an object that has the items of this one, which may be 0, and room for `count`. The newest object
  // grows where it is.
  NOINLINE u32 grow(u32 word, u32 count, u32 species, u32 item_bytes) {
    u32 place = place_of(word), held = word ? *reinterpret_cast<u32*>(address(place) + length_at) : 0;
    u32 size = word ? in_units(items_at + held * item_bytes) : 0;
    bool stays = word && place >= fence && place + size == top;
    count = larger(count, held + (stays ? held / 4 : held / 2) + 4);
    u32 made = stays ? place : top, end = made + in_units(items_at + count * item_bytes);
    if (!affords(end - top) || (end > edge && !enlarge(end - top))) return 0;
    if (!stays) move_units(young + made, address(place), size);
    clear_units(young + made + size, end - made - size);
    *reinterpret_cast<Unit*>(young + made) = head_of(species, count);
    return top = end, word_at(made) | species;
  }

  NOINLINE u32 clone(u32 word) {
    u32 place = place_of(word);
    if (!place) return word;
    u32 size = Collector<Species>{address(place) - place}.size_of(place);
    if (!affords(size) || (top + size > edge && !enlarge(size))) return 0;
    move_units(young + top, address(place), size), top += size;
    return word_at(top - size) | (word & species_mask);
  }

  NOINLINE void collect(u32 mark, u32* roots, u32 count) {
    flush();
    if (!affords(top)) return;
    top = Collector<Species>::collect(bytes, mark, top, roots, count), fence = mark;
    if (left() < home.block.size / 8 && home.block.size < home.pool->most) enlarge(0);
  }

  // Little of what a step makes lives on, so it first tries with that alone. `copies` has room for the roots
  // and the links.
  NOINLINE void collect_all(u32* roots, u32* copies, u32 count, bool is_step) {
    bool may_do = is_step && link_count < most_links && floor <= home.due;
    if (may_do && evacuate(floor, roots, copies, count, link_count) && top <= home.due) return;
    flush();
    if (!evacuate(first_place, roots, copies, count, 0)) collect(first_place, roots, count);
    home.due = top + (left() >> 2);
  }

 private:
  // Reclaims the objects from `mark` on, in a time that depends only on those that live. It copies them to
  // the free part of the block, and so fails, with no harm done, if that is too small.
  NOINLINE bool evacuate(u32 mark, u32* roots, u32* copies, u32 count, u32 linked) {
    u32 shift = young == bytes ? top - mark : 0, end = mark;
    const Collector<Species> old{bytes}, from{young, mark, top}, to{bytes + shift};
    bool fits = true;
    auto follow = [&](u32& word) {
      u32 place = place_of(word);
      if (place < mark) return;
      if (from.word(place) <= species_mask) {
        u32 size = from.size_of(place);
        if (!(fits &= shift + end + size <= limit)) return;
        move_units(to.bytes + end, from.bytes + place, size);
        from.word(place) |= word_at(end), end += size;
      }
      word = from.word(place);
    };
    ROLLED(1)
    for (u32 i = 0; i < count + linked; ++i)
      follow(copies[i] = i < count ? roots[i] : old.word(links[i - count]));
    ROLLED(1)
    for (u32 place = mark; fits && place < end; place += to.size_of(place)) to.each_handle(place, follow);
    if (!fits) return from.unmark(), false;
    ROLLED(1)
    for (u32 i = 0; i < count + linked; ++i) (i < count ? roots[i] : old.word(links[i - count])) = copies[i];
    if (shift) move_units(bytes + mark, to.bytes + mark, end - mark);
    return top = end, young = bytes, edge = limit, true;
  }
};

}  // namespace vecsim::py
