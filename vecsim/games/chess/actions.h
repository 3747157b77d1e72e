// AlphaZero's numbers for moves, in the order that Pgx gives them.
//
// An action is 73 * (8 * file + rank) + plane, for the square that the piece leaves. The planes are:
//    0 to  8   promotions to a rook, a bishop and a knight: each straight on, towards h and towards a
//    9 to 64   for each of the four lines, the distances -7 to -1 and 1 to 7
//   65 to 72   a knight's leaps
// A promotion to a queen is the pawn's plain move, and castling is the king's.
#pragma once
#include "games/chess/bitboards.h"

namespace chess {

constexpr int planes_of_square = 73, action_count = 64 * planes_of_square;
constexpr u32 first_slide = 9, first_leap = 65;

enum Piece { no_piece, pawn, knight, bishop, rook, queen, king };

// A way to move, which with the square that is reached tells a move from all others: one of the eight rays,
// one of the eight leaps, or a promotion to a rook, a bishop or a knight.
constexpr int by_leap = 8, by_underpromotion = 16, way_count = 19;

constexpr int promotion_ray(u32 turn) { return turn == 0 ? up : turn == 1 ? up_right : up_left; }

constexpr u32 action_of(Square from, u32 plane) {
  return planes_of_square * (8 * file_of(from) + rank_of(from)) + plane;
}

constexpr u32 slide_plane(int ray, u32 distance) {
  return first_slide + 14 * line_of(ray) + (ray % 2 ? 6 + distance : 7 - distance);
}

// A Move is what an action says. Unless it is legal, `to` may be any number.
struct Move {
  Square from, to;
  int way;

  explicit Move(u32 action) {
    u32 place = action / planes_of_square, plane = action % planes_of_square;
    from = square_at(place / 8, place % 8);
    if (plane < first_slide) {
      way = by_underpromotion + plane / 3, to = from + along(promotion_ray(plane % 3)).stride();
    } else if (plane < first_leap) {
      int line = (plane - first_slide) / 14, place_on_line = (plane - first_slide) % 14;
      bool is_forwards = place_on_line >= 7;
      way = 2 * line + is_forwards;
      to = from + along(way).stride() * (is_forwards ? place_on_line - 6 : 7 - place_on_line);
    } else {
      way = by_leap + plane - first_leap, to = from + leap(plane - first_leap).stride();
    }
  }

  // This is what a pawn becomes if the move takes it to the far rank.
  Piece promotion() const {
    return way < by_underpromotion ? queen : Piece(rook - (way - by_underpromotion));
  }
};

}  // namespace chess
