// For each query and stretch of vectors, the closest vector. Built with VECTOR, QUERY and DIMENSIONS.
//
// A distance is summed in doubles and in one order on both back ends: `lanes` interleaved partial sums, added
// pairwise. On the GPU these are neighbouring threads, and on the CPU vector lanes.
#include "kernels/entries/parts.h"

struct Match {
  double squared_distance, index;  // a distance of -1 stands for NaN, so that it beats every other
};

struct Search {
  u64 parts;  // stretches times queries
  const VECTOR* vectors;
  const QUERY* queries;
  Match* matches;
  u64 vector_count, query_count, stretch;
};

// Compiled in, so that the GPU starts all of a vector's loads at once, at fixed offsets.
constexpr u64 dimensions = DIMENSIONS;
constexpr int lanes = dimensions >= 128 ? 32 : dimensions >= 32 ? 8 : 1;

inline double squared_difference(double a, double b) { return (a - b) * (a - b); }

#ifdef __CUDACC__
constexpr u32 team = lanes;  // the workers that share a vector

inline double squared_distance(const VECTOR* vector, const QUERY* query) {
  double sum = 0;
  u32 lane = worker() % lanes;
  vector += lane, query += lane;
#pragma unroll 32
  for (u32 round = 0; round < dimensions / lanes; ++round)
    sum += squared_difference(vector[round * lanes], query[round * lanes]);
  constexpr u64 rest = dimensions - dimensions % lanes;
  if (rest + lane < dimensions) sum += squared_difference(vector[rest], query[rest]);
  for (int half = lanes / 2; half > 0; half /= 2) sum += __shfl_xor_sync(0xffffffff, sum, half);
  return sum;
}
#else
constexpr u32 team = 1;

inline double squared_distance(const VECTOR* vector, const QUERY* query) {
  double sums[lanes] = {};
  u64 d = 0;
  for (; d + lanes <= dimensions; d += lanes)
    for (int lane = 0; lane < lanes; ++lane)
      sums[lane] += squared_difference(vector[d + lane], query[d + lane]);
  for (int lane = 0; d + lane < dimensions; ++lane)
    sums[lane] += squared_difference(vector[d + lane], query[d + lane]);
  UNROLL
  for (int half = lanes / 2; half > 0; half /= 2)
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
  const QUERY* query = search.queries + part % search.query_count * dimensions;
  u64 first = part / search.query_count * search.stretch,
      stop = smaller(first + search.stretch, search.vector_count);
  Match best{};
  for (u64 round = first; round < stop; round += workers / team) {
    u64 index = smaller(round + worker() / team, stop - 1);  // spare teams repeat the last, to stay in step
    double distance = squared_distance(search.vectors + index * dimensions, query);
    Match match = {distance == distance ? distance : -1, double(index)};
    best = round == first ? match : closer(best, match);
  }
  best = joined(best, closer);
  if (worker() == 0) search.matches[part] = best;
}

KERNEL(search_part, Search)
