// Where the arenas of a game in Python lie. engine/memory/arenas.py mirrors the structs.
#pragma once
#include "kernels/rules/atomics.h"

namespace vecsim::py {

// An arena is moved and cleared in these. As bytes, they may alias any field.
struct alignas(8) Unit {
  u8 bytes[8];
};

inline void move_units(u8* to, const u8* from, u32 bytes) {
  UNROLL_BY(4)
  for (u32 at = 0; at < bytes; at += sizeof(Unit))
    *reinterpret_cast<Unit*>(to + at) = *reinterpret_cast<const Unit*>(from + at);
}

struct Block {
  u8* bytes;
  u32 size;
};

// The memory that arenas grow into. A block is never given back, so the host only ever adds more.
struct Pool {
  u64 next, end;    // addresses
  u32 least, most;  // bytes of one block
  u32* is_used;     // in the host's memory

  // Without `bytes`, the pool is empty or the size is beyond the limit.
  Block take(u32 needed) {
    u32 size = smaller((larger(needed, least) + 127) & ~127u, most);
    if (size < needed) return {};
    u64 first = engine::atomic_add(&next, size);
    engine::set_word(is_used, 1);
    return first + size <= end ? Block{reinterpret_cast<u8*>(first), size} : Block{};
  }
};

// What a game's Memory holds of its arena. A copy for looking ahead borrows one of the game's spare blocks.
struct alignas(16) Home {
  enum Status : u32 { blank, interrupted, sound };
  static constexpr u32 spare_count = 3, nook_bytes = 2048;

  Block block = {};
  u32 top = 0, due = 0;  // where the objects end, and where they are next collected
  u32 serial = 0;        // of the latest object to be hashed
  Status status = blank;
  Pool* pool = nullptr;
  Home* lender = nullptr;
  u32 borrowed = 0;  // the lender's spare
  u32 lent = 0;      // a bit for each spare
  Block spares[spare_count] = {};
  // A copy may have a block on the stack, which it prefers while the objects fit. On a GPU that is
  // interleaved with the neighbours' stacks, so a warp reaches the same field in all of them at once.
  u8* nook = nullptr;

  bool is_in_nook() const { return nook && block.bytes == nook; }

  Home() = default;
  Home(const Home& other) { *this = other; }
  ~Home() {
    if (lender) lender->lent &= ~(1u << borrowed);
  }

  Home& operator=(const Home& other) {
    if (this == &other) return *this;
    Home& game = other.game();
    u32 spare = lender ? borrowed : lowest_bit(~game.lent);
    if (spare >= spare_count) return status = blank, *this;
    game.lent |= 1u << spare;
    borrow(other, spare);
    return *this;
  }

  void borrow(const Home& other, u32 spare) {
    lender = &other.game(), borrowed = spare, pool = other.pool, block = lender->spares[spare];
    if (!nook || other.top > nook_bytes / 2) return become(other);
    block = {nook, nook_bytes}, top = other.top, serial = other.serial, status = other.status;
    due = top + (nook_bytes - top) / 4;
    move_units(nook, other.block.bytes, smaller(top, other.block.size));
  }

  void become(const Home& other) {
    bool fits = block.size >= other.block.size || move_to(other.block.size, 0, 0);
    top = fits ? other.top : 0, due = other.due, serial = other.serial, status = fits ? other.status : blank;
    move_units(block.bytes, other.block.bytes, smaller(top, other.block.size));
  }

  // Takes a new block, with that many bytes from the start and from the end of the old one.
  bool move_to(u32 size, u32 first_bytes, u32 last_bytes) {
    bool has_spare = is_in_nook() && lender->spares[borrowed].size >= size;
    Block fresh = has_spare ? lender->spares[borrowed] : pool->take(size);
    if (!fresh.bytes) return false;
    move_units(fresh.bytes, block.bytes, smaller(first_bytes, block.size));
    move_units(fresh.bytes + fresh.size - last_bytes, block.bytes + block.size - last_bytes, last_bytes);
    block = fresh;
    if (lender) lender->spares[borrowed] = fresh;
    return true;
  }

 private:
  Home& game() const { return lender ? *lender : const_cast<Home&>(*this); }
};

}  // namespace vecsim::py
