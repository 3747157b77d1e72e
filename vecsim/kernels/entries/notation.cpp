// Asks a header's `action_text` about legal actions. engine/positions/notation.py mirrors the struct.
#include "kernels/entries/parts.h"
#include "kernels/turn/tile.h"

constexpr int text_bytes = 32;

struct Naming {
  u64 parts, count;
  const i64 *rows, *actions;
  char* texts;  // they start as zeros
  Batch batch;
};

template <int capacity>
void put_text(char* place, const Text<capacity>& text) {
  static_assert(capacity <= text_bytes, "an action's Text has at most 32 bytes");
  for (int i = 0; i < capacity && text.bytes[i]; ++i) place[i] = text.bytes[i];
}

// A header may use the name for something else.
template <class Rules>
auto name_action(const Rules& rules, const State& state, u32 action, char* place)
    -> decltype(put_text(place, rules.action_text(state, action))) {
  put_text(place, rules.action_text(state, action));
}

template <class... Anything>
void name_action(const Anything&...) {}

inline void name_part(const Naming& job, u32 part) {
  each_item(job.count, job.parts, part, [&](u64 i) {
    OpenSlot slot(job.batch, job.rows[i]);
    u32 action = job.actions[i];
    if (slot.legal.has(action)) name_action(slot.rules, slot.state, action, job.texts + i * text_bytes);
  });
}

KERNEL(name_part, Naming)
