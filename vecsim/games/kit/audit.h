// Lets the kit tell `check_game` of a mistake, with its caller's line. Other builds pay nothing.
#pragma once
#include "games/kit/portable.h"

#ifdef VECSIM_AUDIT
extern "C" void vecsim_report(const char* fault, const char* file, u32 line, i64 value, bool is_fatal);

struct VecsimCaller {
  const char* file;
  u32 line;

  constexpr VecsimCaller(const char* file = __builtin_FILE(), u32 line = __builtin_LINE())
      : file(file), line(line) {}

  void expect(bool holds, const char* fault, i64 value, bool is_fatal = false) const {
    if (!holds) vecsim_report(fault, file, line, value, is_fatal);
  }
};
#else
struct VecsimCaller {
  void expect(bool, const char*, i64, bool = false) const {}
};
#endif
