// Random play for `check_game`, in a process of its own and with the compiler's checks on. It writes lines of
// tab-separated fields to standard error: one for each fault, and after each step hashes of what the rules
// gave.
#include "kernels/cpu/team.h"
#include "kernels/outputs/views.h"
#include "kernels/turn/turn.h"

extern "C" int dprintf(int file, const char* format, ...);
extern "C" void* calloc(__SIZE_TYPE__ count, __SIZE_TYPE__ size);
extern "C" [[noreturn]] void _exit(int status);

static u32 current_game, current_step;

// Each place in the source is reported once.
extern "C" void vecsim_report(const char* fault, const char* file, u32 line, i64 value, bool is_fatal) {
  static bool reported[1 << 16];
  bool& is_known = reported[u16(line * 31 + u64(fault) + 7 * u64(file))];
  if (is_fatal || !is_known)
    dprintf(2, "fault\t%s\t%u\t%u\t%lld\t%u\t%s\n", fault, current_game, current_step, value, line, file);
  is_known = true;
  if (is_fatal) _exit(0);
}

// What the sanitizer's checks call, in place of its run-time library.
struct Site {
  const char* file;
  u32 line;
};
extern "C" void __ubsan_handle_out_of_bounds(void* site, void* index) {
  vecsim_report("index", static_cast<Site*>(site)->file, static_cast<Site*>(site)->line, i32(u64(index)),
                true);
}
extern "C" void __ubsan_handle_divrem_overflow(void* site, void*, void*) {
  vecsim_report("division", static_cast<Site*>(site)->file, static_cast<Site*>(site)->line, 0, true);
}
extern "C" void __ubsan_handle_missing_return(void* site) {
  vecsim_report("return", static_cast<Site*>(site)->file, static_cast<Site*>(site)->line, 0, true);
}
extern "C" void __ubsan_handle_shift_out_of_bounds(void* site, void*, void* distance) {
  vecsim_report("shift", static_cast<Site*>(site)->file, static_cast<Site*>(site)->line, i32(u64(distance)),
                false);
}
extern "C" void __ubsan_handle_float_cast_overflow(void* site, void*) {
  vecsim_report("cast", static_cast<Site*>(site)->file, static_cast<Site*>(site)->line, 0, false);
}

struct Hashes {
  u64 reward, end, board, legal, measures, planes;

  static void add(u64& hash, const void* data, u64 size) {
    for (u64 start = 0, word; start < size; start += 8) {
      copy_bytes(&(word = 0), static_cast<const char*>(data) + start, smaller<u64>(8, size - start));
      hash = scrambled(hash + word);
    }
  }

  // A header may use the name `planes` for something else, as long as nobody asks for them.
  template <class Rules, class... Player>
  auto add_planes(const Rules& rules, const State& state, Player... player)
      -> decltype(void(rules.planes(state, player...).sets)) {
    auto shown = rules.planes(state, player...);
    add(planes, &shown, sizeof shown);
  }

  template <class... Anything>
  void add_planes(const Anything&...) {}

  void add_mask(const LegalBits& bits) { add(legal, &bits, sizeof bits); }

  // A game's own set tells of its members in five ways, which must agree.
  template <class Set, int N>
  void add_mask(const OwnLegal<Set, N>& own) {
    LegalBits listed{}, ranked{}, held = LegalBits::where([&](u32 action) { return own.has(action); });
    u32 visits = 0;
    own.each([&](u32 action) { listed.add(action), ++visits; });
    for (u32 rank = 0; rank < smaller(own.count(), visits); ++rank) ranked.add(own.nth(rank));
    if (listed != held || ranked != held || visits != held.count() || own.count() != visits ||
        own.any() != held.any())
      vecsim_report("set", "", 0, 0, true);
    add_mask(held);
  }

  void add(const Slot& slot, const Move& move) {
    add(reward, &move.reward, sizeof(Reward)), end = scrambled(end + (move.events & terminated));
    // Before `observe` takes it for an index. Only if it takes a player is it given a final state's mover.
    bool is_over = move.events & ended;
    if (slot.mover() >= players && (observes_by_player || !is_over))
      vecsim_report("mover", "", 0, i32(slot.mover()), true);

    alignas(16) static i8 part[Boards::part_size];
    for (int view = 0; view < views; ++view) {
      Boards::write(part, slot, slot.viewer(view));
      add(board, part, sizeof part);
      if (!simultaneous || !(move.events & terminated)) add_mask(slot.legal_for(view));
    }
    for (int player = 0; has_views && views < players && !is_over && player < players; ++player) {
      GameState copy = slot;
      write_view(part, copy, player);
      add(board, part, sizeof part);
    }
    add_planes(slot.rules, slot.state);
    for (int player = 0; player < players; ++player) add_planes(slot.rules, slot.state, player);

    Report report = report_of(slot, 0, move.events);
    report.each_measure([&](int index, auto value) {
      if (index >= own_measures) return;
      add(measures, &value, sizeof value);
      if (!is_in_range(value)) vecsim_report("measure", "", 0, index, false);
    });
  }
};

// Says whether it has changed anything.
static bool try_resample(const Batch& batch, const Slot& slot) {
  static Game::Memory memory;
  alignas(16) static i8 seen[2][Boards::part_size];
  const Game::Memory& own = *memory_of(batch, current_game);
  GameState other = slot;
  copy_bytes(&other.state, &slot.state, sizeof(State)), copy_bytes(&memory, &own, bytes_of<Game::Memory>);
  Random random(slot.key, current_step, Random::for_policy);
  call_resample(other.rules, other.state, slot.mover(), random, &memory);
  call_legal(other.rules, other.state, slot.mover(), other.legal);
  Hashes shown[2] = {};
  u64 held[2] = {};
  for (int side = 0; side < 2; ++side) {
    const GameState& now = side ? other : static_cast<const GameState&>(slot);
    if (now.mover() != slot.mover()) vecsim_report("resample", "", 0, slot.mover(), true);
    Boards::write(seen[side], now, slot.mover());
    Hashes::add(shown[side].board, seen[side], sizeof seen[side]), shown[side].add_mask(now.legal);
    Hashes::add(held[side], &now.state, sizeof(State));
    Hashes::add(held[side], side ? &memory : &own, bytes_of<Game::Memory>);
  }
  if (shown[0].board != shown[1].board || shown[0].legal != shown[1].legal)
    vecsim_report("resample", "", 0, slot.mover(), true);
  return held[0] != held[1];
}

EXPORTED void audit(u32 games, u32 steps, u32 max_turns, u64 seed, const Parameter* parameters) {
  Batch batch{};
  batch.parameters = parameters;
  batch.game_memory = calloc(games, sizeof(Game::Memory));
  batch.seed = seed, batch.reseed = true, batch.max_turns = max_turns ? max_turns : Game::max_turns;
  Slot* slots = static_cast<Slot*>(calloc(games, sizeof(Slot)));
  bool has_redrawn = false;
  for (current_step = 0; current_step <= steps; ++current_step) {
    Hashes hashes{};
    for (current_game = 0; current_game < games; ++current_game) {
      Slot& slot = slots[current_game];
      Move move{};
      if (current_step == 0)
        reset_game(batch, current_game, slot);
      else if (slot.can_move())
        move = play<true>(batch, current_game, slot, Agent(batch, batch.policy, current_game).choose(slot));
      hashes.add(slot, move);
      if (restart_if_due(batch, current_game, slot, move.events)) hashes.add(slot, {});
      if (has_resample && !simultaneous && slot.can_move()) has_redrawn |= try_resample(batch, slot);
    }
    if (has_resample && !simultaneous && current_step == steps && !has_redrawn)
      current_game = 0, vecsim_report("idle", "", 0, 0, true);
    dprintf(2, "step\t%llx\t%llx\t%llx\t%llx\t%llx\t%llx\n", hashes.reward, hashes.end, hashes.board,
            hashes.legal, hashes.measures, hashes.planes);
  }
}
