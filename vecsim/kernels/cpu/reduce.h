// The reduction on the CPU: from game to a thread's rows, and from there to the ring.
#pragma once
#include "kernels/cpu/team.h"
#include "kernels/sinks/history.h"

// A thread's own rows, one for each step of the launch.
struct Tally {
  Row rows[launch_steps(MAX_LAUNCH_STEPS)];

  void add(u32 t, const Report& report) {
    Row one = Row::of(report);
    UNROLL
    for (int which = 0; which < field::number; ++which) {
      u64& value = rows[t].fields[which];
      value = field::is_sum(which) ? value + one.fields[which] : larger(value, one.fields[which]);
    }
  }
};

// The frame of every kernel that records `steps` rows: calls `visit(tally, first, count)` for each tile.
template <class Visit>
void with_history(const History& history, u32 games, u32 steps, u32 threads, Visit visit) {
  in_parallel(games, threads, [&](auto& queue) {
    Tally tally;
    for (u32 t = 0; t < steps; ++t) tally.rows[t] = {};
    queue.each_tile([&](u32 first, u32 count) { visit(tally, first, count); });
    for (u32 t = 0; t < steps; ++t) merge_atomically(history.row(history.head->steps + t), tally.rows[t]);
  });
  history.tidy(steps, 0, 1);
  history.advance(history.head->steps, steps);
}
