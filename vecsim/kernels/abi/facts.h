// What Python needs to know of a compiled game and its policies. __init__.py mirrors it.
#pragma once
#include "kernels/outputs/views.h"
#include "kernels/turn/decisions.h"
#include "kernels/turn/tile.h"

struct PolicyFacts {
  u64 parameter_count, memory_bytes, effort, remembers, team_size;
  i64 learns;  // -1 if the policy does not say
  u64 is_slow;
};

struct ShapeFacts {
  i32 kind, width;        // as in NumPy's "f4"
  i32 extents[max_rank];  // unused dimensions are 0
};

struct Facts {
  i32 version, players, max_turns;
  i32 has_views, has_discrete_board, simultaneous, hidden_information, has_resample, persists;
  ShapeFacts board, action, reward, planes;  // the planes have no extents unless they are shown
  i32 state_words, legal_bits, tile_bytes, game_memory_bytes, decision_bytes;
  PolicyFacts policy, opponent;
};

template <class Rule, class = void>
constexpr i64 learns = -1;
template <class Rule>
constexpr i64 learns<Rule, decltype(void(bool(Rule::learns)))> = bool(Rule::learns);

// The lanes of a GPU that choose for one game.
template <class Rule>
constexpr int team_size_of() {
  if constexpr (has_teamwork<Rule>)
    return Rule::team_size;
  else
    return 1;
}

template <class Rule>
constexpr PolicyFacts facts_of = {Rule::parameter_count, bytes_of<typename Rule::Memory>,
                                  Rule::effort,          Rule::remembers,
                                  team_size_of<Rule>(),  learns<Rule>,
                                  is_slow<Rule>};

template <class Array>
constexpr ShapeFacts shape_facts() {
  using Own = ShapeOf<Array>;
  using Value = typename Own::Value;
  static_assert(
      is_one_of<Value, bool, i8, u8, i16, u16, i32, u32, i64, u64, float, double> && Own::rank <= max_rank,
      "a parameter is a bool, an integer or a float, or a Tensor of them with at most four dimensions");
  i32 kind = is_same<Value, bool> ? 'b' : is_one_of<Value, float, double> ? 'f' : Value(-1) < 0 ? 'i' : 'u';
  return {kind, sizeof(Value), {Own::extent(0), Own::extent(1), Own::extent(2), Own::extent(3)}};
}

constexpr Facts all_facts() {
  return {Game::version,
          players,
          Game::max_turns,
          has_views,
          discrete_count<Board> > 0,
          simultaneous,
          Game::hidden_information,
          has_resample,
          persists,
          shape_facts<Board>(),
          shape_facts<Action>(),
          shape_facts<Reward>(),
          shows_planes
              ? shape_facts<
                    Tensor<bool, PlanesShape::extent(0), PlanesShape::extent(1), PlanesShape::extent(2)>>()
              : shape_facts<bool>(),
          Striped<State>::word_count,
          Tile::legal_bits,
          sizeof(Tile),
          bytes_of<Game::Memory>,
          sizeof(Decisions),
          facts_of<Policy>,
          facts_of<Opponent>};
}
