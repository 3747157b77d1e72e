// The logits and values of some boards, for a search. A part is a crew.
#include "kernels/network/frame.h"

using Shape = network::Shape<NETWORK>;
using Crew = network::FullCrew;

// network/evaluator.py mirrors it.
struct Evaluation {
  u64 parts, games, board_bytes;
  const float* parameters;
  const char* boards;
  float *logits, *values;
};

inline void evaluate_part(const Evaluation& job, u32 part, u32) {
  constexpr int actions = Shape::Heads::outputs;
  const u64 first = u64(part) * Crew::rows;
  network::Each<Crew, network::Outputs<Shape>> outputs;
  auto board = [&](int row, auto use) {
    if (first + row < job.games) use(job.boards + (first + row) * job.board_bytes);
  };
  network::evaluate<Shape, Crew>(job.parameters, board, {}, outputs);
  Crew::each_row([&](int row) {
    if (first + row >= job.games) return;
    const float scale = job.parameters[Shape::weight_count()];
    each_index<actions>([&](int i) { job.logits[(first + row) * actions + i] = outputs[row].values[i]; });
    job.values[first + row] = scale ? outputs[row].value() / scale : 0;
  });
}

PARTS_KERNEL(evaluate, evaluate_part, Evaluation, 32)
