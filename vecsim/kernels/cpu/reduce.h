// The reduction on the CPU: from game to a thread's rows, and from there to the ring.
#pragma once
#include "kernels/cpu/team.h"
#include "kernels/sinks/history.h"

inline void merge(Row& row, const Row& other) {
  UNROLL
  for (int which = 0; which < field::number; ++which) {
    u64& value = row.fields[which];
    value = field::is_sum(which) ? value + other.fields[which] : larger(value, other.fields[which]);
  }
}

// A thread's own rows, one for each step of the launch.
struct Tally {
  Row rows[launch_steps(MAX_LAUNCH_STEPS)];

  void add(u32 t, const Report& report) { merge(rows[t], Row::of(report)); }
};

// The frame of every kernel that records `steps` rows: calls `visit(tally, first, count)` for each tile.
template <u32 grain = TILE_GAMES, class Visit>
void with_history(const History& history, u32 games, u32 steps, Threads& threads, Visit visit) {
  // A single step would feel the threads taking turns at its row, so the first few leave theirs to the
  // caller.
  Tributary left[16];
  const u32 leavers = steps == 1 ? smaller(threads.most, 16u) : 0;
  for (u32 seat = 0; seat < leavers; ++seat) left[seat] = {};
  const u64 now = history.head->steps;
  auto work = [=, &history, &left](auto& queue) {
    const u32 seat = queue.stretches.seat();
    Tally tally;
    for (u32 t = 0; t < steps; ++t) tally.rows[t] = {};
    queue.each_tile([&](u32 first, u32 count) { visit(tally, first, count); });
    if (seat < leavers)
      left[seat] = {tally.rows[0]};
    else
      for (u32 t = 0; t < steps; ++t) merge_atomically(history.row(now + t), tally.rows[t]);
    if (seat == 0) history.tidy(steps, 0, 1);  // while the others finish
  };
  in_parallel<grain>(games, threads, work, steps);
  for (u32 seat = 0; seat < leavers; ++seat) merge(history.row(now), left[seat]);
  history.advance(now, steps);
}
