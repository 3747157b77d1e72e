// Both extremes of each stretch of an array, in one pass. Built with VALUE.
#include "kernels/entries/parts.h"

struct Range {
  VALUE low, high, nan;  // `nan` is nonzero if any value was NaN

  void take(VALUE value) {
    low = value < low ? value : low;
    high = value > high ? value : high;
    nan = value != value ? 1 : nan;
  }
};

struct Scan {
  u64 parts;
  const VALUE* values;
  Range* ranges;
  u64 count;
};

// One load, on either device.
constexpr u64 chunk_bytes = workers > 1 ? 16 : 64, chunk_size = chunk_bytes / sizeof(VALUE);

struct alignas(chunk_bytes) Chunk {
  VALUE values[chunk_size];
};

inline Range wider(Range a, Range b) {
  return {smaller(a.low, b.low), larger(a.high, b.high), larger(a.nan, b.nan)};
}

inline Range scan_chunks(const Chunk* chunks, u64 first, u64 stop, Range range) {
#ifdef __CUDACC__
#pragma unroll 4
  for (u64 i = first + worker(); i < stop; i += workers) {
    Chunk chunk = chunks[i];
    for (VALUE value : chunk.values) range.take(value);
  }
#else
  // Spelled out as vectors: a compiler will not reorder comparisons of floats by itself.
  typedef VALUE Lanes __attribute__((vector_size(chunk_bytes), may_alias));
  Lanes low = Lanes{} + range.low, high = low;
  decltype(low != low) nan{};
  for (u64 i = first; i < stop; ++i) {
    Lanes values = *reinterpret_cast<const Lanes*>(chunks + i);
    low = values < low ? values : low;
    high = values > high ? values : high;
    nan |= values != values;
  }
  for (u64 lane = 0; lane < chunk_size; ++lane)
    range = wider(range, {low[lane], high[lane], VALUE(nan[lane] != 0)});
#endif
  return range;
}

inline void scan_part(const Scan& scan, u32 part) {
  u64 head = smaller<u64>(-u64(scan.values) % chunk_bytes / sizeof(VALUE), scan.count);
  u64 chunks = (scan.count - head) / chunk_size, stretch = (chunks / (scan.parts * workers) + 1) * workers;
  Range range = {scan.values[0], scan.values[0], 0};
  range = scan_chunks(reinterpret_cast<const Chunk*>(scan.values + head), part * stretch,
                      smaller((part + 1) * stretch, chunks), range);
  if (part == 0) {  // the values before the first aligned chunk and after the last
    for (u64 i = worker(); i < head; i += workers) range.take(scan.values[i]);
    for (u64 i = head + chunks * chunk_size + worker(); i < scan.count; i += workers)
      range.take(scan.values[i]);
  }
  range = joined(range, wider);
  if (worker() == 0) scan.ranges[part] = range;
}

KERNEL(scan_part, Scan)
