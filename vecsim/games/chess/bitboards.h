// Sets of squares, and how pieces reach across them. Whole sets move at once, so no table is needed.
#pragma once
#include "games/kit/bits.h"

namespace chess {

// The board is always seen from the mover's side, and Black's ranks are mirrored, but not the files:
//    0  1 ...  7    the far rank
//   56 57 ... 63    the home rank, from the a-file to the h-file
using Square = u32;
using Bitboard = u64;

constexpr Bitboard only(Square square) { return 1ull << square; }
constexpr Square square_at(u32 file, u32 rank) { return 8 * (7 - rank) + file; }  // both count from 0
constexpr u32 file_of(Square square) { return square % 8; }
constexpr u32 rank_of(Square square) { return 7 - square / 8; }

constexpr Bitboard on_rank(int rank) { return 0xffull << square_at(0, rank); }
constexpr Bitboard a_file = 0x0101010101010101, light_squares = 0xaa55aa55aa55aa55;
constexpr Square a1 = 56, c1 = 58, e1 = 60, g1 = 62, h1 = 63;

constexpr Bitboard only_if(bool condition, Bitboard set) { return set & -Bitboard(condition); }
constexpr bool has_several(Bitboard set) { return set & (set - 1); }
inline Bits<64> as_bits(Bitboard set) { return {u32(set), u32(set >> 32)}; }
inline u32 count_of(Bitboard set) { return as_bits(set).count(); }
inline Square first_of(Bitboard set) { return u32(set) ? lowest_bit(set) : 32 + lowest_bit(set >> 32); }

// Gives the set as the other player sees it.
inline Bitboard flipped(Bitboard set) { return u64(reversed_bytes(set)) << 32 | reversed_bytes(set >> 32); }

struct Step {
  int files, ranks;  // towards the h-file, and towards the far side

  constexpr int stride() const { return files - 8 * ranks; }
};

// Four lines pass through a square: its file, its rank, a diagonal like a1-h8, and one like a8-h1.
// Ray 2 * line + 1 runs along a line as written here, and ray 2 * line runs back.
enum Ray { down, up, left, right, down_left, up_right, up_left, down_right };

constexpr int line_of(int ray) { return ray / 2; }
constexpr int opposite(int ray) { return ray ^ 1; }
constexpr bool is_straight(int ray) { return ray <= right; }

constexpr Step along(int ray) {
  int sign = ray % 2 ? 1 : -1, line = line_of(ray);
  return {line == 0 ? 0 : sign, line == 1 ? 0 : line == 3 ? -sign : sign};
}

// A knight's eight leaps are in the order of the actions.
constexpr Step leap(int number) {
  bool is_tall = number & 2;
  return {(number & 4 ? 1 : -1) * (is_tall ? 1 : 2), (number & 1 ? 1 : -1) * (is_tall ? 2 : 1)};
}

constexpr Bitboard shifted(Bitboard set, int stride) { return stride > 0 ? set << stride : set >> -stride; }

// Gives where a step can end without having wrapped around the side of the board.
constexpr Bitboard arrivals(Step step) { return a_file * u8(shifted(0xff, step.files)); }

constexpr Bitboard moved(Bitboard set, Step step) { return shifted(set, step.stride()) & arrivals(step); }

// Gives what sliders reach along a ray, up to and including the first piece in their way. This is Kogge and
// Stone's fill, which goes one, two and four squares at a time.
constexpr Bitboard slid(Bitboard sliders, Bitboard empty, int ray) {
  Step step = along(ray);
  empty &= arrivals(step);
  UNROLL
  for (int squares = 1; squares <= 4; squares *= 2) {
    sliders |= empty & shifted(sliders, squares * step.stride());
    empty &= shifted(empty, squares * step.stride());
  }
  return moved(sliders, step);
}

constexpr Bitboard sideways(Bitboard set, int files) {
  return moved(set, {files, 0}) | moved(set, {-files, 0});
}

constexpr Bitboard lengthways(Bitboard set, int ranks) { return set << 8 * ranks | set >> 8 * ranks; }

constexpr Bitboard pawn_attacks(Bitboard pawns, Ray ahead) { return moved(sideways(pawns, 1), along(ahead)); }

constexpr Bitboard knight_attacks(Bitboard knights) {
  return lengthways(sideways(knights, 1), 2) | lengthways(sideways(knights, 2), 1);
}

constexpr Bitboard king_attacks(Bitboard king) {
  return sideways(king, 1) | lengthways(king | sideways(king, 1), 1);
}

}  // namespace chess
