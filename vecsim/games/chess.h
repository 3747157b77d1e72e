// Chess: mate the other king.
//
// Player 0 is White. It is a draw by stalemate, by insufficient material, when a position stands for the
// third time, or after 100 half-moves without a capture or a pawn's move. chess/actions.h numbers the moves.
#pragma once
#include "games/chess/notation.h"
#include "games/kit/game.h"

struct Game : GameDefaults {
  static constexpr int players = 2, actions = chess::action_count;
  static constexpr int lowest_cell = -chess::king, highest_cell = chess::king;
  using Board = Cells<8, 8>;
  using State = chess::State;
  using Memory = chess::Earlier;

  static State reset(Random&) {
    using namespace chess;
    // Bit 0 is the a-file.
    auto on_files = [](u8 files) { return a_file * files & (on_rank(0) | on_rank(7)); };
    State state{};
    state.mine = on_rank(0) | on_rank(1), state.theirs = on_rank(6) | on_rank(7);
    state.put(pawn, on_rank(1) | on_rank(6));
    state.put(rook, state.castlers = on_files(0b10000001));
    state.put(knight, on_files(0b01000010));
    state.put(bishop, on_files(0b00100100));
    state.put(queen, on_files(0b00001000));
    state.own_hash = state.hash();
    return state;
  }

  // The engine asks for the same moves next, and the compiler works them out only once.
  static BoundedOutcome step(State& state, u32 action, Random&, Memory& earlier) {
    state.advance(chess::Move(action), earlier);
    bool is_stuck = !legal(state).any(), is_checked = chess::Threats(state).checkers;
    return {is_stuck && is_checked, is_stuck || state.is_drawn()};
  }

  static chess::Moves legal(const State& state) { return chess::Moves(state); }
  static int mover(const State& state) { return state.is_black(); }
  static void hand_over(State& state) { state.turn_round(), state.ply ^= 1; }

  static Board observe(const State& state) {
    Board board{};
    UNROLL
    for (int piece = chess::pawn; piece <= chess::king; ++piece) {
      board.set(chess::as_bits(state.all(piece) & state.mine), piece);
      board.set(chess::as_bits(state.all(piece) & state.theirs), -piece);
    }
    return board;
  }

  // docs/chess.md lists them.
  static vecsim::Planes<27, 8, 8> planes(const State& state) {
    using namespace chess;
    vecsim::Planes<27, 8, 8> shown;
    int next = 0;
    auto add = [&](Bitboard set) { shown.sets[next++] = as_bits(set); };
    auto add_flag = [&](bool is_set) { add(only_if(is_set, ~0ull)); };
    vecsim::each_index<6>([&](int i) { add(state.mine & state.all(pawn + i)); });
    vecsim::each_index<6>([&](int i) { add(state.theirs & state.all(pawn + i)); });
    vecsim::each_index<4>([&](int right) { add_flag(state.castlers & corner_of(right)); });
    add(state.en_passant & state.empty());
    add_flag(state.is_black()), add_flag(state.repeats >= 1), add_flag(state.repeats >= 2);
    vecsim::each_index<7>([&](int digit) { add_flag(state.clock >> digit & 1); });
    return shown;
  }

  static bool is_sound(const State& state, bool over) {
    return !chess::flaw_of(state) && (over || (!state.is_drawn() && legal(state).any()));
  }

  struct Position {
    chess::Fen fen;
    POSITION_FIELDS(fen);
  };

  static Position position(const State& state) { return {chess::fen_of(state)}; }

  static vecsim::Reason set_position(State& state, const Position& position, Memory&) {
    if (vecsim::Reason flaw = chess::FenReader(position.fen).read(state)) return flaw;
    if (!legal(state).any())
      return state.checkers() ? "it is mate, so the game is over" : "it is stalemate, so the game is over";
    if (state.cannot_mate()) return "neither side has the material to mate, so the game is over";
    return state.is_drawn() ? "the clock has reached 100 half-moves, so the game is over" : nullptr;
  }

  static chess::Uci action_text(const State& state, u32 action) {
    return chess::uci_of(state, chess::Move(action));
  }
};

HINT(alternates, 1);
HINT(other_side, "flip");
HINT(coordinates, "squares");

// The right half of each piece's outline, or for the knight all of it.
HINT(outline_pawn, "0,-52 13,-48 21,-38 22,-25 13,-12 24,-4 24,3 13,7 18,30 36,50 42,60 42,72 0,72");
HINT(outline_knight,
     "-40,72 52,72 52,40 48,0 38,-30 20,-50 2,-57 -6,-74 -17,-56 -30,-46 -42,-22 -60,6 -58,18",
     "-46,26 -36,18 -24,10 -6,2 -8,16 -30,42 -40,58");
HINT(outline_bishop, "0,-78 8,-73 9,-65 5,-59 19,-44 28,-25 26,-8 16,4 26,10 26,17 15,21 20,38 40,52 48,62",
     "48,72 0,72");
HINT(outline_rook,
     "0,-62 10,-62 10,-48 24,-48 24,-62 43,-62 43,-30 29,-18 31,34 44,46 44,56 52,56 52,72 0,72");
HINT(outline_queen, "0,-76 13,-12 33,-66 33,-6 66,-48 48,18 38,34 42,48 50,60 50,72 0,72");
HINT(outline_king, "0,-82 6,-82 6,-70 18,-70 18,-58 6,-58 6,-42 13,-26 32,-36 52,-32 62,-16 58,4 38,30 40,48",
     "48,60 48,72 0,72");

LAYOUT(chequered, 0xb58863);
LOOK(0, ".", blank, 0xe3c9a0);
LOOK(1, "P", pawn, 0xffffff);
LOOK(2, "N", knight, 0xffffff);
LOOK(3, "B", bishop, 0xffffff);
LOOK(4, "R", rook, 0xffffff);
LOOK(5, "Q", queen, 0xffffff);
LOOK(6, "K", king, 0xffffff);
LOOK(-1, "p", pawn, 0x1b1b1f);
LOOK(-2, "n", knight, 0x1b1b1f);
LOOK(-3, "b", bishop, 0x1b1b1f);
LOOK(-4, "r", rook, 0x1b1b1f);
LOOK(-5, "q", queen, 0x1b1b1f);
LOOK(-6, "k", king, 0x1b1b1f);
