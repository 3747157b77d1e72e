// Copies outputs for the caller. Each thread takes the rows that it has just written, which are in its cache.
#pragma once
#include "kernels/cpu/team.h"

// backends/cpu_copies.py mirrors these two.
struct CopiedRows {
  char* target;  // It has no gaps.
  const char* source;
  u64 bytes, stride, is_watched;
};

struct RowCopy {
  u64 rows, count;
  const CopiedRows* arrays;
};

// Says whether that has changed the target, if it is watched. A row's last unit may overlap the one before.
template <class Unit>
bool copy_in_units(const CopiedRows own, u64 first, u64 stop) {
  Unit differences{};
  for (u64 row = first; row < stop; ++row)
    for (u64 start = 0; start < own.bytes; start += sizeof(Unit)) {
      u64 at = smaller<u64>(start, own.bytes - sizeof(Unit));
      Unit old, unit;
      copy_bytes(&unit, own.source + row * own.stride + at, sizeof unit);
      if (own.is_watched)
        copy_bytes(&old, own.target + row * own.bytes + at, sizeof old), differences |= old ^ unit;
      copy_bytes(own.target + row * own.bytes + at, &unit, sizeof unit);
    }
  return differences != 0;
}

// Says whether a watched target has changed.
EXPORTED bool copy_rows(const RowCopy& job, Threads& threads) {
  bool has_changed = false;
  auto work = [&](auto& queue) {
    for (u64 first, stop; queue.stretches.take(first, stop);)
      for (const CopiedRows* own = job.arrays; own < job.arrays + job.count; ++own)
        if (own->bytes >= 16  ? copy_in_units<unsigned __int128>(*own, first, stop)
            : own->bytes >= 4 ? copy_in_units<u32>(*own, first, stop)
                              : copy_in_units<u8>(*own, first, stop))
          racing_store(&has_changed, true);
  };
  in_parallel(job.rows, threads, work, as_the_last_launch);
  return has_changed;
}
