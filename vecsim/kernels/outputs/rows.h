// One game's row of boards, masks or rewards, and how a thread writes it by itself.
#pragma once
#include "kernels/outputs/casts.h"
#include "kernels/outputs/planes.h"

// Only for an output array, never a thread's own memory. A GPU's cache drops it first, and so keeps the
// games.
template <class Item, class Value>
void write_out(Item* to, Value value) {
#ifdef __CUDACC__
  using Plain = Either<sizeof(Item) == 1, u8, Item>;
  __stcs(reinterpret_cast<Plain*>(to), Plain(Item(value)));
#else
  *to = value;
#endif
}

// The widest store that a row of this size allows. engine/memory/buffers.py checks where a caller's rows
// start.
constexpr int alignment_for(int size) { return smaller(16, size & -size); }

template <int size>
i8* aligned_for(i8* row) {
#ifdef __CUDACC__
  row = static_cast<i8*>(__builtin_assume_aligned(row, alignment_for(size)));
#endif
  return row;
}

template <int size>
void write_zeros(i8* row) {
#ifdef __CUDACC__  // its memset goes byte by byte
  struct alignas(alignment_for(size)) Unit {
    u8 bytes[alignment_for(size)];
  };
  UNROLL_BY(4)
  for (int i = 0; i < size / sizeof(Unit); ++i) reinterpret_cast<Unit*>(row)[i] = {};
#else
  __builtin_memset(row, 0, size);
#endif
}

// An Env's board is a copy of what it has returned. It needs no zeros, and gains nothing from registers.
constexpr bool copies_board = is_env && draws;

// A row has a part for each view. A small one is packed in registers, and a large one is written in place.
template <int bytes>
struct Parts {
  static constexpr int part_size = bytes, size = views * bytes;
  static constexpr bool is_small = size <= 1024 && views <= 8;
  using Packed = Cells<is_small ? size : 1>;

  // `part(view)` gives each.
  template <class Part>
  static Packed joined(Part part) {
    Packed row{};
    UNROLL
    for (int view = 0; view < views; ++view) {
      auto value = part(view);
      i8* place = reinterpret_cast<i8*>(row.words) + view * bytes;
      if constexpr (views == 1 && sizeof value % 4 == 0) {
        UNROLL  // as in `Striped`
        for (int w = 0; w < sizeof value / 4; ++w)
          copy_bytes(place + 4 * w, reinterpret_cast<i8*>(&value) + 4 * w, 4);
      } else {
        copy_bytes(place, &value, bytes);
      }
    }
    return row;
  }
};

struct OwnBoards : Parts<board_bytes> {
  template <class Now>
  static Packed packed(const Now& now) {
    return joined([&](int view) {
      Board board;
      if constexpr (draws) board = {};
      call_observe(now.rules, now.state, now.viewer(view), board);
      return board;
    });
  }

  // A part that is to be drawn on must be zeros.
  static void fill(i8* part, const GameState& now, int player) {
    if constexpr (draws) return call_observe(now.rules, now.state, player, *reinterpret_cast<Board*>(part));
    Board board;
    call_observe(now.rules, now.state, player, board);
    copy_bytes(aligned_for<part_size>(part), &board, part_size);
  }

  static void write(i8* part, const GameState& now, int player) {
    if constexpr (draws && !copies_board) write_zeros<part_size>(part);
    fill(part, now, player);
  }
};

struct CastBoards : Parts<BoardShape::size * sizeof(Shown)> {
  static constexpr bool is_small = Parts::is_small && size <= 64;  // others are cast on their way out

  static void write_board(i8* part, const Board& board) {
    auto values = reinterpret_cast<const BoardShape::Value*>(&board);
    each_index<BoardShape::size, 64>([&](int i) { reinterpret_cast<Shown*>(part)[i] = cast(values[i]); });
  }

  template <class Now>
  static Packed packed(const Now& now) {
    return joined([&](int view) {
      Tensor<Shown, BoardShape::size> shown;
      write(reinterpret_cast<i8*>(&shown), now, now.viewer(view));
      return shown;
    });
  }

  template <class Now>
  static void write(i8* part, const Now& now, int player) {
    // A board that is too large for a GPU thread's locals is drawn in the row, and widened from its end.
    if constexpr (board_bytes > 16384 && board_bytes <= part_size) {
      OwnBoards::write(part, now, player);
      for (int i = BoardShape::size - 1; i >= 0; --i) {
        BoardShape::Value value;
        copy_bytes(&value, aligned_for<sizeof value>(part + i * sizeof value), sizeof value);
        Shown shown = cast(value);
        copy_bytes(aligned_for<sizeof shown>(part + i * sizeof shown), &shown, sizeof shown);
      }
    } else {
      Board board;
      if constexpr (draws) board = {};
      call_observe(now.rules, now.state, player, board);
      write_board(part, board);
    }
  }
};

struct PlaneBoards : Parts<PlaneBits::size * sizeof(Shown)> {
  static constexpr bool is_small = false;

  template <class Now>
  static PlaneBits bits(const Now& now, int player) {
    return flattened(call_planes(now.rules, now.state, player));
  }

  static void write_bits(i8* part, const PlaneBits& bits) {
    constexpr u32 units = part_size / 16;
    auto write_unit = [&](u32 i, int bytes) {
      ShownUnit unit = as_values(bits.word(i * unit_values / 32) >> i * unit_values % 32);
      copy_bytes(aligned_for<part_size>(part + 16 * i), &unit, bytes);
    };
    each_index<units>([&](int i) { write_unit(i, 16); });
    write_unit(units, part_size % 16);
  }

  template <class Now>
  static void write(i8* part, const Now& now, int player) {
    write_bits(part, bits(now, player));
  }
};

// What the arrays show.
using Boards = Either<shows_planes, PlaneBoards, Either<needs_cast, CastBoards, OwnBoards>>;

struct Masks : Parts<Legal::size> {
  template <class Now>
  static Packed packed(const Now& now) {
    return joined([&](int view) {
      Cells<Legal::size> mask{};
      mask.set(now.legal_for(simultaneous ? now.viewer(view) : 0), 1);
      return mask;
    });
  }

  static void write(i8* part, const GameState& now, int player) { write(part, now.legal_for(player)); }

 private:
  template <class Set, int N>
  static void write(i8* part, const OwnLegal<Set, N>& legal) {
    write_zeros<part_size>(part);
    legal.each([&](u32 action) { part[action] = 1; });
  }

  static void write(i8* part, const LegalBits& legal) {
    part = aligned_for<part_size>(part);
    auto word = [&](int w) { return as_bytes(legal.words[w / 8] >> w % 8 * 4); };
    UNROLL_BY(8)
    for (int w = 0; w < part_size / 4; ++w) {
      u32 bytes = word(w);
      copy_bytes(part + 4 * w, &bytes, 4);
    }
    for (int i = part_size / 4 * 4; i < part_size; ++i) part[i] = legal.has(i);
  }
};

template <class Packed>
void write_packed(i8* array, u64 row, const Packed& cells) {
  copy_bytes(aligned_for<Packed::size>(array + row * Packed::size), cells.words, Packed::size);
}

template <class Kind>
void write_alone(i8* array, u64 row, const GameState& now) {
  if constexpr (Kind::is_small && !(copies_board && Kind::size > 64)) {
    write_packed(array, row, Kind::packed(now));
  } else {
    UNROLL_BY(1)
    for (int view = 0; view < views; ++view)
      Kind::write(array + row * Kind::size + view * Kind::part_size, now, now.viewer(view));
  }
}

inline Score shown_reward(const GameState& now, const Reward& rewards, int i) {
  return OPPONENT ? now.own(rewards) : value_at(rewards, i);
}

template <class Item>
void write_rewards(Item* array, u64 row, const GameState& now, const Reward& rewards) {
  each_index<shown_rewards>(
      [&](int i) { write_out(array + row * shown_rewards + i, shown_reward(now, rewards, i)); });
}
