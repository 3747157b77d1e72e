// For each query and stretch of vectors, the closest vector. Built with VECTOR, QUERY and LANES.
//
// A distance is summed in doubles and in one order on both back ends: LANES interleaved partial sums, added
// pairwise. On the GPU these are neighbouring threads, and on the CPU vector lanes.
#include "engine/kernels/parts.h"

struct Match {
  double squared_distance, index;  // a distance of -1 stands for NaN, so that it beats every other
};

struct Search {
  u64 parts;  // stretches times queries
  const VECTOR* vectors;
  const QUERY* queries;
  Match* matches;
  u64 vector_count, query_count, dimensions, stretch;
};

inline double squared_difference(double a, double b) { return (a - b) * (a - b); }

#ifdef __CUDACC__
constexpr u32 team = LANES;  // the workers that share a vector

inline double squared_distance(const VECTOR* vector, const QUERY* query, u32 dimensions) {
  double sum = 0;
#pragma unroll 8
  for (u32 d = worker() % LANES; d < dimensions; d += LANES) sum += squared_difference(vector[d], query[d]);
  for (int half = LANES / 2; half > 0; half /= 2) sum += __shfl_xor_sync(0xffffffff, sum, half);
  return sum;
}
#else
constexpr u32 team = 1;

inline double squared_distance(const VECTOR* vector, const QUERY* query, u64 dimensions) {
  double sums[LANES] = {};
  u64 d = 0;
  for (; d + LANES <= dimensions; d += LANES)
    for (int lane = 0; lane < LANES; ++lane)
      sums[lane] += squared_difference(vector[d + lane], query[d + lane]);
  for (int lane = 0; d + lane < dimensions; ++lane)
    sums[lane] += squared_difference(vector[d + lane], query[d + lane]);
  UNROLL
  for (int half = LANES / 2; half > 0; half /= 2)
    for (int lane = 0; lane < half; ++lane) sums[lane] += sums[lane + half];
  return sums[0];
}
#endif

inline Match closer(Match a, Match b) {
  return b.squared_distance < a.squared_distance ||
                 (b.squared_distance == a.squared_distance && b.index < a.index)
             ? b
             : a;
}

// Neighbouring parts share a stretch, so that a batch of queries finds it in the cache.
inline void search_part(const Search& search, u32 part) {
  const QUERY* query = search.queries + part % search.query_count * search.dimensions;
  u64 first = part / search.query_count * search.stretch,
      stop = smaller(first + search.stretch, search.vector_count);
  Match best{};
  for (u64 round = first; round < stop; round += workers / team) {
    u64 index = smaller(round + worker() / team, stop - 1);  // spare teams repeat the last, to stay in step
    double distance = squared_distance(search.vectors + index * search.dimensions, query, search.dimensions);
    Match match = {distance == distance ? distance : -1, double(index)};
    best = round == first ? match : closer(best, match);
  }
  best = joined(best, closer);
  if (worker() == 0) search.matches[part] = best;
}

KERNEL(search_part, Search)
