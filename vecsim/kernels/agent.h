// A compiled-in policy, at one game.
#pragma once
#include "kernels/move.h"

template <class Rule = Policy>
class Agent {
 public:
  Agent(const Batch& batch, const PolicyBuffers& buffers, u32 game)
      : parameters_(buffers.parameters + game * buffers.parameter_stride),
        memory_(static_cast<typename Rule::Memory*>(buffers.memory) + game),
        game_memory_(memory_of(batch, game)) {}

  u32 choose(const Slot& slot) const {
    if (is_waiting(slot) || slot.early_end) return 0;
    Random random(slot.key, slot.moves() + 1, Random::for_policy);
    return Rule::choose(as_in_self_play(slot), random, parameters_, *memory_);
  }

  void learn(const Slot& slot, Move move) const {
    if (!(move.events & waited))
      Rule::learn(as_in_self_play(slot), {move.reward, (move.events & terminated) != 0}, parameters_,
                  *memory_);
  }

 private:
  // So a policy plays alike on either side of `opponent=`, and without one.
  Position as_in_self_play(const Slot& slot) const {
    return {slot.state, slot.legal, slot.seat ? -slot.score : slot.score, slot.moves(), game_memory_};
  }

  float* parameters_;
  typename Rule::Memory* memory_;
  const Game::Memory* game_memory_;
};
