// For each sequence and prefix length, the sum of count * log10(count) over the windows' prefixes.
// Built with SYMBOL.
//
// Windows with equal prefixes form a class, named by one of its members. Each longer prefix splits the
// classes by the next symbol, through a hash table that compares the class and the symbol themselves: no
// collisions.
#include "kernels/entries/parts.h"

struct Count {
  u64 parts;
  const SYMBOL* sequences;
  const u64* worth;  // of each count, in fixed point, so that the order of adding cannot matter
  u64* sums;         // (batch, window), zero at first
  u32* scratch;      // for each part, or null if FAST_WORDS are enough
  u64 batch, length, window, table_bits;
};

inline void count_part(const Count& job, u32 part) {
  u32 windows = job.length - job.window + 1;
  u64 slots = 1ull << job.table_bits;
  PART_MEMORY u32 fast[FAST_WORDS];
  u32* table = job.scratch ? job.scratch + part * (slots + 3ull * windows) : fast;  // a member plus 1, or 0
  u32 *counts = table + slots, *classes = counts + windows, *split = classes + windows;

  for (u64 row = part; row < job.batch; row += job.parts) {
    for (u32 i = worker(); i < windows; i += workers) classes[i] = 0;
    for (u64 depth = 0; depth < job.window; ++depth) {
      const SYMBOL* symbols = job.sequences + row * job.length + depth;
      for (u64 i = worker(); i < slots + windows; i += workers) table[i] = 0;  // and the counts
      barrier();
      for (u32 i = worker(); i < windows; i += workers) {
        u64 hash = u64(symbols[i]) * 0x9e3779b97f4a7c15 + classes[i];
        u64 slot = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9 >> (64 - job.table_bits);
        u32 member;
        for (;; slot = (slot + 1) & (slots - 1)) {
          u32 found = shared_claim(table + slot, i + 1);
          member = found ? found - 1 : i;
          if (classes[member] == classes[i] && symbols[member] == symbols[i]) break;
        }
        split[i] = member;
        shared_add(counts + member, 1);
      }
      barrier();
      u64 sum = 0;
      for (u32 i = worker(); i < windows; i += workers) sum += job.worth[counts[i]], classes[i] = split[i];
      sum = joined(sum, [](u64 a, u64 b) { return a + b; });
      if (sum == 0) break;  // all prefixes differ, and so will all longer ones
      if (worker() == 0) job.sums[row * job.window + depth] = sum;
    }
  }
}

KERNEL(count_part, Count)
