// A network's layers, and where their weights lie. network/shape.py says the same in Python.
//
// Inputs pass through `depth` layers of `width` rectified units, and then a linear head, whose last output is
// the value. With memory, a gated layer follows the first: memory += sigmoid(gate) * (tanh(news) - memory).
#pragma once
#include "games/kit/math.h"
#include "kernels/rules/traits.h"

namespace vecsim::network {

using engine::bits_as, engine::Either;

constexpr int round_up(int number, int multiple) { return (number + multiple - 1) / multiple * multiple; }

// A network is outside the promise of the same bits on every device, so a GPU may use its own quick
// functions.
#ifdef __CUDACC__
inline float exp_of(float x) { return __expf(x); }
inline float log_of(float x) { return __logf(x); }
inline float inverse_of(float x) { return __fdividef(1, x); }
#else
inline float exp_of(float x) { return math::exp(x); }
inline float log_of(float x) { return math::log(x); }
inline float inverse_of(float x) { return 1 / x; }
#endif

// NaN stays, so that training notices it.
inline float clamped(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

// Some cells of a board, from byte `start` on. If they have `values` values from `low` up, each cell has an
// input for every one of those but `blank`. Otherwise each is one input, which is normalised.
template <class Value, int start, int count, i64 low, int values, i64 blank>
struct Part {
  static constexpr int inputs = values ? count * (values - 1) : count, normalised = values ? 0 : count;

  static Value cell(const void* board, int i) {
    Value value;
    copy_bytes(&value, static_cast<const char*>(board) + start + i * sizeof value, sizeof value);
    return value;
  }

  // The inputs must be zeros. `scaling` has a mean and a factor for each that is normalised.
  template <class Number, class Row>
  static void encode(const void* board, const float* scaling, Row own) {
    each_index<count, 16>([&](int i) {
      Value value = cell(board, i);
      if constexpr (values == 0)
        own[i] = Number(clamped((float(value) - scaling[2 * i]) * scaling[2 * i + 1], -5, 5));
      else if (u64(i64(value) - low) < values && value != blank)
        own[values == 2 ? i : i * (values - 1) + int(value - low) - (value > blank)] = Number(1.f);
    });
  }

  static void copy_normalised(const void* board, float* cells) {
    each_index<normalised, 16>([&](int i) { cells[i] = cell(board, i); });
  }
};

template <class... Parts>
struct Inputs {
  static constexpr int count = (Parts::inputs + ... + 0), normalised = (Parts::normalised + ... + 0);

  template <class Number, class Row>
  static void encode(const void* board, const float* scaling, Row own) {
    ((Parts::template encode<Number>(board, scaling, own), own += Parts::inputs,
      scaling += 2 * Parts::normalised),
     ...);
  }

  static void copy_normalised(const void* board, float* cells) {
    ((Parts::copy_normalised(board, cells), cells += Parts::normalised), ...);
  }
};

// Some values of an action. Each has a logit for each of its choices, or if it has none, a normal
// distribution's mean and the logarithm of its deviation.
template <int values, int choice_count>
struct Run {
  static constexpr int count = values, choices = choice_count, outputs = choices ? choices : 2;
};

template <class... Runs>
struct Heads {
  static constexpr int values = (Runs::count + ...), outputs = ((Runs::count * Runs::outputs) + ...);

  // Calls `visit(run, value, first_output)` for each value.
  template <class Visit>
  static void each(Visit visit) {
    int value = 0, output = 0;
    auto each_of = [&](auto run) {
      each_index<run.count, 8>([&](int i) { visit(run, value + i, output + i * run.outputs); });
      value += run.count, output += run.count * run.outputs;
    };
    (each_of(Runs{}), ...);
  }
};

// A row of activations holds each hidden layer's in turn. The gated layer has the memory that it is given,
// its gates, its news, and the memory that it leaves. A layer reads from column `from`, and writes from `to`.
struct Layer {
  int inputs, outputs, from, to;
  int first,
      packed;  // where its weights begin: among the parameters, and in a copy that is packed for a crew

  // The parameters have a row for each input and one of biases.
  constexpr int stride() const { return round_up(outputs, 16); }
  constexpr int biases() const { return first + inputs * stride(); }
  constexpr int end() const { return biases() + stride(); }
  constexpr int packed_end() const { return packed + (round_up(inputs, 32) + 1) * round_up(outputs, 32); }
};

template <int number>
struct Nth {
  static constexpr int value = number;
};

template <int units, int depth, bool remembers, class OwnInputs, class OwnHeads>
struct Shape {
  using Inputs = OwnInputs;
  using Heads = OwnHeads;
  static constexpr bool has_memory = remembers;
  static constexpr int width = round_up(units, 32), outputs = Heads::outputs + 1;
  static constexpr int head = depth + has_memory, hidden = (depth + 4 * has_memory) * width;

  static constexpr Layer layer(int index) {
    if (index == 0) return {Inputs::count, width, 0, 0, 0, 0};
    const Layer before = layer(index - 1);
    if (has_memory && index == 1)
      return {2 * width, 2 * width, 0, 2 * width, before.end(), before.packed_end()};
    const int from = has_memory && index == 2 ? 4 * width : before.to;
    return {width, index == head ? outputs : width, from, from + width, before.end(), before.packed_end()};
  }

  // Calls `visit(Nth<index>)` for each layer from `first` to `last`, upwards or downwards.
  template <int first = 0, int last = head, class Visit>
  static void each_layer(Visit visit) {
    visit(Nth<first>{});
    if constexpr (first != last) each_layer<first + (first < last ? 1 : -1), last>(visit);
  }

  // After the weights come the factor by which rewards were scaled for the value, and the inputs' scaling.
  static constexpr int weight_count() { return layer(head).end(); }
  static constexpr int scaling() { return weight_count() + 2; }
  static constexpr int parameter_count() { return scaling() + 2 * Inputs::normalised; }
};

}  // namespace vecsim::network
