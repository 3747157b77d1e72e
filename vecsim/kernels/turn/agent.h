// A compiled-in policy, at one game. Any `team` is passed on to it.
#pragma once
#include "kernels/turn/move.h"

template <class Rule = Policy>
class Agent {
 public:
  // Each member of a lineup numbers its faults from 0, so each has a flag of its own.
  Agent(const Batch& batch, const PolicyBuffers& buffers, u32 game, u32 member = 0)
      : parameters_(buffers.parameters + game * buffers.parameter_stride),
        memory_(static_cast<typename Rule::Memory*>(buffers.memory) + game),
        game_memory_(memory_of(batch, game)),
        decisions_(has_decisions && batch.decisions ? batch.decisions + game : nullptr),
        reporter_{batch.errors + (batch.errors ? member : 0), nullptr, game,
                  &buffers == &batch.policy ? ErrorReporter::of_policy : ErrorReporter::of_opponent} {}

  float* parameters() const { return parameters_; }
  typename Rule::Memory& memory() const { return *memory_; }

  // A change of parameters may leave no action, and a policy counts on having one.
  static bool is_idle(const Slot& slot, u32 player) {
    return is_waiting(slot) || slot.early_end ||
           (has_legal && has_parameters && !slot.legal_for(player).any());
  }

  // It is ignored, but must be in the action space.
  static Action idle_action() {
    Action action{};
    for (int i = 0; is_same<ActionShape::Value, i32> && i < ActionShape::size; ++i)
      value_at(action, i) = bounds_of_action(i).low;
    return action;
  }

  // Players who choose at once each have a stream, and so have the games that share an opening.
  static Random random_for(const Slot& slot, u32 player) {
    u32 own = (simultaneous ? player * 0xbb67ae85 : 0) + (OPENINGS ? slot.seat * 0xa54ff53a : 0);
    return Random(slot.key, slot.moves() + 1, Random::Stream(Random::for_policy + own));
  }

  template <class... Team>
  Action choose_for(const Slot& slot, u32 player, Team... team) const {
    if (is_idle(slot, player)) return idle_action();
    if constexpr (has_decisions)
      if (auto* found = decisions_ ? decisions_->find(slot) : nullptr) return as_action(found->action);
    Random random = random_for(slot, player);
    return with_position(slot, player, [&](const Position& position) -> Action {
#if DRY_RUN
      return decide<Rule>(*decisions_, slot.key, position, random, parameters_, *memory_);
#else
      return call_choose<Rule>(slot.key, position, random, parameters_, *memory_, team...);
#endif
    });
  }

  template <class... Team>
  Choices choose(const Slot& slot, Team... team) const {
    Choices choices;
    each_mover([&](int view) {
      if (view < views) choices.values[view] = choose_for(slot, slot.viewer(view), team...);
    });
    return choices;
  }

  template <class... Team>
  void learn(const Slot& slot, const Move& move, Team... team) const {
    if (move.events & waited) return;
    with_position(slot, slot.viewer(0), [&](const Position& position) {
      Rule::learn(position, {move.reward, (move.events & terminated) != 0}, parameters_, *memory_, team...);
    });
  }

 private:
  static Action as_action(u32 number) {
    Action action{};
    value_at(action, 0) = number;
    return action;
  }

  // The position is as in self-play, so a policy plays alike on either side of `opponent=`, and without one.
  template <class Use>
  auto with_position(const Slot& slot, u32 player, Use use) const {
    const Position position{slot.state,
                            slot.legal_for(player),
                            for_other_if(slot.seat, slot.score),
                            slot.moves(),
                            game_memory_,
                            int(player),
                            slot.rules,
                            reporter_};
    return use(position);
  }

  float* parameters_;
  typename Rule::Memory* memory_;
  const Game::Memory* game_memory_;
  Decisions* decisions_;
  ErrorReporter reporter_;
};
