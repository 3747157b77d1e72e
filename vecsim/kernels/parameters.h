// The rules of one game, with its parameters.
#pragma once
#include "kernels/batch.h"

// Defines `each_parameter(rules, visit)`, which calls `visit(index, member)` for each.
#include "generated/parameters.h"

template <class Value>
void load_parameter(Value& value, const char* data, u64) {
  value = *reinterpret_cast<const Value*>(data);
}

template <class Row>
void load_parameter(Table<Row>& table, const char* data, u64 length) {
  table = {reinterpret_cast<const Row*>(data), i32(length)};
}

inline Game rules_of(const Batch& batch, u32 game) {
  Game rules{};
  each_parameter(rules, [&](int index, auto& member) {
    const Parameter& place = batch.parameters[index];
    load_parameter(member, place.data + game * place.stride, place.length);
  });
  return rules;
}
