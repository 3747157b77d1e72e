// What Python needs to know of a compiled game and its policies. abi.py mirrors it.
#pragma once
#include "kernels/tile.h"
#include "kernels/views.h"

struct PolicyFacts {
  u64 parameter_count, memory_bytes, effort, remembers;
  i64 learns;  // -1 if the policy does not say
};

struct Facts {
  i32 version, players, actions, lowest_cell, highest_cell, max_turns, has_views;
  i32 extents[3];  // unused dimensions are 0
  i32 state_words, tile_bytes, game_memory_bytes;
  PolicyFacts policy, opponent;
};

template <class Rule, class = void>
constexpr i64 learns = -1;
template <class Rule>
constexpr i64 learns<Rule, decltype(void(bool(Rule::learns)))> = bool(Rule::learns);

template <class Rule>
constexpr PolicyFacts facts_of = {Rule::parameter_count, bytes_of<typename Rule::Memory>, Rule::effort,
                                  Rule::remembers, learns<Rule>};

template <int... Extents>
constexpr Facts describe(Cells<Extents...>) {
  static_assert(sizeof...(Extents) <= 3, "a Board has at most three dimensions");
  return {Game::version,          Game::players,    Game::actions,     Game::lowest_cell, Game::highest_cell,
          Game::max_turns,        has_views,        {Extents...},      Tile::state_words, sizeof(Tile),
          bytes_of<Game::Memory>, facts_of<Policy>, facts_of<Opponent>};
}
