// A crew that is one thread: a CPU's, which works on its rows in vectors, or a GPU's with one row.
//
// A crew takes some rows through a network together. This one and that of tensor_cores.h have the same
// members. A matrix is worked on in pieces of a row, each named by a slot and a column.
#pragma once
#include "kernels/network/shape.h"

namespace vecsim::network {

#if defined(__AVX512F__)
constexpr int vector_floats = 16, vector_registers = 32;
#elif defined(__AVX__)
constexpr int vector_floats = 8, vector_registers = 16;
#else
constexpr int vector_floats = 4, vector_registers = 32;
#endif

#ifdef __CUDACC__

struct alignas(16) Vector {
  float values[vector_floats];

  float& operator[](int i) { return values[i]; }
  float operator[](int i) const { return values[i]; }
};
inline Vector vector_at(const float* floats) { return *reinterpret_cast<const Vector*>(floats); }

#else

using Vector = float __attribute__((vector_size(4 * vector_floats)));
inline Vector vector_at(const float* floats) {
  Vector vector;
  copy_bytes(&vector, floats, sizeof vector);
  return vector;
}

#endif

inline void add_product(Vector& sum, float factor, Vector vector) {
#if defined(__clang__) && !defined(__CUDACC__)
#pragma clang fp contract(fast)
  sum += factor * vector;
#elif defined(__AVX512F__)
  sum = __builtin_ia32_vfmaddps512_mask(factor - Vector{}, vector, sum, -1, 4);
#elif defined(__FMA__)
  sum = __builtin_ia32_vfmaddps256(factor - Vector{}, vector, sum);
#elif defined(__CUDACC__)
  each_index<vector_floats>([&](int i) { sum[i] = __fmaf_rn(factor, vector[i], sum[i]); });
#else
  sum += factor * vector;
#endif
}

template <int row_count>
struct VectorCrew {
  using Number = float;
  using Piece = Vector;
  static constexpr int rows = row_count, piece = vector_floats;

  static constexpr int padded(int columns) { return round_up(columns, piece); }

  // A value for each row that this thread looks after.
  template <class Value>
  struct Each {
    Value values[rows];

    Value& operator[](int row) { return values[row]; }
    const Value& operator[](int row) const { return values[row]; }
  };

  template <class Visit>
  static void each_row(Visit visit) {
    UNROLL_BY(1)
    for (int row = 0; row < rows; ++row) visit(row);
  }

  // Gives a piece's owner the value of its row.
  template <class Value>
  static Value of_slot(const Each<Value>& each, int slot) {
    return each[slot];
  }

  static bool any(const Each<bool>& each) {
    bool result = false;
    for (bool own : each.values) result |= own;
    return result;
  }

  static float sum(const Each<float>& each) {
    float result = 0;
    for (float own : each.values) result += own;
    return result;
  }

  // Within `each_row`, it says whether a call that all the crew's threads must make together is due.
  static bool is_due(bool own) { return own; }
  static bool is_leader() { return true; }
  static void wait() {}

  // A matrix in memory takes `rows * padded(columns)` numbers.
  template <int columns>
  struct View {
    float* numbers;

    View from(int column) const { return {numbers + column}; }
    float* row(int slot) const { return numbers + slot * padded(columns); }
    Piece load(int slot, int column) const { return vector_at(row(slot) + column); }
    void store(int slot, int column, Piece own) const { store_floats(row(slot), column, own); }
  };

  template <int columns>
  struct Array {
    alignas(Vector) mutable float numbers[rows * padded(columns)];

    float* row(int slot) const { return numbers + slot * padded(columns); }
    Piece load(int slot, int column) const { return vector_at(row(slot) + column); }
    void store(int slot, int column, Piece own) const { store_floats(row(slot), column, own); }
  };

  static Piece load_floats(const float* row, int column, int /* columns */) {
    return vector_at(row + column);
  }
  static void store_floats(float* row, int column, Piece own) { copy_bytes(row + column, &own, sizeof own); }

  template <int columns, class Visit>
  static void each_piece(Visit visit) {
    for (int slot = 0; slot < rows; ++slot)
      for (int column = 0; column < columns; column += piece) visit(slot, column);
  }

  // Calls `write(row, numbers)` for each row, which is zeros until then.
  template <int columns, class Matrix, class Write>
  static void fill(Matrix& matrix, Write write) {
    each_piece<columns>([&](int slot, int column) { matrix.store(slot, column, Piece{}); });
    each_row([&](int row) { write(row, matrix.row(row)); });
  }

  // The reverse, for one piece. Each row has room for whole pieces.
  template <int columns, class Row>
  static void hand_out(int slot, int column, Piece own, Each<Row>& each) {
    store_floats(each[slot].values, column, own);
  }

  static constexpr int packed_place(int input, int output, int /* inputs */, int outputs) {
    return input * round_up(outputs, 16) + output;
  }

  // Multiplies some columns by a matrix of weights, and calls `finish(slot, column, sums)` for each piece.
  template <int inputs, int outputs, int from, class Matrix, class Finish>
  static void multiply(const Matrix& matrix, const float* weights, Finish finish) {
    constexpr int across = pieces_at_once(outputs), down = smaller(rows, larger(4, 8 / across));
    UNROLL_BY(1)
    for (int column = 0; column < outputs; column += across * piece) {
      UNROLL_BY(1)
      for (int slot = 0; slot < rows; slot += down) {
        Block<down, across> block{};
        const float* own = matrix.row(slot) + from;
        const int stride = matrix.row(1) - matrix.row(0);
        block.add(
            inputs, [&](int i, int input) { return own[i * stride + input]; }, weights + column,
            round_up(outputs, 16));
        block.each([&](int i, int j, Piece sums) { finish(slot + i, column + j * piece, sums); });
      }
    }
  }

  static constexpr int gradient_place(int input, int output, int inputs, int outputs) {
    return packed_place(input, output, inputs, outputs);
  }

  // Sums, over `count` pairs of matrices, the products of each input and each delta, and the deltas
  // themselves. It calls `add(place, sum)` for each.
  template <int inputs, int outputs, int from, int to, class In, class Deltas, class Add>
  static void add_gradient(u32 count, In in, Deltas deltas, u32& /* jobs */, Add add) {
    constexpr int across = pieces_at_once(outputs), down = 4;
    auto add_piece = [&](int input, int column, Piece sums) {
      const int place = gradient_place(input, column, inputs, outputs);
      for (int i = 0; i < piece; ++i) add(place + i, sums[i]);
    };
    UNROLL_BY(1)
    for (int column = 0; column < outputs; column += across * piece) {
      UNROLL_BY(1)
      for (int input = 0; input < inputs; input += down) {
        Block<down, across> block{};
        for (u32 pair = 0; pair < count; ++pair) {
          const auto own = in(pair);
          const auto delta = deltas(pair);
          block.add(
              rows, [&](int i, int slot) { return own.row(slot)[from + input + i]; },
              delta.row(0) + to + column, delta.row(1) - delta.row(0));
        }
        block.each([&](int i, int j, Piece sums) {
          if (input + i < inputs) add_piece(input + i, column + j * piece, sums);
        });
      }
      Block<1, across> block{};
      for (u32 pair = 0; pair < count; ++pair) {
        const auto delta = deltas(pair);
        block.add(
            rows, [](int, int) { return 1.f; }, delta.row(0) + to + column, delta.row(1) - delta.row(0));
      }
      block.each([&](int, int j, Piece sums) { add_piece(inputs, column + j * piece, sums); });
    }
  }

 private:
  static constexpr int pieces_at_once(int outputs) {
    int count = rows == 1 ? 8 : vector_registers / 8;
    while (padded(outputs) / piece % count) count /= 2;
    return count;
  }

  // Sums that stay in registers, and are enough to hide an addition's latency.
  template <int down, int across>
  struct Block {
    Piece sums[down][across];

    template <class Factor>
    void add(int count, Factor factor, const float* vectors, int stride) {
      UNROLL_BY(2)
      for (int k = 0; k < count; ++k) {
        Piece own[across];
        each_index<across>([&](int j) { own[j] = vector_at(vectors + k * stride + j * piece); });
        each_index<down>([&](int i) {
          const float each = factor(i, k);
          each_index<across>([&](int j) { add_product(sums[i][j], each, own[j]); });
        });
      }
    }

    template <class Visit>
    void each(Visit visit) const {
      each_index<down>([&](int i) { each_index<across>([&](int j) { visit(i, j, sums[i][j]); }); });
    }
  };
};

}  // namespace vecsim::network
