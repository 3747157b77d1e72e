// A crew that is a warp, with a row for each lane. All lanes make each call. vectors.h describes the members.
//
// Of every 32 columns, lane 4g + t owns the eight from 8t on, in the rows g, g + 8, g + 16 and g + 24, which
// are its four slots. The weights are dealt to `mma` in such an order that its sums come out in just those
// places. So a layer's outputs are the next one's inputs as they lie, and a lane reads only what it has
// written.
#pragma once
#include "kernels/network/shape.h"

namespace vecsim::network {

struct Half {
  u16 bits;

  Half() = default;
  explicit Half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
};

inline u32 as_halves(float low, float high) {
#if __CUDA_ARCH__ >= 800
  u32 word;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;
#else
  return Half(low).bits | u32(Half(high).bits) << 16;
#endif
}

inline float low_half(u32 word) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(u16(word)));
  return value;
}

// Adds the product of 16x16 and 16x8 halves to 16x8 floats.
inline void mma(float (&sums)[4], u32 a0, u32 a1, u32 a2, u32 a3, u32 b0, u32 b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
#else
  each_index<2>([&](int second) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(second ? a2 : a0), "r"(second ? a3 : a1), "r"(second ? b1 : b0));
  });
#endif
}

struct TensorCrew {
  using Number = Half;
  static constexpr int rows = 32, piece = 8;

  struct Piece {
    float values[piece];

    float& operator[](int i) { return values[i]; }
    float operator[](int i) const { return values[i]; }
  };

  static constexpr int padded(int columns) { return round_up(columns, 32); }

  template <class Value>
  struct Each {
    Value value;

    Value& operator[](int) { return value; }
    const Value& operator[](int) const { return value; }
  };

  template <class Visit>
  static void each_row(Visit visit) {
    visit(lane());
  }

  template <class Value>
  static Value of_slot(const Each<Value>& each, int slot) {
    using Bits = Either<sizeof(Value) == 8, u64, u32>;
    return Value(__shfl_sync(~0u, Bits(each.value), 8 * slot + lane() / 4));
  }

  static bool any(const Each<bool>& each) { return is_due(each.value); }

  static float sum(Each<float> each) {
    each_index<5>([&](int bit) { each.value += __shfl_xor_sync(~0u, each.value, 1 << bit); });
    return each.value;
  }

  static bool is_due(bool own) { return __any_sync(~0u, own); }
  static bool is_leader() { return lane() == 0; }
  static void wait() { __syncwarp(); }

  // A matrix in memory has its columns in blocks of 32, each of which has all the rows.
  template <int columns>
  struct View {
    Half* numbers;

    View from(int column) const { return {numbers + rows * column}; }
    uint4& at(int slot, int column) const {
      return reinterpret_cast<uint4*>(numbers)[4 * column + 32 * slot + lane()];
    }
    Piece load(int slot, int column) const { return unpacked(at(slot, column)); }
    void store(int slot, int column, const Piece& own) const { at(slot, column) = packed(own); }
  };

  // It is in registers, if it is small.
  template <int columns>
  struct Array {
    uint4 pieces[padded(columns) / 32][4];

    uint4& at(int slot, int column) { return pieces[column / 32][slot]; }
    const uint4& at(int slot, int column) const { return pieces[column / 32][slot]; }
    Piece load(int slot, int column) const { return unpacked(at(slot, column)); }
    void store(int slot, int column, const Piece& own) { at(slot, column) = packed(own); }
  };

  static Piece load_floats(const float* row, int column, int columns) {
    const float4* own = reinterpret_cast<const float4*>(row + column + own_column());
    if (columns % 32 && column + own_column() >= columns) return {};
    const float4 low = own[0], high = own[1];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
  }

  static void store_floats(float* row, int column, const Piece& own) {
    float4* place = reinterpret_cast<float4*>(row + column + own_column());
    place[0] = {own[0], own[1], own[2], own[3]}, place[1] = {own[4], own[5], own[6], own[7]};
  }

  template <int columns, class Visit>
  static void each_piece(Visit visit) {
    each_block<padded(columns) / 32, 4>(
        [&](int block) { each_index<4>([&](int slot) { visit(slot, 32 * block); }); });
  }

  // A lane writes a long row in memory where it lies, since most of it mostly stays zero.
  template <int columns, int all, class Write, class = Either<(columns > 64), int, void>&>
  static void fill(View<all>& view, Write write) {
    each_piece<columns>([&](int slot, int column) { view.at(slot, column) = {}; });
    __syncwarp();
    write(lane(), OwnRow{view.numbers + 32 * lane()});
    __syncwarp();
  }

  template <int columns, class Matrix, class Write>
  static void fill(Matrix& matrix, Write write) {
    alignas(16) Half own[padded(columns)];
    constexpr bool is_short = columns <= 64;  // If it is taken a number at a time, it can stay in registers.
    if constexpr (is_short)
      each_index<padded(columns), 64>([&](int i) { own[i].bits = 0; });
    else
      each_block<padded(columns) / 8, 0, 4>([&](int i) { reinterpret_cast<uint4*>(own)[i] = {}; });
    write(lane(), own);
    __syncwarp();
    each_block<padded(columns) / 32, 2>([&](int block) {
      u32 words[16];
      each_index<4>([&](int i) {
        const Half* some = own + 32 * block + 8 * i;
        auto pair = [&](int j) { return some[j].bits | u32(some[j + 1].bits) << 16; };
        const uint4 four =
            is_short ? uint4{pair(0), pair(2), pair(4), pair(6)} : *reinterpret_cast<const uint4*>(some);
        words[4 * i] = four.x, words[4 * i + 1] = four.y, words[4 * i + 2] = four.z,
                  words[4 * i + 3] = four.w;
      });
      each_index<4>([&](int slot) {
        u32 mine[4] = {};
        each_index<smaller(16, (columns + 1) / 2)>([&](int w) {
          u32 word = __shfl_sync(~0u, words[w], 8 * slot + lane() / 4);
          if (lane() % 4 == w / 4) mine[w % 4] = word;
        });
        matrix.at(slot, 32 * block) = {mine[0], mine[1], mine[2], mine[3]};
      });
    });
  }

  template <int columns, class Row>
  static void hand_out(int slot, int column, const Piece& own, Each<Row>& each) {
    each_index<smaller(columns, 32)>([&](int i) {
      float value = __shfl_sync(~0u, own[i % 8], lane() % 8 * 4 + i / 8);
      if (lane() / 8 == slot) each.value.values[column + i] = value;
    });
  }

  // The weights of 32 inputs and 32 outputs are four loads for each lane.
  static constexpr int packed_place(int input, int output, int inputs, int /* outputs */) {
    const int block = output / 32 * (padded(inputs) / 32) + input / 32,
              lane = output % 32 / 4 * 4 + input % 32 / 8;
    return 1024 * block + 256 * (output % 4) + 8 * lane + input % 8;
  }

  // The weights are packed halves, or the parameters as they are.
  template <int inputs, int outputs, int from, class Matrix, class Weight, class Finish>
  static void multiply(const Matrix& matrix, const Weight* weights, Finish finish) {
    constexpr int deep = padded(inputs) / 32, wide = padded(outputs) / 32, across = wide % 2 ? 1 : 2;
    each_block<wide / across, (deep * wide <= 16 ? 4 : 1)>([&](int pass) {
      float sums[across][2][4][4] = {};
      each_block<deep, 4, 4>([&](int block) {
        uint4 own[4];
        each_index<4>([&](int slot) { own[slot] = matrix.at(slot, from + 32 * block); });
        each_index<across>([&](int part) {
          uint4 b[4];
          load_weights<inputs, outputs>(weights, block, pass * across + part, b);
          each_index<8>([&](int i) {
            const uint4 &upper = own[i / 4 * 2], &lower = own[i / 4 * 2 + 1];
            mma(sums[part][i / 4][i % 4], upper.x, lower.x, upper.y, lower.y, b[i % 4].x, b[i % 4].y);
          });
          each_index<(inputs > 4) * 8>([&](int i) {
            const uint4 &upper = own[i / 4 * 2], &lower = own[i / 4 * 2 + 1];
            mma(sums[part][i / 4][i % 4], upper.z, lower.z, upper.w, lower.w, b[i % 4].z, b[i % 4].w);
          });
        });
      });
      each_index<4 * across>([&](int i) {
        const int part = i / 4, slot = i % 4;
        Piece own;
        each_index<piece>([&](int j) { own[j] = sums[part][slot / 2][j % 4][slot % 2 * 2 + j / 4]; });
        finish(slot, 32 * (pass * across + part), own);
      });
    });
  }

  // Each sum of a block of 32 by 32 is at the place after that of the lane before. The biases follow the
  // blocks.
  static constexpr int gradient_place(int input, int output, int inputs, int outputs) {
    if (input == inputs) return padded(inputs) * padded(outputs) + output;
    const int block = input / 32 * (padded(outputs) / 32) + output / 32,
              lane = input % 32 / 4 * 4 + output % 32 / 8;
    return 1024 * block + 32 * (input % 4 / 2 * 16 + output % 4 * 4 + input % 2 * 2 + output % 8 / 4) + lane;
  }

  // The block's warps take turns at the jobs, of which `jobs` have gone before.
  template <int inputs, int outputs, int from, int to, class In, class Deltas, class Add>
  static void add_gradient(u32 count, In in, Deltas deltas, u32& jobs, Add add) {
    constexpr int deep = padded(inputs) / 32, wide = padded(outputs) / 32;
    constexpr int across = deep * wide >= 16 && wide % 2 == 0 ? 2 : 1, down = deep * wide >= 64 ? 2 : 1;
    constexpr u32 own_jobs = (deep + down - 1) / down * (wide / across);
    const u32 warps = blockDim.x / 32;
    UNROLL_BY(1)
    for (u32 job = (threadIdx.x / 32 + warps - jobs % warps) % warps; job < own_jobs; job += warps) {
      const int first_in = job / (wide / across) * down, first_out = job % (wide / across) * across;
      float sums[down][across][2][4][4] = {}, biases[across][4][4] = {};
      UNROLL_BY(2)
      for (u32 pair = 0; pair < count; ++pair) {
        const Half *left = in(pair).numbers + 32 * from, *right = deltas(pair).numbers + 32 * to;
        each_index<2>([&](int half) {
          u32 a[down][2][4], b[across][2][4];
          each_index<down>(
              [&](int i) { load_transposed(left + 1024 * smaller(first_in + i, deep - 1), half, a[i]); });
          each_index<across>([&](int j) { load_transposed(right + 1024 * (first_out + j), half, b[j]); });
          each_index<down * across * 8>([&](int at) {
            const int i = at / 8 / across, j = at / 8 % across, m = at / 4 % 2, n = at % 4;
            mma(sums[i][j][m][n], a[i][0][2 * m], a[i][0][2 * m + 1], a[i][1][2 * m], a[i][1][2 * m + 1],
                b[j][0][n], b[j][1][n]);
          });
          constexpr u32 ones = 0x3c003c00;
          if (first_in == 0)
            each_index<across * 4>([&](int at) {
              mma(biases[at / 4][at % 4], ones, 0, ones, 0, b[at / 4][0][at % 4], b[at / 4][1][at % 4]);
            });
        });
      }
      each_index<down * across>([&](int at) {
        const int i = at / across, j = at % across, block = (first_in + i) * wide + first_out + j;
        if (first_in + i < deep)
          each_index<32>(
              [&](int k) { add(1024 * block + 32 * k + lane(), sums[i][j][k / 16][k / 4 % 4][k % 4]); });
      });
      if (first_in == 0 && lane() < 4)
        each_index<across * piece>([&](int at) {
          const int output = 32 * (first_out + at / piece) + own_column() + at % piece;
          add(gradient_place(inputs, output, inputs, outputs), biases[at / piece][at % 4][at % piece / 4]);
        });
    }
    jobs += own_jobs;
  }

 private:
  struct OwnRow {
    Half* first;
    u32 start = 0;

    Half& operator[](u32 column) const { return first[(start + column) / 32 * 1024 + (start + column) % 32]; }
    void operator+=(int columns) { start += columns; }
  };

  static u32 lane() { return threadIdx.x % 32; }
  static int own_column() { return lane() % 4 * piece; }

  // A loop of at most `most` is unrolled, so that its arrays stay in registers.
  template <int count, int most, int otherwise = 1, class Visit>
  static void each_block(Visit visit) {
    UNROLL_BY(count <= most ? count : otherwise)
    for (int i = 0; i < count; ++i) visit(i);
  }

  static uint4 packed(const Piece& own) {
    return {as_halves(own[0], own[1]), as_halves(own[2], own[3]), as_halves(own[4], own[5]),
            as_halves(own[6], own[7])};
  }

  static Piece unpacked(uint4 own) {
    const u32 words[] = {own.x, own.y, own.z, own.w};
    Piece result;
    each_index<piece>([&](int i) { result[i] = low_half(words[i / 2] >> i % 2 * 16); });
    return result;
  }

  // Lane 4g + t gets the weights from its own eight inputs to each of the outputs 4g to 4g + 3.
  template <int inputs, int outputs>
  static void load_weights(const Half* weights, int in, int out, uint4 (&own)[4]) {
    const uint4* block =
        reinterpret_cast<const uint4*>(weights + packed_place(32 * in, 32 * out, inputs, outputs));
    each_index<4>([&](int j) { own[j] = __ldg(block + 32 * j + lane()); });
  }

  template <int inputs, int outputs>
  static void load_weights(const float* weights, int in, int out, uint4 (&own)[4]) {
    constexpr int stride = round_up(outputs, 16);
    const int output = 32 * out + lane() / 4 * 4;
    Piece columns[4];
    each_index<piece>([&](int i) {
      const int input = 32 * in + own_column() + i;
      const bool is_there = (inputs % 32 == 0 || input < inputs) && (stride % 32 == 0 || output < stride);
      const float4 four =
          is_there ? __ldg(reinterpret_cast<const float4*>(weights + input * stride + output)) : float4{};
      columns[0][i] = four.x, columns[1][i] = four.y, columns[2][i] = four.z, columns[3][i] = four.w;
    });
    each_index<4>([&](int j) { own[j] = packed(columns[j]); });
  }

  // Of 16 rows of a block, lane 4g + t gets the columns 4g to 4g + 3, each as two pairs of rows.
  static void load_transposed(const Half* block, int half, u32 (&pairs)[2][4]) {
    const uint2* first = reinterpret_cast<const uint2*>(block) + 8 * (16 * half + lane() % 4) + lane() / 4;
    each_index<2>([&](int i) {
      const uint2 one = first[64 * i], other = first[64 * i + 32];
      pairs[i][0] = low_halves(one.x, other.x), pairs[i][1] = high_halves(one.x, other.x);
      pairs[i][2] = low_halves(one.y, other.y), pairs[i][3] = high_halves(one.y, other.y);
    });
  }
};

}  // namespace vecsim::network
