// Plays by a sum of what it sees, legal or not. tests/players.py has the same as a function.
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  template <class Rules = Game>
  static auto choose(const Position& position, Random&, float*, Memory&) {
    namespace engine = vecsim::engine;
    Game::Board board{};
    engine::call_observe(position.rules, position.state, position.player, board);
    auto values = reinterpret_cast<const engine::BoardShape::Value*>(&board);
    int sum = position.player;
    for (int i = 0; i < engine::BoardShape::size; ++i) sum += int(values[i]) * (i + 1);
    u32 choice = sum & 1023;
    if constexpr (engine::is_discrete)
      return choice % 23 == 22 ? choice % 3 * Legal::size / 2
                               : position.legal.nth(choice % position.legal.count());
    else
      return typename Rules::Action{choice % 4 / 4.0f};
  }
};
