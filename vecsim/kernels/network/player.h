// A network as a policy of the game that has been included.
#pragma once
#include "games/kit/policy.h"
#include "kernels/network/distributions.h"

namespace vecsim::network {

// What a network remembers of one player's episode.
template <class Shape>
struct alignas(16) Recollection {
  float memory[Shape::width];
  Key episode;

  // Says whether it is another episode, and blanks the memory if so. After a trial, that is still news.
  bool enters(Key key, bool is_trial) {
    if (key.low == episode.low && key.high == episode.high) return false;
    *this = {{}, is_trial ? episode : key};
    return true;
  }
};

template <class OwnShape, bool is_greedy>
struct Player : PolicyDefaults, engine::Networked {
  using Shape = OwnShape;
  using Mask = Either<engine::is_discrete, engine::LegalBits, Unmasked>;
  static constexpr u64 parameter_count = Shape::parameter_count();
  static constexpr u64 effort =
      smaller(1 + Shape::weight_count() / 256, 499);  // It is never cut into slices.
  static constexpr bool always_legal = engine::is_discrete, learns = false;
  static constexpr Manner manner = is_greedy ? Manner::is_greedy : Manner::samples;

  struct Recollections {
    Recollection<Shape> of[engine::players];
  };
  using Memory = Either<Shape::has_memory, Recollections, PolicyDefaults::Memory>;

  // Gives that player's memory in this episode.
  static float* recall(Memory& memory, int player, Key episode, bool& begins, bool is_trial = false) {
    if constexpr (Shape::has_memory)
      return begins = memory.of[player].enters(episode, is_trial), memory.of[player].memory;
    return nullptr;
  }

  template <class Use>
  static void with_board(const Game& rules, const Game::State& state, int player, Use use) {
    alignas(8) Game::Board board;
    if constexpr (engine::draws) board = {};
    engine::call_observe(rules, state, player, board);
    use(&board);
  }

  template <class Own>
  static Mask mask_of(const Own& legal) {
    if constexpr (engine::is_discrete)
      return legal;
    else
      return {};
  }

  // A point from -1 to 1 spans a value's bounds, if it has both.
  static engine::Action action_of(const Draws<Shape>& draws) {
    using Value = engine::ActionShape::Value;
    engine::Action action;
    Shape::Heads::each([&](auto run, int i, int) {
      const Bounds bounds = engine::bounds_of_action(i);
      const float low = bounds.low, high = bounds.high, point = draws.values[i];
      const bool is_bounded = -1e30f < low && high < 1e30f;
      const float wanted = is_bounded ? (low + high) / 2 + (high - low) / 2 * point : point;
      if constexpr (run.choices)
        engine::value_at(action, i) = Value(bounds.low) + i32(point);
      else if (Value(0.5) == 0 || bounds.is_whole)
        engine::value_at(action, i) = larger(bounds.low, smaller<double>(bounds.high, math::round(wanted)));
      else
        engine::value_at(action, i) = wanted < low    ? Value(bounds.low)
                                      : wanted > high ? Value(bounds.high)
                                                      : Value(wanted);
    });
    return action;
  }

  static engine::Action action_for(const Outputs<Shape>& outputs, const Mask& mask, Random& random) {
    Draws<Shape> draws;
    draw(outputs, mask, manner, random, draws);
    return action_of(draws);
  }

  // All lanes of a warp call it, each for its own game.
  template <class Agent, class Slot>
  static engine::Action choose_together(const Agent& agent, const Slot& slot, u32 player, bool chooses) {
    bool begins;
    float* memory =
        Shape::has_memory && chooses ? recall(agent.memory(), player, slot.key, begins) : agent.parameters();
    Each<FullCrew, Outputs<Shape>> outputs;
    auto board = [&](int, auto use) { chooses ? with_board(slot.rules, slot.state, player, use) : void(); };
    if (FullCrew::is_due(chooses))
      evaluate<Shape, FullCrew>(agent.parameters(), board, {{memory}, {chooses}}, outputs);
    if (!chooses) return agent.idle_action();
    Random random = agent.random_for(slot, player);
    return action_for(outputs[0], mask_of(slot.legal_for(player)), random);
  }

  // One thread's choice: a CPU's, or an opponent's, whose lanes reply at different times.
  static engine::Action choose(const Position& position, Random& random, float* parameters, float* memory) {
    Each<Alone, Outputs<Shape>> outputs;
    with_board(position.rules, position.state, position.player,
               [&](const void* board) { evaluate_alone(parameters, board, memory, outputs); });
    return action_for(outputs[0], mask_of(position.legal), random);
  }

 private:
  using Alone = VectorCrew<1>;

  // A turn asks an opponent in several places, which share this.
  __attribute__((noinline)) static void evaluate_alone(const float* parameters, const void* board,
                                                       float* memory, Each<Alone, Outputs<Shape>>& outputs) {
    evaluate<Shape, Alone>(parameters, [&](int, auto use) { use(board); }, {{{memory}}, {{true}}}, outputs);
  }
};

}  // namespace vecsim::network
