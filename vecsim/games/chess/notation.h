// Positions as FEN, and moves as UCI text. Both speak from White's side, whoever is to move.
#pragma once
#include "games/chess/state.h"

namespace chess {

using Fen = vecsim::Text<511>;  // with room for stray spaces and the operations of EPD
using Uci = vecsim::Text<5>;

constexpr char letter_of(int piece, bool is_white) { return " pnbrqk"[piece] - 32 * is_white; }

// Gives the rooks' corners, for the rights K, Q, k and q.
constexpr Bitboard corner_of(int right) { return only(square_at(right % 2 ? 0 : 7, right < 2 ? 0 : 7)); }
constexpr char letter_of_right(int right) { return letter_of(right % 2 ? queen : king, right < 2); }

struct Pen {
  char* at;

  void put(char letter) { *at++ = letter; }
  void put_square(Square square) { put('a' + file_of(square)), put('1' + rank_of(square)); }

  void put_number(u32 number) {
    u32 unit = 1;
    while (number / unit >= 10) unit *= 10;
    for (; unit; unit /= 10) put('0' + number / unit % 10);
  }
};

inline Uci uci_of(const State& state, const Move& move) {
  Uci text{};
  Pen pen{text.bytes};
  Square mirror = state.is_black() ? 56 : 0;
  pen.put_square(move.from ^ mirror), pen.put_square(move.to ^ mirror);
  if (state.pawns & only(move.from) && rank_of(move.to) == 7) pen.put(letter_of(move.promotion(), false));
  return text;
}

inline Fen fen_of(const State& state) {
  Men men = state;
  if (state.is_black()) men.turn_round();
  Fen text{};
  Pen pen{text.bytes};
  for (Square square = 0, gap = 0; square < 64; ++square) {
    bool is_empty = men.empty() & only(square), ends_rank = file_of(square) == 7;
    gap += is_empty;
    if (gap && (!is_empty || ends_rank)) pen.put_number(gap), gap = 0;
    for (int piece = pawn; piece <= king; ++piece)
      if (men.all(piece) & only(square)) pen.put(letter_of(piece, men.mine & only(square)));
    if (ends_rank) pen.put(square == h1 ? ' ' : '/');
  }
  pen.put(state.is_black() ? 'b' : 'w'), pen.put(' ');
  for (int right = 0; right < 4; ++right)
    if (men.castlers & corner_of(right)) pen.put(letter_of_right(right));
  if (!men.castlers) pen.put('-');
  pen.put(' ');
  men.en_passant ? pen.put_square(first_of(men.en_passant & men.empty())) : pen.put('-');
  pen.put(' '), pen.put_number(state.clock), pen.put(' '), pen.put_number(state.ply / 2 + 1);
  return text;
}

// Fields may be left off the end. Those that are missing are as in "w - - 0 1". EPD's operations may follow.
class FenReader {
 public:
  explicit FenReader(const Fen& text) : at_(text.bytes) {}

  // Fills a State of zeros.
  vecsim::Reason read(State& state) {
    if (!has_field()) return "the FEN is empty";
    if (!read_men(state)) return "a FEN begins with eight ranks of eight squares, in 1 to 8 and PNBRQKpnbrqk";
    if (has_field() && !(((state.ply = take('b')) || take('w')) && ends_field()))
      return "the side to move must be w or b";
    if (has_field() && !read_rights(state)) return "the rights to castle must be some of KQkq, or -";
    Bitboard passed = 0;
    if (has_field() && !read_square(passed)) return "the en passant field must be a square, or -";
    u32 clock = 0, number = 1;
    if ((has_counter() && !read_number(clock)) || (has_counter() && !read_number(number))) return bad_counter;
    if (vecsim::Reason flaw = read_operations(clock, number)) return flaw;

    state.clock = smaller<u32>(clock, quiet_limit), state.ply += 2 * (larger(number, 1u) - 1);
    if (state.is_black()) state.turn_round(), passed = flipped(passed);
    if (vecsim::Reason flaw = flaw_of(state)) return flaw;
    if (passed && !was_just_passed(passed, state))
      return "no pawn can just have passed the en passant square";
    state.offer_en_passant(passed);
    state.own_hash = state.hash();
    return nullptr;
  }

 private:
  static constexpr vecsim::Reason bad_counter =
      "the two counters must be whole numbers of at most nine digits";

  static bool was_just_passed(Bitboard square, const Men& men) {
    return square & on_rank(5) & men.empty() && moved(square, along(up)) & men.empty() &&
           moved(square, along(down)) & men.theirs & men.pawns;
  }

  bool take(char letter) { return *at_ == letter && ++at_; }

  // It counts bytes. Text from a web page may have no-break spaces, and that from a file a byte-order mark.
  int blank_length() const {
    if (at_[0] == '\xc2' && at_[1] == '\xa0') return 2;
    if (at_[0] == '\xef' && at_[1] == '\xbb' && at_[2] == '\xbf') return 3;
    return *at_ && u8(*at_) <= ' ';
  }

  bool ends_field() const { return !*at_ || *at_ == ';' || blank_length(); }

  bool has_field() {
    while (blank_length()) at_ += blank_length();
    return !ends_field();
  }

  // An operation begins with a letter.
  bool has_counter() { return has_field() && u32((*at_ | 32) - 'a') >= 26; }

  bool take_word(const char* word) {
    const char* start = at_;
    while (*word && take(*word)) ++word;
    if (!*word && ends_field()) return true;
    at_ = start;
    return false;
  }

  // Only hmvc and fmvn bear on the position. Text with no semicolon may be moves, which must not be dropped.
  vecsim::Reason read_operations(u32& clock, u32& number) {
    if (!has_field() && !*at_) return nullptr;
    bool has_semicolon = false;
    while (has_field() || *at_) {
      u32* counter = take_word("hmvc") ? &clock : take_word("fmvn") ? &number : nullptr;
      if (counter && !(has_field() && read_number(*counter))) return bad_counter;
      bool is_quoted = false;
      for (; *at_ && (is_quoted || *at_ != ';'); ++at_) {
        if (is_quoted && *at_ == '\\' && at_[1])
          ++at_;
        else
          is_quoted ^= *at_ == '"';
      }
      if (is_quoted) return "a quotation mark in the operations is not closed";
      has_semicolon |= take(';');
    }
    return has_semicolon ? nullptr
                         : "a FEN has at most six fields, and an operation of EPD ends with a semicolon";
  }

  bool read_men(Men& men) {
    for (int rank = 7; rank >= 0; --rank) {
      u32 file = 0;
      while (file < 8) {
        if ('1' <= *at_ && *at_ <= '8')
          file += *at_++ - '0';
        else if (!read_man(men, only(square_at(file++, rank))))
          return false;
      }
      if (file > 8 || (rank > 0 && !take('/'))) return false;
    }
    return ends_field();
  }

  bool read_man(Men& men, Bitboard square) {
    for (int piece = pawn; piece <= king; ++piece) {
      bool is_white = take(letter_of(piece, true));
      if (!is_white && !take(letter_of(piece, false))) continue;
      men.put(Piece(piece), square);
      (is_white ? men.mine : men.theirs) |= square;
      return true;
    }
    return false;
  }

  bool read_rights(Men& men) {
    if (take('-')) return ends_field();
    for (int pass = 0; pass < 4; ++pass)  // they may come in any order
      for (int right = 0; right < 4; ++right)
        men.castlers |= only_if(take(letter_of_right(right)), corner_of(right));
    return ends_field();
  }

  bool read_square(Bitboard& square) {
    if (take('-')) return ends_field();
    u32 file = *at_++ - 'a', rank = *at_++ - '1';
    if (file >= 8 || rank >= 8) return false;
    square = only(square_at(file, rank));
    return ends_field();
  }

  bool read_number(u32& number) {
    number = 0;
    for (int digits = 0; digits < 9 && u32(*at_ - '0') < 10; ++digits) number = 10 * number + (*at_++ - '0');
    return ends_field();
  }

  const char* at_;
};

}  // namespace chess
