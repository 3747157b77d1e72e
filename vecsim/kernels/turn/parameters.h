// The rules of one game, with its parameters and constants.
#pragma once
#include "kernels/abi/batch.h"

// Defines `each_parameter(rules, visit)` and `each_constant`, which call `visit(index, member)` for each.
#include "generated/parameters.h"

template <class Value>
void load_parameter(Value& value, const char* data, u64) {
  value = *reinterpret_cast<const Value*>(data);
}

template <class Row>
void load_parameter(Table<Row>& table, const char* data, u64 length) {
  table = {reinterpret_cast<const Row*>(data), i32(length)};
}

inline void load_constants(Game& rules, const Batch& batch) {
  each_constant(rules, [&](int index, auto& table) {
    load_parameter(table, batch.parameters[index].data, batch.parameters[index].length);
  });
}

inline u32* status_of(const Batch& batch, u32 game);

inline Game::Memory* memory_of(const Batch& batch, u32 game) {
  return static_cast<Game::Memory*>(batch.game_memory) + game;
}

template <class Rules>
void set_clocks(Rules& rules, const Batch& batch) {
  if constexpr (__is_base_of(Timed, Rules)) static_cast<Timed&>(rules) = batch.time;
}

// These three do nothing for a game that cannot raise.
template <class Rules>
void set_reporter(Rules& rules, const ErrorReporter& reporter) {
  if constexpr (may_raise) rules.reporter = reporter;
}

template <class Rules>
u32 fault_of(const Rules& rules) {
  if constexpr (may_raise) return rules.reporter.fault;
  return 0;
}

template <class Rules>
void raise_again(const Rules& rules) {
  if constexpr (may_raise) rules.reporter.raise(ErrorReporter::raised_earlier);
}

inline ErrorReporter reporter_for(const Batch& batch, u32 game) {
  return {batch.errors, DRY_RUN ? nullptr : status_of(batch, game), game, ErrorReporter::of_game};
}

inline Game rules_of(const Batch& batch, u32 game) {
  Game rules{};
  if constexpr (may_raise) set_reporter(rules, reporter_for(batch, game));
  each_parameter(rules, [&](int index, auto& member) {
    const Parameter& place = batch.parameters[index];
    load_parameter(member, place.data + game * place.stride, place.length);
  });
  load_constants(rules, batch);
  use_memory(rules, memory_of(batch, game));
  set_clocks(rules, batch);
  return rules;
}
