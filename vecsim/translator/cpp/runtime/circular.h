// The sine, cosine and tangent of a double, for rules that may stand in a CPU's vectorised loop. That would
// reduce every angle as if it were huge. So it takes none for huge, and defers the move in which one is.
#pragma once
#include "kernels/rules/errors.h"
#include "translator/cpp/runtime/doubles.h"

#define VECSIM_DEFERS

namespace vecsim {

// Rules that cannot raise have no member of this name, and defer nothing.
constexpr struct NoReporter {
} reporter;

namespace py {

// Zero stands in for a huge angle, since the rest of the move may rely on the functions' ranges.
inline f64::detail::Angle near_angle(double x, const ErrorReporter& reporter) {
  bool is_far = f64::detail::is_far(f64::abs(x));
  reporter.defer_if(is_far);
  return f64::detail::near_angle(is_far ? 0 : f64::abs(x));
}

inline double sin(double x, NoReporter) { return f64::sin(x); }
inline double cos(double x, NoReporter) { return f64::cos(x); }
inline double tan(double x, NoReporter) { return f64::tan(x); }

inline double sin(double x, const ErrorReporter& reporter) {
  using namespace f64::detail;
  return reporter.may_defer() ? flipped(sine(near_angle(x, reporter)), bits(x)) : f64::sin(x);
}

inline double cos(double x, const ErrorReporter& reporter) {
  if (!reporter.may_defer()) return f64::cos(x);
  f64::detail::Angle angle = near_angle(x, reporter);
  return f64::detail::sine({angle.count + 1, angle.rest});
}

inline double tan(double x, const ErrorReporter& reporter) {
  using namespace f64::detail;
  return reporter.may_defer() ? flipped(tangent(near_angle(x, reporter)), bits(x)) : f64::tan(x);
}

}  // namespace py
}  // namespace vecsim
