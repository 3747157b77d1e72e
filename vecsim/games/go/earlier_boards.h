// Finds repeated boards in Go, while seldom leaving the registers.
//
// A stone is novel if its colour has not stood on that point before in the episode. While it stands, no board
// from before it can match. Most stones are novel, so a search backwards through the moves soon ends.
#pragma once
#include "games/kit/bits.h"
#include "games/kit/random.h"

template <int points, int most_moves>
class EarlierBoards {
 public:
  using Set = Bits<points>;

  // Written four moves at a time, which is one whole sector of a GPU's memory.
  struct Archive {
    struct alignas(32) {
      u64 entries[4];
    } fours[most_moves / 4 + 1];
  };

  // Records the board after a move, counted from 0, and says whether there was one like it. Black makes the
  // even moves, and `points` stands for a pass.
  bool record(u32 move, u32 point, Set black, Set white, Archive& archive) {
    bool is_novel = ((black - once_black_) | (white - once_white_)).any();
    once_black_ |= black, once_white_ |= white;
    u64 entry = hash_of(black, white) << point_bits | (is_novel ? point : points);

    bool found = false, searching = !is_novel;
    auto compare = [&](u32 earlier_move, u64 earlier) {
      found = (earlier ^ entry) >> point_bits == 0;
      Set stones = black.only_if(earlier_move % 2 == 0) | white.only_if(earlier_move % 2 == 1);
      searching = !found && !stones.has(earlier % (1 << point_bits));
    };
    UNROLL
    for (u32 back = 1; back <= 3; ++back)
      if (searching && back <= move) compare(move - back, recent_[back - 1]);
    for (i32 earlier = move - 4; searching && earlier >= 0; --earlier)
      compare(earlier, archive.fours[earlier / 4].entries[earlier % 4]);

    if (move % 4 == 3) archive.fours[move / 4] = {{recent_[2], recent_[1], recent_[0], entry}};
    recent_[2] = recent_[1], recent_[1] = recent_[0], recent_[0] = entry;
    return found;
  }

  // Makes this the only earlier board, however many moves are said to have led to it.
  void begin_with(Set black, Set white, Archive& archive) {
    u64 entry = hash_of(black, white) << point_bits | points;
    for (auto& four : archive.fours) four = {{entry, entry, entry, entry}};
    recent_[0] = recent_[1] = recent_[2] = entry;
    once_black_ = black, once_white_ = white;
  }

 private:
  // An entry is a board's hash, above the point of its novel stone if it has one:
  //   | 63  hash  point_bits | point_bits - 1  point  0 |
  static constexpr int point_bits = points < 128 ? 7 : 9;

  static u64 hash_of(Set black, Set white) {
    u64 hash = 1;
    UNROLL
    for (int w = 0; w < Set::word_count; ++w)
      hash = scrambled(hash + (u64(black.words[w]) << 32 | white.words[w]));
    return hash;
  }

  u64 recent_[3];  // the latest first
  Set once_black_, once_white_;
};
