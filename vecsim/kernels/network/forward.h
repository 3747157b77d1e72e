// From a crew's boards to the network's outputs.
#pragma once
#include "kernels/network/vectors.h"
#if __CUDA_ARCH__ >= 750
#include "kernels/network/tensor_cores.h"
#endif

namespace vecsim::network {

// The best crew that the device has. A GPU from before Turing has no tensor cores.
#if __CUDA_ARCH__ >= 750
using FullCrew = TensorCrew;
#else
using FullCrew = VectorCrew<32>;
#endif

template <class Crew, class Value>
using Each = typename Crew::template Each<Value>;

template <class Shape>
struct alignas(16) Outputs {
  float values[round_up(Shape::outputs, 32)];

  float value() const { return values[Shape::outputs - 1]; }
};

// A policy reads its parameters as they are. Training keeps a packed copy of the matrices.
template <class Number>
struct Weights {
  const float* parameters;
  const Number* matrices;
  bool is_packed;

  const Number* of(Layer layer) const { return matrices + (is_packed ? layer.packed : layer.first); }
};

inline Weights<float> plain_weights(const float* parameters) { return {parameters, parameters, false}; }

// Where a row's memory is, and whether this pass leaves the new one there. A row that does not may share
// another's.
template <class Crew>
struct Recall {
  Each<Crew, float*> memory;
  Each<Crew, bool> keeps;
};

inline float sigmoid_of(float x) { return inverse_of(1 + exp_of(clamped(-x, -30, 30))); }

// `board(row, use)` calls `use` with the row's board, unless it has none.
template <class Shape, class Crew, class Matrix, class Board>
void encode(Matrix& inputs, const float* parameters, Board board) {
  Crew::template fill<Shape::Inputs::count>(inputs, [&](int row, auto own) {
    board(row, [&](const void* bytes) {
      Shape::Inputs::template encode<typename Crew::Number>(bytes, parameters + Shape::scaling(), own);
    });
  });
}

template <class Shape, class Crew, class In, class Hidden, class Number>
void forward(const In& inputs, Hidden& hidden, Weights<Number> weights, const Recall<Crew>& recall,
             Each<Crew, Outputs<Shape>>& outputs) {
  using Piece = typename Crew::Piece;
  constexpr int width = Shape::width;
  Shape::each_layer([&](auto nth) {
    constexpr int index = decltype(nth)::value;
    constexpr Layer layer = Shape::layer(index);
    constexpr bool is_gated = Shape::has_memory && index == 1;
    auto finish = [&](int slot, int column, Piece sums) {
      const Piece biases = Crew::load_floats(weights.parameters + layer.biases(), column, layer.stride());
      each_index<Crew::piece>([&](int i) {
        const float sum = sums[i] + biases[i];
        if constexpr (is_gated) {
          const float factor = column < width ? 1 : 2;  // A tanh is a sigmoid stretched.
          sums[i] = factor * sigmoid_of(factor * sum) - (factor - 1);
        } else {
          sums[i] = index < Shape::head && sum < 0 ? 0 : sum;
        }
      });
      if constexpr (index == Shape::head)
        Crew::template hand_out<Shape::outputs>(slot, column, sums, outputs);
      else
        hidden.store(slot, layer.to + column, sums);
    };

    if constexpr (is_gated)
      Crew::template each_piece<width>([&](int slot, int column) {
        hidden.store(slot, width + column,
                     Crew::load_floats(Crew::of_slot(recall.memory, slot), column, width));
      });
    if constexpr (index == 0)
      Crew::template multiply<layer.inputs, layer.outputs, 0>(inputs, weights.of(layer), finish);
    else
      Crew::template multiply<layer.inputs, layer.outputs, layer.from>(hidden, weights.of(layer), finish);
    if constexpr (is_gated)
      Crew::template each_piece<width>([&](int slot, int column) {
        float* place = Crew::of_slot(recall.memory, slot);
        Piece memory = Crew::load_floats(place, column, width);
        const Piece gates = hidden.load(slot, 2 * width + column),
                    news = hidden.load(slot, 3 * width + column);
        each_index<Crew::piece>([&](int i) { memory[i] += gates[i] * (news[i] - memory[i]); });
        hidden.store(slot, 4 * width + column, memory);
        if (Crew::of_slot(recall.keeps, slot)) Crew::store_floats(place, column, memory);
      });
    if constexpr (is_gated) Crew::wait();
  });
}

// The whole way, for one who keeps none of the activations.
template <class Shape, class Crew, class Board>
void evaluate(const float* parameters, Board board, const Recall<Crew>& recall,
              Each<Crew, Outputs<Shape>>& outputs) {
  typename Crew::template Array<Shape::Inputs::count> inputs;
  typename Crew::template Array<Shape::hidden> hidden;
  encode<Shape, Crew>(inputs, parameters, board);
  forward<Shape, Crew>(inputs, hidden, plain_weights(parameters), recall, outputs);
}

}  // namespace vecsim::network
