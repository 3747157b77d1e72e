// Any game in one form, whichever base it has. This follows the game's header, and checks its limits.
#pragma once
#include "kernels/rules/errors.h"
#include "kernels/rules/fronts.h"
#include "kernels/rules/translated.h"

namespace vecsim::engine {

using Declarations = Front::Declarations;
using Extras = Either<__is_base_of(py::Extras, Game), Game, py::Extras>;
using py::Request, py::Spacious, py::Timed;

constexpr bool is_env = Extras::is_env, is_spacious = __is_base_of(Spacious, Game);
constexpr bool has_arena = Extras::has_arena;
constexpr bool has_generators = Extras::chance_bytes + Extras::chance_memory_bytes > 0;

constexpr bool has_legal = Front::has_legal, draws = declares_draw<Declarations>;
constexpr bool observes_by_player = Front::observes_by_player;
constexpr bool may_raise = __is_base_of(Fallible, Game);
#ifdef VECSIM_DEFERS  // by the game, since policies come later
constexpr bool gains_by_deferring = may_raise;
#else
constexpr bool gains_by_deferring = false;
#endif
constexpr bool has_members = Front::has_members;
// Only these can change under a running game. Its other members are its reporter, its Memory's address and
// its tables of constants.
constexpr bool has_parameters = has_members &&
                                sizeof(Game) > may_raise * sizeof(Fallible) + is_spacious * sizeof(Spacious) +
                                                   CONSTANT_COUNT * sizeof(Table<u8>);

constexpr int players = Game::players;
constexpr bool simultaneous = Declarations::simultaneous;
constexpr int movers = simultaneous ? players : 1;
static_assert(1 <= players && players <= 64, "a game has 1 to 64 players");
static_assert(!simultaneous || players > 1, "a simultaneous game has at least two players");

using State = Game::State;
static_assert(sizeof(State) <= 65536, "a State has at most 65,536 bytes; put the rest in a Memory");
static_assert(__is_trivially_copyable(State), "a State must be plain data");
static_assert(Game::max_turns >= 1, "max_turns must be at least 1");

using Board = Game::Board;
using BoardShape = ShapeOf<Board>;
constexpr int board_bytes = BoardShape::bytes;
static_assert(1 <= BoardShape::size && (BoardShape::size <= 262144 || __is_base_of(py::Extras, Game)),
              "a Board has 1 to 262,144 values");
static_assert(BoardShape::rank <= max_rank, "a Board has at most four dimensions");
static_assert(__is_class(Board) && is_one_of<BoardShape::Value, bool, i8, u8, i16, i32, i64, float, double>,
              "a Board is Cells, Discrete, or a Tensor of bool, i8, u8, i16, i32, i64, float or double");
// A GPU sets aside room for the locals of every thread that it could run, which would be gigabytes.
static_assert(draws || board_bytes <= 16384, "a Board of more than 16,384 bytes needs `draw`, not `observe`");
static_assert(!draws || sizeof(Board) == board_bytes, "`draw` needs a Board that is a Tensor");

using Action = Declarations::Action;
using ActionShape = ShapeOf<Action>;
using Actions = Tensor<Action, movers>;                // of one move
using Played = Either<simultaneous, Actions, Action>;  // as `step` takes them
constexpr bool is_discrete = is_same<Action, u32>;
static_assert(is_discrete || (ActionShape::rank > 0 && is_one_of<ActionShape::Value, i32, float, double>),
              "an Action is a Tensor of i32, float or double; for one number, declare `actions` instead");
static_assert(ActionShape::rank <= max_rank, "an Action has at most four dimensions");
static_assert(ActionShape::size * movers <= 16384, "the Actions of one move have at most 16,384 values");
static_assert(!is_discrete || (1 <= Game::actions && Game::actions <= 16384),
              "a game has 1 to 16,384 actions");
static_assert(is_discrete || !(Game::actions || has_legal),
              "a game with an Action declares neither `actions` nor `legal`");

using LegalBits = Bits<is_discrete && Game::actions <= 16384 ? larger<int>(1, Game::actions) : 1>;

template <class Rules, class Set = decltype(some<Rules>().legal(some<State>()))>
Either<__is_base_of(ActionSet, Set), OwnLegal<Set, LegalBits::size>, LegalBits> form_of_legal(int);
template <class Rules>
LegalBits form_of_legal(...);

using Legal = decltype(form_of_legal<Game>(0));
constexpr bool has_own_legal = !is_same<Legal, LegalBits>;
static_assert(!has_own_legal || (Legal::size > 1024 && sizeof(Legal) <= sizeof(LegalBits)),
              "an ActionSet is for more than 1,024 actions, and must take less room than a bit for each");

// A game that extends a speculative one may have a plain `step` of its own.
template <class Rules, class = void>
constexpr bool is_speculative = false;
template <class Rules>
constexpr bool is_speculative<Rules, decltype(void(Rules::step(some<State>(), 0u, some<Random>(),
                                                               some<Rules>().speculation)))> =
    Rules::gains_by_speculation;

template <class Rules>
void use_memory(const Rules& rules, Game::Memory* memory) {
  if constexpr (is_spacious) rules.memory = memory;
}

// Gives `to` the arena of `from`: in one of that one's spare blocks, or if `spare` is negative in its own.
template <class Memory>
void copy_arena(Memory& to, const Memory& from, int spare, const Memory& of_batch) {
  if constexpr (has_arena) {
    to.arena.pool = of_batch.arena.pool;
    spare < 0 ? to.arena.become(from.arena) : to.arena.borrow(from.arena, spare);
  }
}

// The bytes of a Memory that a plain copy may take.
constexpr u64 plain_memory_bytes = has_arena ? Extras::kept_memory_bytes : bytes_of<Game::Memory>;

// Only a game that declares a Memory is given one.
template <class Rules>
auto call_step(const Rules& rules, State& state, const Played& played, Random& chance, Game::Memory* memory) {
  Either<__is_class(Played), const Played&, u32> action = played;
  use_memory(rules, memory);
  if constexpr (is_speculative<Rules>)
    return rules.step(state, action, chance, rules.speculation);
  else if constexpr (is_spacious || __is_empty(typename Rules::Memory))
    return rules.step(state, action, chance);
  else
    return rules.step(state, action, chance, *memory);
}

using Returned = decltype(call_step(some<Game>(), some<State>(), some<Played>(), some<Random>(), nullptr));
using StepResult = Front::StepResult<Returned>;
using Reward = decltype(StepResult::reward);
using Score = ShapeOf<Reward>::Value;
using Ending = Either<is_same<Reward, i32>, Outcome, Result<Reward>>;  // of a move, as a learner is told
constexpr bool has_reward_each = __is_class(Reward);
constexpr int reward_count = ShapeOf<Reward>::size;
static_assert(is_one_of<Score, i32, float, double>, "a reward is an i32, a float or a double");
static_assert(!has_reward_each || (players > 1 && reward_count == players),
              "a Tensor of rewards is for several players, and has one for each");
static_assert(has_reward_each || (players <= 2 && !simultaneous),
              "unless one player plays or two take turns, `step` returns a Tensor with a reward for each");

template <class Returned>
bool is_cut(const Returned& outcome) {
  if constexpr (is_env) return outcome.cut;
  return false;
}

// Only a game whose rewards could add up that far pays for the check.
constexpr bool may_wrap = is_same<Score, i32> && !is_same<Returned, GameDefaults::BoundedOutcome>;

inline i32 plus(i32 one, i32 other) { return u32(one) + u32(other); }
inline float plus(float one, float other) { return one + other; }
inline double plus(double one, double other) { return one + other; }

inline void add_reward(Reward& total, const Reward& reward) {
  each_index<reward_count>(
      [&](int i) { value_at(total, i) = plus(value_at(total, i), value_at(reward, i)); });
}

// In a zero-sum game, one player's reward or score as the other's. With a reward each there is no need.
inline Reward for_other_if(bool condition, Reward reward) {
  if (!has_reward_each && condition) value_at(reward, 0) = -value_at(reward, 0);
  return reward;
}

template <class Rules, class = void>
constexpr bool returns_first_state = false;
template <class Rules>
constexpr bool returns_first_state<Rules, decltype(void(some<Rules>().reset(some<Random>())))> = true;

// A game with `begin` persists: its `reset` works on the state that the last episode left.
template <class Rules, class = void>
constexpr bool declares_begin = false;
template <class Rules>
constexpr bool declares_begin<Rules, decltype(some<Rules>().begin(some<State>()))> = true;

constexpr bool persists = Front::may_fill && declares_begin<Game> && !returns_first_state<Game>;

template <class Rules>
void call_begin(const Rules& rules, State& state) {
  if constexpr (persists) rules.begin(*new (Spot{&state}) typename Rules::State{});
}

template <class Rules>
void reset_here(const Rules& rules, State& state, Random& chance, Request request) {
  if constexpr (is_env)
    rules.reset(state, chance, request);
  else if constexpr (!Front::may_fill || returns_first_state<Rules>)
    state = rules.reset(chance);
  else if constexpr (persists)
    rules.reset(state, chance);
  else
    rules.reset(*new (Spot{&state}) typename Rules::State{}, chance);
}

template <class Rules>
__attribute__((noinline)) void reset_apart(const Rules& rules, State& state, Random& chance,
                                           Request request) {
  reset_here(rules, state, chance, request);
}

// Rules that make objects have a long `reset`, which is compiled once. It gets copies, since whatever it
// could reach would leave the caller's registers for good.
template <class Rules>
void call_reset(const Rules& rules, State& state, Random& chance, Request request = {}) {
  if constexpr (has_arena) {
    Rules own_rules = rules;
    State own_state = state;
    Random own_chance = chance;
    reset_apart(own_rules, own_state, own_chance, request);
    state = own_state, chance = own_chance, rules.reporter.fault = own_rules.reporter.fault;
  } else {
    reset_here(rules, state, chance, request);
  }
}

// A copy of a game must not know the original's future, which its generators hold.
template <class Rules>
void call_rekey(const Rules& rules, State& state, Random& chance, bool all = true) {
  if constexpr (has_generators) rules.rekey(state, chance, all);
}

template <class Rules, class... Memory>
constexpr auto resamples_with(int)
    -> decltype(void(some<const Rules>().resample(some<State>(), 0, some<Random>(), some<Memory>()...)),
                true) {
  return true;
}
template <class Rules, class... Memory>
constexpr bool resamples_with(...) {
  return false;
}

constexpr bool has_resample =
    Game::hidden_information && (resamples_with<Game>(0) || resamples_with<Game, Game::Memory>(0));

template <class Rules>
void call_resample(const Rules& rules, State& state, int player, Random& chance, Game::Memory* memory) {
  use_memory(rules, memory);
  if constexpr (resamples_with<Rules, typename Rules::Memory>(0))
    rules.resample(state, player, chance, *memory);
  else if constexpr (resamples_with<Rules>(0))
    rules.resample(state, player, chance);
}

// Calls `visit(bytes, count)` for each stretch that tells one position from another.
template <class Rules, class Visit>
void each_stretch(const Rules& rules, const State& state, Visit visit) {
  auto visit_state = [&](const State& own) {
    visit(reinterpret_cast<const char*>(&own) + Extras::chance_bytes, u32(sizeof own) - Extras::chance_bytes);
  };
  if constexpr (has_arena) {
    State ranked = state;
    u64 objects = rules.fingerprint(ranked);
    visit_state(ranked), visit(reinterpret_cast<const char*>(&objects), u32(sizeof objects));
  } else {
    visit_state(state);
  }
  if constexpr (is_spacious)
    visit(static_cast<const char*>(rules.memory) + Extras::chance_memory_bytes,
          Extras::kept_memory_bytes - Extras::chance_memory_bytes);
}

template <class Rules, class... Player>
constexpr auto fills_legal(int)
    -> decltype(some<Rules>().legal(some<State>(), Player{}..., some<LegalBits>()), true) {
  return Front::may_fill;
}
template <class Rules, class... Player>
constexpr bool fills_legal(...) {
  return false;
}

// A large set is better filled where it stands than returned. Unless told that it lies apart from the state,
// the compiler would read that again after each action that is added.
template <class Rules, class... Player>
void find_legal(LegalBits& __restrict__ legal, const Rules& rules, const State& __restrict__ state,
                Player... player) {
  if constexpr (fills_legal<Rules, Player...>(0)) {
    each_index<LegalBits::word_count>([&](int w) { legal.words[w] = 0; });
    rules.legal(state, player..., legal);
  } else {
    legal = rules.legal(state, player...);
  }
}

// `player` matters only in a simultaneous game. Stray bits from a careless game must not become actions.
template <class Rules>
void call_legal(const Rules& rules, const State& state, int player, LegalBits& legal) {
  if constexpr (!has_legal)
    legal = LegalBits::all();
  else if constexpr (simultaneous)
    find_legal(legal, rules, state, player);
  else
    find_legal(legal, rules, state);
  legal.words[LegalBits::word_count - 1] &= ~0u >> -Legal::size % 32u;
}

template <class Rules, class Set, int N>
void call_legal(const Rules& rules, const State& state, int, OwnLegal<Set, N>& legal) {
  legal = {rules.legal(state), false};
}

// If the game draws, the board must be zeros.
template <class Rules>
void call_observe(const Rules& rules, const State& state, int player, Board& board) {
  if constexpr (draws && players > 1)
    rules.draw(state, player, board);
  else if constexpr (draws)
    rules.draw(state, board);
  else if constexpr (observes_by_player && players > 1)
    board = rules.observe(state, player);
  else
    board = rules.observe(state);
}

template <class Rules = Game>
constexpr Bounds bounds_of_action(int value) {
  if constexpr (is_discrete)
    return {0, Rules::actions - 1};
  else
    return Rules::action_bounds(value);
}

// A float is passed on whatever its bounds, as in gymnasium, unless it is NaN. An Env gets that too.
inline bool is_in_space(const Action& action) {
  using Value = ActionShape::Value;
  bool holds = true;
  each_index<ActionShape::size>([&](int i) {
    Value value = value_at(action, i);
    if constexpr (is_one_of<Value, float, double>)
      holds &= is_env || value == value;
    else
      holds &= Value(bounds_of_action(i).low) <= value && value <= Value(bounds_of_action(i).high);
  });
  return holds;
}

}  // namespace vecsim::engine
