// Kuhn poker. Each player holds one of the cards 1 to 3, sees only that and the turn, and passes (0) or bets
// (1). The bounds are symmetric, as in a game of stones, yet one player's board says nothing of the other's.
#include "games/kit/game.h"

struct Game : GameDefaults {
  static constexpr int players = 2, actions = 2, lowest_cell = -3, highest_cell = 3;
  using Board = Cells<2>;

  struct State {
    u32 cards[2], moves, faces_bet;
  };

  static State reset(Random& random) {
    u32 first = random.below(3);
    return {{1 + first, 1 + (first + 1 + random.below(2)) % 3}, 0, 0};
  }

  static int mover(const State& state) { return state.moves % 2; }
  static Bits<actions> legal(const State&) { return {3}; }

  static Board seen_by(const State& state, int player) {
    Board board{};
    board.set(0, state.cards[player]);
    board.set(1, state.moves);
    return board;
  }

  static Board observe(const State& state) { return seen_by(state, mover(state)); }

  static Outcome step(State& state, u32 bets, Random&) {
    int player = mover(state);
    i32 showdown = state.cards[player] > state.cards[1 - player] ? 1 : -1;
    ++state.moves;
    if (state.faces_bet) return {bets ? 2 * showdown : -1, true};
    state.faces_bet = bets;
    if (!bets && player == 1) return {showdown, true};
    return {0, false};
  }
};
