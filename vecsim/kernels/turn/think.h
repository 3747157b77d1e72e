// Plays a game's next step as a dry run, on a copy, so that a slow policy's choices are made ahead of it.
//
// A launch stops at a deadline, and the next plays the same moves again and goes on from there. So no launch
// is long, and the step itself then has only to look the choices up. The results do not depend on the pauses.
#pragma once
#include "kernels/turn/input.h"
#include "kernels/turn/turn.h"

// engine/players/thinker.py mirrors it.
struct Thinking {
  enum Task : u64 { choice, given_turn, policy_turn, reset, start } task;
  u64 duration;  // in nanoseconds
  u64* began;    // This is the earliest time at which any game began, with its bits inverted.
  u32* is_unfinished;
  const Game::Memory* game_memory;  // The batch's own is scratch.
  const u32* words;                 // `start` has the words of some States,
  const i64* places;                // and each game's place among them, or -1.
  Batch batch;
};

inline void dry_run(const Thinking& job, u32 game, Slot& slot) {
  const Batch& batch = job.batch;
  if (job.task == Thinking::reset) {
    if (!batch.input.data || batch.input.at<u8>(game)) reset_game(batch, game, slot);
  } else if (job.task == Thinking::start) {
    if (i64 place = job.places[game]; place >= 0)
      start_from(batch, game, slot, job.words + place * Striped<State>::word_count);
  } else {
    Choices choices = job.task == Thinking::given_turn ? read_choices(batch, game)
                                                       : Agent(batch, batch.policy, game).choose(slot);
    if (job.task == Thinking::choice || !is_slow<Opponent> || !OPPONENT) return;
    u32 events = play<false>(batch, game, slot, choices).events;
    end_if_over(slot, events);
    if (!batch.decisions[game].is_paused) restart_if_due(batch, game, slot, events);
  }
}

inline void think_ahead(const Thinking& job, u32 game) {
  Decisions& own = job.batch.decisions[game];
  if (own.is_done) return;
  u64 now = nanoseconds();
  own.deadline = smaller(now, ~atomic_max(job.began, ~now)) + job.duration;
  if (now < own.deadline) {
    if (!__is_empty(Game::Memory)) *memory_of(job.batch, game) = job.game_memory[game];
    own.is_paused = false;
    OpenSlot slot(job.batch, game);
    dry_run(job, game, slot);
    own.is_done |= !own.is_paused;
  }
  if (!own.is_done) set_word(job.is_unfinished, 1);
}
