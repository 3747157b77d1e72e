// Kuhn poker for three, as in OpenSpiel: each antes 1, gets one of four cards, and passes (0) or bets (1).
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  static constexpr int players = 3, actions = 2;
  static constexpr bool hidden_information = true;

  struct State {
    i8 cards[players + 1];
    i32 moves;
    u32 bets;  // a bit for each move
  };

  // OpenSpiel's information state: the player, their card, and each move so far.
  using Board = Tensor<bool, players + (players + 1) + 2 * (2 * players - 1)>;

  static int mover(const State& state) { return state.moves % players; }

  static void reset(State& state, Random& random) {
    for (int card = 0; card <= players; ++card) state.cards[card] = card;
    shuffle(random, state.cards);
  }

  static Result<Tensor<i32, players>> step(State& state, u32 bets, Random&) {
    state.bets |= bets << state.moves++;
    if (state.moves < players + (state.bets ? lowest_bit(state.bets) : 0)) return {{}, false};
    u32 callers = (state.bets | state.bets >> players) % (1 << players);
    int winner = -1;
    Tensor<i32, players> rewards;
    for (int p = 0; p < players; ++p) {
      bool has_called = callers >> p & 1;
      rewards[p] = -1 - has_called;
      if ((has_called || !callers) && (winner < 0 || state.cards[p] > state.cards[winner])) winner = p;
    }
    rewards[winner] += players + popcount(callers);
    return {rewards, true};
  }

  static Board observe(const State& state, int player) {
    Board board{};
    board[player] = board[players + state.cards[player]] = true;
    for (int move = 0; move < state.moves; ++move)
      board[2 * players + 1 + 2 * move + (state.bets >> move & 1)] = true;
    return board;
  }
};
