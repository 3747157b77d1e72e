// Turns a header's States into its Positions, and back. engine/positions/fields.py mirrors the structs.
#include "kernels/abi/facts.h"
#include "kernels/entries/parts.h"
#include "kernels/turn/move.h"

constexpr int most_fields = 32, longest_text = 1024;

struct FieldFacts {
  ShapeFacts shape;  // the kind 'S' is a text, of that width
  i32 offset, flag;  // in a Position, of its value and of `is_given`; -1 if it must be given
  i32 low, high;     // of a board's cells; of any other field, 1 and 0
};

// What the host is told.
struct Answer {
  i32 position_bytes, field_count;
  FieldFacts fields[most_fields];
  char text[longest_text];  // the fields' names, or the reason for a refusal
};

struct Conversion {
  enum Task : u64 { describe, to_positions, to_states, explain };

  u64 parts, count;
  Task task;
  u64 first;  // the items are from here on
  Answer* answer;
  void* positions;
  const i64* rows;  // these four: to_states, explain
  u32* words;
  Game::Memory* memory;
  bool* is_refused;
  Batch batch;
};

template <class Rules, class = void>
constexpr bool has_positions = false;
template <class Rules>
constexpr bool has_positions<Rules, decltype(void(Rules::Position::field_names()))> = true;

inline void tell(Answer& answer, const char* text) {
  for (int i = 0; i < longest_text - 1 && text[i]; ++i) answer.text[i] = text[i];
}

template <class Value>
FieldFacts field_facts(const char* start, const Value& value) {
  FieldFacts facts = {shape_facts<Value>(), i32(reinterpret_cast<const char*>(&value) - start), -1, 1, 0};
  if constexpr (is_same<Value, Game::Board>)
    facts.low = Front::cell_limits().low, facts.high = Front::cell_limits().high;
  return facts;
}

template <int capacity>
FieldFacts field_facts(const char* start, const Text<capacity>& text) {
  return {{'S', capacity, {}}, i32(text.bytes - start), -1, 1, 0};
}

template <class Value>
FieldFacts field_facts(const char* start, const Optional<Value>& optional) {
  FieldFacts facts = field_facts(start, optional.value);
  facts.flag = reinterpret_cast<const char*>(&optional.is_given) - start;
  return facts;
}

template <class Position>
void describe_position(Answer& answer) {
  static_assert(__is_trivially_copyable(Position), "a Position must be plain data");
  Position position{};
  answer.position_bytes = sizeof position;
  position.visit_fields([&](const auto&... fields) {
    static_assert(sizeof...(fields) <= most_fields, "a Position has at most 32 fields");
    ((answer.fields[answer.field_count++] = field_facts(reinterpret_cast<char*>(&position), fields)), ...);
  });
  tell(answer, Position::field_names());
}

// Only a game that declares a Memory is given one.
template <class Rules, class Position>
Reason call_set_position(const Rules& rules, State& state, const Position& position, Game::Memory* memory) {
  if constexpr (__is_empty(typename Rules::Memory))
    return rules.set_position(state, position);
  else
    return rules.set_position(state, position, *memory);
}

template <class Rules>
void convert(const Conversion& job, u64 i) {
  if constexpr (has_positions<Rules>) {
    using Position = typename Rules::Position;
    if (job.task == Conversion::describe) return describe_position<Position>(*job.answer);
    Position& position = static_cast<Position*>(job.positions)[i];
    const Rules rules = rules_of(job.batch, job.task == Conversion::to_positions ? i : job.rows[i]);
    State state = State();  // with any padding cleared
    if (job.task == Conversion::to_positions) {
      job.batch.tiles[i / TILE_GAMES].state.load(i % TILE_GAMES, state);
      position = rules.position(state);
    } else {
      if constexpr (persists)
        job.batch.tiles[job.rows[i] / TILE_GAMES].state.load(job.rows[i] % TILE_GAMES, state);
      Reason reason = call_set_position(rules, state, position, job.memory + i);
      copy_bytes(job.words + i * Striped<State>::word_count, &state, sizeof state);
      job.is_refused[i] = reason != nullptr;
      if (reason && job.task == Conversion::explain) tell(*job.answer, reason);
    }
  }
}

inline void convert_part(const Conversion& job, u32 part) {
  each_item(job.count, job.parts, part, [&](u64 i) { convert<Game>(job, job.first + i); });
}

KERNEL(convert_part, Conversion)
