// Go: surround more of the board than your opponent, by area scoring.
//
// An action is a point, or the pass that follows the last point. Suicide and retaking a simple ko are
// illegal. A stone that recreates any earlier board ends the game as a draw. Otherwise it ends after two
// passes in a row or two moves per point, and is scored as it stands. Player 0 is Black.
#pragma once
#include "games/go/earlier_boards.h"
#include "games/kit/stones.h"

constexpr int binary_digits(int number) { return number ? 1 + binary_digits(number / 2) : 0; }

struct Game : StoneGame {
  OPTION(int, size, 9, 2, 19);
  OPTION(int, width, size, 2, 19);
  OPTION(int, height, size, 2, 19);
  OPTION(float, komi, 7.5, -361, 361);
  static constexpr int pass = height * width, actions = pass + 1, most_moves = 2 * height * width;
  using Board = Cells<height, width>;
  using Goban = Grid<height, width>;
  using Set = Goban::Set;
  using Earlier = EarlierBoards<height * width, most_moves>;
  using Memory = Earlier::Archive;

  // The sets have bit row * width + column. The counters share a word:
  //   | 21  banned  12 | 11  passes  10 | 9  moves  0 |
  struct State : Stones<height, width> {
    Set in_atari;  // the stones, of either player, whose group has one liberty
    u32 moves : 10, passes : 2;
    u32 banned : 10;  // the ko point, or `pass`
    Earlier earlier;
  };

  static State reset(Random&) {
    State state{};
    state.banned = pass;
    return state;
  }

  static BoundedOutcome step(State& state, u32 action, Random&, Memory& memory) {
    state.banned = pass;
    state.passes = action == pass ? state.passes + 1 : 0;
    if (action != pass) place(state, Set::of(action));
    bool is_black = state.mover == 0;
    Set black = is_black ? state.mine : state.theirs, white = is_black ? state.theirs : state.mine;
    bool repeats = state.earlier.record(state.moves++, action, black, white, memory) && action != pass;
    state.end_turn();
    if (repeats) return {0, true};
    if (state.passes < 2 && state.moves < most_moves) return {0, false};

    // Empty points that both sides reach cancel out.
    i32 lead = Goban::flood(black, ~white).count() - Goban::flood(white, ~black).count();
    i32 for_black = (lead > komi) - (lead < komi);
    return {is_black ? for_black : -for_black, true};
  }

  // A stone lives if it is beside an empty point, a friend with a liberty to spare, or an enemy that it
  // takes.
  static Bits<actions> legal(const State& state) {
    Set lifelines = state.empty() | (state.mine - state.in_atari) | (state.theirs & state.in_atari);
    using Actions = Bits<actions>;
    return (Actions::from(state.empty() & Goban::beside(lifelines)) - Actions::of(state.banned)) |
           Actions::of(pass);
  }

  // The last planes count pairs of moves in binary, lowest digit first, since a game ends at `most_moves`.
  static constexpr int digits = binary_digits(most_moves / 2);
  static vecsim::Planes<6 + digits, height, width> planes(const State& state) {
    auto flag = [](bool is_set) { return Set::all().only_if(is_set); };
    Set ko = Set::from(Bits<actions>::of(state.banned));
    vecsim::Planes<6 + digits, height, width> shown{
        {state.mine, state.theirs, state.in_atari, ko, flag(state.mover), flag(state.passes)}};
    UNROLL
    for (int digit = 0; digit < digits; ++digit) shown.sets[6 + digit] = flag(state.moves / 2 >> digit & 1);
    return shown;
  }

  static bool is_sound(const State& state, bool over) { return over || state.moves < most_moves; }

 private:
  static void place(State& state, Set stone) {
    Set neighbours = Goban::beside(stone);
    Set captured = Goban::flood(neighbours & state.theirs & state.in_atari, state.theirs);
    if (captured.count() == 1 && !(neighbours - state.theirs).any()) state.banned = captured.sole();
    state.theirs -= captured;

    // Friends beside a capture have gained a liberty. Those beside the stone are looked at again with it.
    Set relieved = Goban::beside(captured | stone) & state.mine & state.in_atari;
    state.in_atari -= captured | Goban::flood(relieved, state.mine);
    state.mine |= stone;
    mark_ataris(state, stone | (neighbours & state.theirs));
  }

  // Grows each suspect's group only until it shows two liberties. One loop serves all the groups, so that
  // games in one warp do not wait for each other at every group.
  static void mark_ataris(State& state, Set suspects) {
    const Set mine = state.mine, theirs = state.theirs, empty = state.empty();
    for (Set group = suspects.lowest(); group.any();) {
      Set edge = Goban::beside(group);
      Set grown = group | (edge & ((group & mine).any() ? mine : theirs));
      bool is_safe = (edge & empty).count() > 1, is_whole = grown == group;
      state.in_atari |= group.only_if(is_whole && !is_safe);
      suspects -= grown;
      group = is_safe || is_whole ? suspects.lowest() : grown;
    }
  }
};

LAYOUT(lines, 0xdcb35c);
LOOK(0, ".", blank, 0xdcb35c);
LOOK(1, "X", disc, 0x1b1b1f);
LOOK(-1, "O", disc, 0xf8f9fa);
