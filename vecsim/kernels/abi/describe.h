// The facts about a game that are too many for `Facts`: its bounds, and its parameters with their
// defaults. engine/build/description.py reads them.
#pragma once
#include "kernels/abi/facts.h"

struct ParameterFacts {
  ShapeFacts shape;  // of a table's row
  i32 length;        // of a table, or else 0
};

struct Description {
  Tensor<double, 2>* bounds;  // of each value of a board, and then of an action
  ParameterFacts* parameters;
  char* defaults;  // end to end; null until their size is known
};

template <class Value>
const void* describe_parameter(const Value& value, ParameterFacts& facts, u64& bytes) {
  facts = {shape_facts<Value>(), 0}, bytes = ShapeOf<Value>::bytes;
  return &value;
}

template <class Row>
const void* describe_parameter(const Table<Row>& table, ParameterFacts& facts, u64& bytes) {
  static_assert(sizeof(Row) == ShapeOf<Row>::bytes, "a table's row is a number or a Tensor");
  facts = {shape_facts<Row>(), table.length}, bytes = table.length * sizeof(Row);
  return table.rows;
}

inline void fill_description(Description description) {
  auto write = [&](int i, Bounds bounds) { description.bounds[i] = {bounds.low, bounds.high}; };
  UNROLL_BY(1)
  for (int i = 0; i < BoardShape::size; ++i) write(i, Front::board_bounds(i));
  UNROLL_BY(1)
  for (int i = 0; i < ActionShape::size; ++i) write(BoardShape::size + i, bounds_of_action(i));
  Game rules{};
  each_parameter(rules, [&](int index, const auto& member) {
    u64 bytes;
    const void* data = describe_parameter(member, description.parameters[index], bytes);
    if (description.defaults) copy_bytes(description.defaults, data, bytes), description.defaults += bytes;
  });
}
