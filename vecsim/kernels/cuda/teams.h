// A policy at a warp's games. All lanes make each call.
//
// With teams, only a warp's first few lanes have a game. Each lends it to a team of lanes for the policy's
// part.
#pragma once
#include "kernels/cuda/share.h"

class LaneAgent {
 public:
  LaneAgent(const Batch& batch, const Place& place)
      : agent_(batch, batch.policy, place.game), is_taken_(place.is_taken) {}

  Choices choose(const Slot& slot) const { return is_taken_ ? agent_.choose(slot) : Choices{}; }

  // `play` makes the move from the choices.
  template <class Play>
  void take_turn(const Slot& slot, Choices& choices, const Move& move, Play play) const {
    if (!is_taken_) return;
    choices = agent_.choose(slot);
    play();
    agent_.learn(slot, move);
  }

 private:
  Agent<> agent_;
  bool is_taken_;
};

template <class Value>
Value from_lane(u32 lane, Value value) {
  static_assert(sizeof value % 4 == 0);
  u32 words[sizeof value / 4];
  copy_bytes(words, &value, sizeof value);
  UNROLL
  for (u32& word : words) word = __shfl_sync(whole_warp, word, lane);
  copy_bytes(&value, words, sizeof value);
  return value;
}

template <int size>
class TeamAgent {
 public:
  TeamAgent(const Batch& batch, const Place& place)
      : agent_(batch, batch.policy, game_of(place)),
        has_game_(game_of(place) < batch.games),
        is_taken_(place.is_taken) {}

  Choices choose(const Slot& slot) const {
    const Slot lent = from_lane(owner(), slot);
    return from_lane(lane_in_warp() * size, has_game_ ? agent_.choose(lent, Team<size>{}) : Choices{});
  }

  template <class Play>
  void take_turn(const Slot& slot, Choices& choices, const Move& move, Play play) const {
    choices = choose(slot);
    if (is_taken_) play();
    const Slot lent = from_lane(owner(), slot);
    const Move made = from_lane(owner(), move);
    if (has_game_) agent_.learn(lent, made, Team<size>{});
  }

 private:
  static u32 owner() { return lane_in_warp() / size; }
  static u32 game_of(const Place& place) { return place.game - lane_in_warp() + owner(); }

  Agent<> agent_;
  bool has_game_, is_taken_;
};

// A network takes the warp's games through the tensor cores together.
template <class Rule>
class NetworkAgent {
 public:
  NetworkAgent(const Batch& batch, const Place& place)
      : agent_(batch, batch.policy, smaller(place.game, batch.games - 1)), is_taken_(place.is_taken) {}

  Choices choose(const Slot& slot) const {
    Choices choices{};
    UNROLL_BY(1)
    for (int view = 0; view < views; ++view) {
      const u32 player = is_taken_ ? slot.viewer(view) : 0;
      const bool chooses = is_taken_ && !agent_.is_idle(slot, player);
      choices.values[view] = Rule::choose_together(agent_, slot, player, chooses);
    }
    return choices;
  }

  template <class Play>
  void take_turn(const Slot& slot, Choices& choices, const Move&, Play play) const {
    choices = choose(slot);
    if (is_taken_) play();
  }

 private:
  Agent<Rule> agent_;
  bool is_taken_;
};

using WarpAgent = Either<is_network<Policy> && __CUDA_ARCH__ >= 750, NetworkAgent<Policy>,
                         Either<team_size == 1, LaneAgent, TeamAgent<team_size>>>;
