// Where the men stand, with the rights that come with that, and what a move does to them.
#pragma once
#include "games/chess/actions.h"
#include "games/kit/random.h"

namespace chess {

struct Men {
  Bitboard mine, theirs;
  Bitboard pawns, knights, diagonals, straights;  // a queen is in both of the last, and a king in none
  Bitboard castlers;                              // the rooks that may yet castle
  Bitboard en_passant;  // the pawns that may legally take so, and the square that they would reach

  Bitboard empty() const { return ~(mine | theirs); }
  Bitboard kings() const { return (mine | theirs) & ~(pawns | knights | diagonals | straights); }
  Bitboard sliders(int ray) const { return is_straight(ray) ? straights : diagonals; }

  // Both players' men count.
  Bitboard all(int piece) const {
    return piece == pawn     ? pawns
           : piece == knight ? knights
           : piece == bishop ? diagonals & ~straights
           : piece == rook   ? straights & ~diagonals
           : piece == queen  ? diagonals & straights
                             : kings();
  }

  // The square must be empty. The caller says whose it is.
  void put(Piece piece, Bitboard square) {
    pawns |= only_if(piece == pawn, square), knights |= only_if(piece == knight, square);
    diagonals |= only_if(piece == bishop || piece == queen, square);
    straights |= only_if(piece == rook || piece == queen, square);
  }

  void turn_round() {
    *this = {flipped(theirs),    flipped(mine),      flipped(pawns),    flipped(knights),
             flipped(diagonals), flipped(straights), flipped(castlers), flipped(en_passant)};
  }

  // Gives their men that attack my king.
  Bitboard checkers() const {
    Bitboard my_king = mine & kings();
    Bitboard found = (pawn_attacks(my_king, up) & pawns) | (knight_attacks(my_king) & knights) |
                     (king_attacks(my_king) & kings());
    UNROLL
    for (int ray = 0; ray < 8; ++ray) found |= slid(my_king, empty(), ray) & sliders(ray);
    return found & theirs;
  }

  // Plays a legal move, and hands the board to the other player.
  void play(const Move& move) {
    Bitboard from = only(move.from), to = only(move.to);
    bool by_pawn = pawns & from, by_king = kings() & from;
    remove(to | only_if(by_pawn, moved(to & en_passant, along(down))));
    carry(from, to);
    if (by_pawn && to & on_rank(7)) pawns ^= to, put(move.promotion(), to);
    if (by_king && move.from == e1 && (move.to == g1 || move.to == c1))
      carry(only(move.to == g1 ? h1 : a1), only((e1 + move.to) / 2));
    castlers &= ~(from | to | only_if(by_king, on_rank(0)));
    en_passant = 0;
    turn_round();
    if (by_pawn && move.from - move.to == 16) offer_en_passant(flipped(moved(to, along(down))));
  }

  // Their pawn has just passed that square. Taking it clears two squares at once, which the search for pins
  // would miss, so each capture is tried out.
  void offer_en_passant(Bitboard passed) {
    for (Bitboard takers = pawn_attacks(passed, down) & pawns & mine; takers; takers &= takers - 1) {
      Bitboard taker = takers & -takers;
      Men after = *this;
      after.remove(moved(passed, along(down))), after.carry(taker, passed);
      en_passant |= only_if(!after.checkers(), taker | passed);
    }
  }

  // Bare kings cannot mate, nor can one knight, or bishops that all stand on one colour.
  bool cannot_mate() const {
    bool on_one_colour = !(diagonals & light_squares) || !(diagonals & ~light_squares);
    return !(pawns | straights) && (knights ? !has_several(knights | diagonals) : on_one_colour);
  }

  // It need only tell apart positions with the same pawns, as a pawn never moves back.
  u64 hash() const {
    const Bitboard sets[] = {mine, theirs, knights, diagonals, straights, castlers | en_passant};
    u64 result = 0;
    UNROLL
    for (Bitboard set : sets) result = scrambled(result + set);
    return result;
  }

 private:
  void remove(Bitboard squares) {
    theirs &= ~squares, pawns &= ~squares, knights &= ~squares, diagonals &= ~squares, straights &= ~squares;
  }

  // Moves one of my men to an empty square.
  void carry(Bitboard from, Bitboard to) {
    auto follow = [&](Bitboard& set) { set ^= only_if(set & from, from | to); };
    follow(mine), follow(pawns), follow(knights), follow(diagonals), follow(straights);
  }
};

}  // namespace chess
