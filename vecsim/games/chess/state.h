// A position with the counts that its draws depend on, and which positions can stand on a board.
#pragma once
#include "games/chess/moves.h"
#include "games/kit/position.h"

namespace chess {

constexpr int quiet_limit = 100;

// The hashes of the positions since the last capture or pawn's move, by their clock. Only those with the same
// player to move can match, so they lie together.
struct Earlier {
  u64 hashes[2][quiet_limit / 2];

  void record(u32 clock, u64 hash) { hashes[clock % 2][clock / 2] = hash; }

  u32 times_seen(u32 clock, u64 hash) const {
    u32 times = 0;
    for (u32 i = 0; i < clock / 2; ++i) times += hashes[clock % 2][i] == hash;
    return times;
  }
};

struct State : Men {
  u64 own_hash;
  u32 ply;      // counted from White's first move, which is 0
  u16 clock;    // the half-moves since a capture or a pawn's move
  u16 repeats;  // how often the position has stood before

  bool is_black() const { return ply % 2; }
  bool is_drawn() const { return clock >= quiet_limit || repeats >= 2 || cannot_mate(); }

  void advance(const Move& move, Earlier& earlier) {
    bool is_quiet = !(pawns & only(move.from)) && !(theirs & only(move.to));
    if (is_quiet) earlier.record(clock, own_hash);
    play(move);
    own_hash = hash(), ++ply, clock = is_quiet ? clock + 1 : 0;
    repeats = earlier.times_seen(clock, own_hash);
  }
};

// It looks at the mover's side alone.
inline vecsim::Reason flaw_of_side(const Men& men) {
  auto count = [&](int piece) { return i32(count_of(men.mine & men.all(piece))); };
  auto promoted = [&](int piece, int usual) { return larger(count(piece) - usual, 0); };
  Bitboard castlers = men.castlers & on_rank(0);
  if (count(king) != 1) return "each side must have one king";
  if (count(pawn) > 8) return "a side has more than eight pawns";
  if (count(pawn) + promoted(knight, 2) + promoted(bishop, 2) + promoted(rook, 2) + promoted(queen, 1) > 8)
    return "a side has more pieces than its missing pawns could have become";
  if (men.pawns & on_rank(0)) return "a pawn stands on the first or the last rank";
  if (castlers && (castlers & ~(men.mine & men.all(rook)) || !(men.mine & men.kings() & only(e1))))
    return "a right to castle needs the king and that rook on their first squares";
  return nullptr;
}

// It does not search for moves that lead there.
inline vecsim::Reason flaw_of(const Men& men) {
  Men other = men;
  other.turn_round();
  if (vecsim::Reason flaw = flaw_of_side(men)) return flaw;
  if (vecsim::Reason flaw = flaw_of_side(other)) return flaw;
  if (other.checkers()) return "the side that is not to move is in check";
  Bitboard checkers = men.checkers();
  if (count_of(checkers) > 2 || has_several(checkers & (men.pawns | men.knights)))
    return "no move could have given all those checks";
  return nullptr;
}

}  // namespace chess
