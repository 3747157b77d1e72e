// The legal moves, worked out from pins and checks, with no move tried and no branch taken.
//
// They are kept as the squares that can be reached in each way. Two men never reach one square along one
// ray, since the nearer blocks the other, so that is enough to find the man again.
#pragma once
#include "games/chess/men.h"
#include "games/kit/action_set.h"

namespace chess {

// Works out what their men mean for my king.
struct Threats {
  Bitboard attacked;  // the squares that it cannot go to
  Bitboard checkers;
  Bitboard blocks;     // the squares between it and a slider that gives check
  Bitboard pinned[4];  // on each line

  explicit Threats(const Men& men) : blocks(0), pinned{} {
    Bitboard my_king = men.mine & men.kings(), empty = men.empty();
    Bitboard pawns = men.theirs & men.pawns, knights = men.theirs & men.knights;
    attacked = pawn_attacks(pawns, down) | knight_attacks(knights) | king_attacks(men.theirs & men.kings());
    checkers = (pawn_attacks(my_king, up) & pawns) | (knight_attacks(my_king) & knights);
    UNROLL
    for (int ray = 0; ray < 8; ++ray) {
      Bitboard sliders = men.theirs & men.sliders(ray);
      Bitboard reach = slid(sliders, empty, ray), kings_view = slid(my_king, empty, opposite(ray));
      attacked |= reach | moved(reach & my_king, along(ray));  // it cannot hide behind itself
      checkers |= kings_view & sliders;
      blocks |= kings_view & reach & empty;
      pinned[line_of(ray)] |= kings_view & reach & men.mine;
    }
  }

  Bitboard all_pinned() const { return pinned[0] | pinned[1] | pinned[2] | pinned[3]; }
  Bitboard pinned_across(int ray) const { return all_pinned() ^ pinned[line_of(ray)]; }

  // This is where the other men may go. Only the king itself can answer a double check.
  Bitboard answers() const { return only_if(!has_several(checkers), checkers ? checkers | blocks : ~0ull); }
};

class Moves : public vecsim::ActionSet {
 public:
  Moves() = default;

  explicit Moves(const Men& men) : mine_(men.mine), promotions_(0) {
    const Threats threats(men);
    Bitboard my_king = mine_ & men.kings(), empty = men.empty(), safe = ~mine_ & ~threats.attacked;
    auto free_on = [&](int ray, Bitboard set) { return mine_ & set & ~threats.pinned_across(ray); };
    landings_ = ~mine_ & threats.answers();
    knights_ = mine_ & men.knights & ~threats.all_pinned();

    UNROLL
    for (int ray = 0; ray < 8; ++ray)
      rays_[ray] = (slid(free_on(ray, men.sliders(ray)), empty, ray) & landings_) |
                   (moved(my_king, along(ray)) & safe);

    UNROLL
    for (int turn = 0; turn < 3; ++turn) {
      int ray = promotion_ray(turn);
      Bitboard reached = moved(free_on(ray, men.pawns), along(ray)) & (ray == up ? empty : men.theirs);
      if (ray == up)
        reached |= moved(reached & on_rank(2), along(up)) & empty;
      else
        rays_[ray] |= moved(men.en_passant & mine_, along(ray)) & men.en_passant;
      rays_[ray] |= reached & landings_;
      promotions_ |= u32(reached & landings_ & on_rank(7)) << 8 * turn;
    }

    auto castling = [&](Square corner, Square target, Bitboard between) {
      Bitboard kings_path = only(e1) | only((e1 + target) / 2) | only(target);
      bool is_clear = !((between & ~empty) | (kings_path & threats.attacked));
      return only_if(is_clear && men.castlers & only(corner), only(target));
    };
    rays_[left] |= castling(a1, c1, only(e1) - 2 * only(a1));
    rays_[right] |= castling(h1, g1, only(h1) - 2 * only(e1));
  }

  bool any() const {
    Bitboard reached = knight_attacks(knights_) & landings_;
    each_way([&](int way, Bitboard targets) { reached |= only_if(way < by_leap, targets); });
    return reached;
  }

  u32 count() const {
    u32 total = 0;
    each_way([&](int, Bitboard targets) { total += count_of(targets); });
    return total;
  }

  u32 nth(i32 rank) const {
    Bitboard found = 0;
    int found_way = 0, rank_within = 0;
    each_way([&](int way, Bitboard targets) {
      if (rank >= 0) found = targets, found_way = way, rank_within = rank;
      rank -= count_of(targets);
    });
    return action_to(as_bits(found).nth(rank_within), found_way);
  }

  bool has(u32 action) const {
    const Move move(action);
    Bitboard found = 0;
    each_way([&](int way, Bitboard targets) { found |= only_if(way == move.way, targets); });
    u32 turn = move.way < by_underpromotion ? 0 : action % planes_of_square % 3;
    u32 target = move.to + 8 * turn;
    return move.to < 64 && target < 64 && found & only(target) && action_to(target, move.way) == action;
  }

  template <class Visit>
  void each(Visit visit) const {
    each_way([&](int way, Bitboard targets) {
      for (; targets; targets &= targets - 1) visit(action_to(first_of(targets), way));
    });
  }

 private:
  template <class Visit>
  void each_way(Visit visit) const {
    UNROLL
    for (int way = 0; way < way_count; ++way)
      visit(way, way < by_leap             ? rays_[way]
                 : way < by_underpromotion ? moved(knights_, leap(way - by_leap)) & landings_
                                           : promotions_);
  }

  // `target` is one of those that `each_way` gives.
  u32 action_to(u32 target, int way) const {
    if (way >= by_underpromotion) {
      u32 turn = target / 8;
      return action_of(target % 8 - along(promotion_ray(turn)).stride(),
                       3 * (way - by_underpromotion) + turn);
    }
    if (way >= by_leap) return action_of(target - leap(way - by_leap).stride(), first_leap + way - by_leap);
    int stride = along(way).stride(), distance = 1;
    while (!(mine_ & only(target - distance * stride))) ++distance;
    return action_of(target - distance * stride, slide_plane(way, distance));
  }

  Bitboard rays_[8], mine_;
  Bitboard knights_, landings_;  // those that are not pinned, and where they may go
  u32 promotions_;               // a byte of the far rank's squares for each `promotion_ray`
};

}  // namespace chess
