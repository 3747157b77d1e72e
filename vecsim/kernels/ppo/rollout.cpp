// A rollout and its advantages in one launch. A crew plays its games and runs the network on them by turns.
#include "kernels/outputs/outputs.h"
#include "kernels/ppo/advantages.h"
#ifdef __CUDACC__
#include "kernels/cuda/history/reduce.h"
#else
#include "kernels/cpu/reduce.h"
#endif

struct Rollout {
  Training job;
  Batch batch;
};

class Roller {
 public:
  Roller(const Rollout& rollout, u32 first) : job_(rollout.job), batch_(rollout.batch), first_(first) {
    Crew::each_row([&](int row) {
      Slot& slot = slots_[row];
      tile().load(game(row) % TILE_GAMES, slot);
      if (has_members) slot.rules = rules_of(batch_, smaller(game(row), batch_.games - 1));
      if (has_game(row)) open(slot, slot.rules);
      events_[row] = 0, is_cut_[row] = false;
    });
    if constexpr (Net::has_memory) keep_memories();
  }

  // There is one pass of the network for each step, one more before a restart if an episode has been cut, and
  // one at the end. All go through one copy of its code.
  template <class Tally>
  void roll(Tally& tally) {
    for (u32 t = 0;;) {
      const bool only_values = Crew::any(is_cut_) || t == job_.horizon;
      Crew::each_row([&](int row) {
        if (events_[row] & ended && !is_cut_[row])
          restart_if_due(batch_, game(row), slots_[row], ended), events_[row] = 0;
      });
      UNROLL_BY(1)
      for (int view = 0; view < views; ++view) think(t, view, only_values);
      if (!only_values) {
        Crew::each_row([&](int row) { play_step(t, row, tally); });
        ++t;
      } else if (Crew::any(is_cut_)) {
        Crew::each_row([&](int row) { is_cut_[row] = false; });
      } else {
        return;
      }
    }
  }

  void finish() {
    Crew::each_row([&](int row) {
      if (has_game(row)) tile().store(game(row) % TILE_GAMES, slots_[row]);
    });
    UNROLL_BY(1)
    for (int view = 0; view < views; ++view) {
      Each<float> choices, truncations, advantages, squares, returns;
      Crew::each_row([&](int row) {
        float& discounted = job_.returns[group(view) * group_rows + row];
        float own = discounted;
        Sums sums = estimate_advantages < seats == 2 &&
                    !has_reward_each > (job_, job_.samples_at(0, group(view)) + row, own);
        discounted = own;
        choices[row] = sums.choices, truncations[row] = sums.truncations, advantages[row] = sums.advantages;
        squares[row] = sums.squared_advantages, returns[row] = sums.squared_returns;
      });
      const Sums sums = {Crew::sum(choices), Crew::sum(truncations), Crew::sum(advantages),
                         Crew::sum(squares), Crew::sum(returns)};
      if (Crew::is_leader()) job_.sums[group(view)] = sums;
    }
  }

 private:
  u32 game(int row) const { return first_ + row; }
  u32 group(int view) const { return first_ / group_rows * views + view; }
  bool has_game(int row) const { return game(row) < batch_.games; }
  Tile& tile() const { return batch_.tiles[first_ / TILE_GAMES]; }
  Agent<> agent(int row) const { return {batch_, batch_.policy, smaller(game(row), batch_.games - 1)}; }

  // Against an opponent, one memory serves the learner on every seat.
  u32 seat_of(int row) const { return seats > 1 && has_game(row) ? slots_[row].mover() : 0; }
  u32 rememberer(int row, int view) const { return seats > 1 ? seat_of(row) : view; }

  template <class Rule = Policy>
  void keep_memories() const {
    Crew::each_row([&](int row) {
      const typename Rule::Memory& own = agent(row).memory();
      for (int i = 0; i < views * seats; ++i) {
        float* kept = job_.first_memories +
                      ((u64(group(i / seats)) * group_rows + row) * seats + i % seats) * Net::width;
        for (int unit = 0; unit < Net::width; ++unit) kept[unit] = has_game(row) ? own.of[i].memory[unit] : 0;
      }
    });
  }

  // Notes the choices of step t, or else the values that step t - 1 has led to.
  void think(u32 t, int view, bool only_values) {
    Each<bool> looks, begins;
    network::Recall<Crew> recall;
    Crew::each_row([&](int row) {
      const Slot& slot = slots_[row];
      looks[row] = has_game(row) && !slot.is_stopped();
      recall.keeps[row] = looks[row] && !only_values;
      recall.memory[row] = job_.parameters;  // A row with no game reads something harmless.
      begins[row] = !looks[row];
      if (Net::has_memory && looks[row])
        recall.memory[row] =
            Policy::recall(agent(row).memory(), rememberer(row, view), slot.key, begins[row], only_values);
    });
    InputView inputs = job_.inputs_at(t, group(view));
    network::encode<Net, Crew>(inputs, job_.parameters, [&](int row, auto use) {
      if (!looks[row]) return;
      const Slot& slot = slots_[row];
      Policy::with_board(slot.rules, slot.state, slot.viewer(view), [&](const void* board) {
        use(board);
        const u32 watched = game(row) * views + view;
        if (Net::Inputs::normalised && watched < watched_rows && t == watched * 7 % job_.horizon)
          Net::Inputs::copy_normalised(board, job_.raw_inputs + watched * Net::Inputs::normalised);
      });
    });
    Crew::Array<Net::hidden> hidden;
    Each<network::Outputs<Net>> outputs;
    network::forward<Net, Crew>(inputs, hidden, job_.weights(), recall, outputs);
    Crew::each_row([&](int row) {
      if (only_values)
        note_value(job_.samples_at(t - 1, group(view))[row], row, outputs[row].value(), t == job_.horizon);
      else
        note_choice(job_.samples_at(t, group(view))[row], row, view, outputs[row], begins[row]);
    });
  }

  void note_value(Sample& sample, int row, float value, bool is_last) const {
    if (is_cut_[row] || (is_last && !(sample.flags & Sample::ends_episode)))
      sample.flags |= Sample::is_cut, sample.last_value = value, sample.last_seat = seat_of(row);
  }

  void note_choice(Sample& place, int row, int view, const network::Outputs<Net>& outputs, bool begins) {
    const Slot& slot = slots_[row];
    const u32 player = has_game(row) ? slot.viewer(view) : 0;
    Sample sample{};
    choices_[row].values[view] = Agent<>::idle_action();
    if (has_game(row) && !agent(row).is_idle(slot, player)) {
      Random random = agent(row).random_for(slot, player);
      sample.flags = Sample::is_choice, sample.value = outputs.value();
      sample.mask = Policy::mask_of(slot.legal_for(player));
      sample.log_odds = network::draw(outputs, sample.mask, network::Manner::explores, random, sample.draws);
      choices_[row].values[view] = Policy::action_of(sample.draws);
    }
    flags_[row].values[view] = sample.flags |= begins * Sample::begins;
    sample.seat = seat_of(row);
    place = sample;
  }

  template <class Tally>
  void play_step(u32 t, int row, Tally& tally) {
    Slot& slot = slots_[row];
    const u32 mover = seat_of(row);
    Move move{};
    if (has_game(row)) move = play<Policy::always_legal>(batch_, game(row), slot, choices_[row]);
    if (Crew::is_due(move.events & eventful))
      Sinks::after_events(batch_, tally, t, report_of(slot, game(row), move.events));
    end_if_over(slot, move.events);
    events_[row] = move.events, is_cut_[row] = move.events & truncated;
    each_index<views, 4>([&](int view) {
      Sample& sample = job_.samples_at(t, group(view))[row];
      if (move.events & ended)
        sample.flags = flags_[row].values[view] | Sample::ends_episode |
                       (move.events & terminated ? Sample::terminates : 0);
      each_index<seats, 4>([&](int seat) {
        const float reward = shown_reward(slot, move.reward, has_reward_each ? view + seat : 0);
        sample.rewards[seat] = has_reward_each || seat == mover ? reward : -reward;
      });
    });
  }

  const Training& job_;
  const Batch& batch_;
  const u32 first_;
  Each<Slot> slots_;
  Each<Choices> choices_;
  Each<Tensor<u16, views>> flags_;
  Each<u32> events_;   // of the last step, until the game has restarted
  Each<bool> is_cut_;  // Its last position has yet to be valued.
};

template <class Tally>
void roll_out_crew(const Rollout& rollout, u32 first, Tally& tally) {
  Roller roller(rollout, first);
  roller.roll(tally);
  roller.finish();
}

#ifdef __CUDACC__

extern "C" __global__ void __launch_bounds__(ROLLING_THREADS, 1) roll_out(const Rollout rollout) {
  wait_for_earlier_kernels();
  with_warp_history<true, false>(rollout.batch.history, rollout.job.horizon,
                                 [&](auto& tally, u32 block, u32) {
                                   const u32 first = block * blockDim.x + threadIdx.x - lane_in_warp();
                                   if (first < rollout.batch.games) roll_out_crew(rollout, first, tally);
                                 });
}

#else

EXPORTED void roll_out(const Rollout& rollout, Threads& threads) {
  with_history<group_rows>(rollout.batch.history, rollout.batch.games, rollout.job.horizon, threads,
                           [&](Tally& tally, u32 first, u32) { roll_out_crew(rollout, first, tally); });
}

#endif
