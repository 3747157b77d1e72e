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
    State state = State();  // unlike braces, this clears the spare bits too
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

  struct Position {
    Board boards;
    vecsim::Optional<i8> players;
    vecsim::Optional<i32> ko, passes, moves;  // `ko` is a point, or -1
    POSITION_FIELDS(boards, players, ko, passes, moves);
  };

  static Position position(const State& state) {
    i32 ko = state.banned == pass ? -1 : i32(state.banned);
    return {state.board(), i8(state.mover), ko, i32(state.passes), i32(state.moves)};
  }

  static vecsim::Reason set_position(State& state, const Position& position, Memory& memory) {
    state.put(position.boards);
    const Set mine = state.mine, theirs = state.theirs, breathing = Goban::beside(state.empty());
    if ((Goban::flood(mine & breathing, mine) | Goban::flood(theirs & breathing, theirs)) != (mine | theirs))
      return "a group has no liberty";
    mark_ataris(state, mine | theirs);

    i32 ko = position.ko.or_else(-1), passes = position.passes.or_else(0);
    if (passes != 0 && passes != 1) return "`passes` must be 0 or 1, as two end the game";
    if (ko < -1 || ko >= pass) return "`ko` must be a point, or -1 for none";
    if (ko >= 0 && (passes || !is_ko(state, Set::of(ko))))
      return "`ko` must be a point where the last move took one stone, with a stone that could be taken back";

    i32 fewest = (mine | theirs).count() + passes;
    bool seems_white = position.moves.is_given ? position.moves.value & 1 : theirs.count() > mine.count();
    state.mover = position.players.or_else(seems_white);
    i32 moves = position.moves.or_else(fewest + (fewest + state.mover) % 2);
    if (moves < fewest) return "`moves` is too low for the stones and the passes";
    if (moves >= most_moves) return "`moves` has reached two for each point, so the game is over";
    if (moves % 2 != state.mover) return "`moves` must be even if player 0 is to move, and otherwise odd";

    state.banned = ko < 0 ? pass : ko, state.passes = passes, state.moves = moves;
    state.earlier.begin_with(state.mover ? theirs : mine, state.mover ? mine : theirs, memory);
    return nullptr;
  }

 private:
  // Whether the other player's stones surround an empty point, and just one, a lone one, is in atari.
  static bool is_ko(const State& state, Set point) {
    Set neighbours = Goban::beside(point), taker = neighbours & state.in_atari;
    return (point & state.empty()).any() && !(neighbours - state.theirs).any() && taker.count() == 1 &&
           !(Goban::beside(taker) & state.theirs).any();
  }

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

HINT(symmetries, "mirror", "flip", "transpose");
HINT(alternates, 1);
HINT(coordinates, "points");
LAYOUT(lines, 0xdcb35c);
LOOK(0, ".", blank, 0xdcb35c);
LOOK(1, "X", disc, 0x1b1b1f);
LOOK(-1, "O", disc, 0xf8f9fa);
