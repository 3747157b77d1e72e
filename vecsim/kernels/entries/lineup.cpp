// Tells Python of each compiled member of a lineup.
#include "kernels/abi/facts.h"
#include "kernels/entries/parts.h"

struct Members {
  u64 parts, count;
  PolicyFacts* facts;
  Batch batch;
};

inline void describe_members(const Members& job, u32) {
#if LINEUP
  Compiled::each([&](auto member) {
    constexpr PolicyFacts own = facts_of<typename decltype(member)::Rule>;
    if (worker() == 0) job.facts[member.number] = own;
  });
#endif
}

KERNEL(describe_members, Members)
