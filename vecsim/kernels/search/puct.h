// AlphaZero's PUCT, with values scaled to each node's own range, as in mctx.
#pragma once
#include "kernels/search/expansion.h"

class Method {
 public:
  // A share of the priors comes from a Dirichlet distribution over the legal moves.
  static void expand_root(const Tree& tree, const Slot& root) {
    const Search& search = tree.search;
    float share = smaller(0.25f * search.noise, 1.0f), top = top_logit(tree), priors = 0, draws = tiny;
    auto prior = [&](u32 action) { return math::exp(tree.logit(action) - top); };
    auto draw = [&](u32 action) { return share > 0 ? gamma(tree.noise_for(root, action), search.alpha) : 0; };
    tree.leaf_legal().each([&](u32 action) { priors += prior(action), draws += draw(action); });
    expand(tree.node(0), tree.leaf_legal(), most_edges, [&](u32 action) {
      return math::log(larger((1 - share) * (prior(action) / priors) + share * (draw(action) / draws), tiny));
    });
  }

  static u32 select_at_root(const Tree& tree) { return select(tree, tree.node(0)); }

  static u32 select(const Tree& tree, const Node& node) {
    if (node.edges[0].visits == 0) return 0;
    Summary seen(node);
    float visits = 1 + seen.visits;
    seen.include((node.value + seen.by_visits) / visits);
    bool has_untried = seen.tried < node.edge_count;
    float priors = seen.priors + (has_untried ? node.edges[seen.tried].untried : 0),
          scale = 1 / seen.spread();
    float urge = square_root(visits) * (tree.search.exploration + math::log1p((visits + 1) / 19652)) / priors;

    float best = has_untried ? urge * node.edges[seen.tried].prior : -math::infinity;
    u32 choice = seen.tried;
    for (u32 e = seen.tried; e-- > 0;) {
      Edge edge = node.edges[e];
      float score = (edge.value - seen.low) * scale + urge * edge.prior / (1 + edge.visits);
      if (score >= best) best = score, choice = e;
    }
    return choice;
  }

  // The policy is the shares of the visits. The move is drawn from it, with `noise` as the temperature.
  static u32 conclude(const Tree& tree, const Slot& root, float& value) {
    const Node& node = tree.node(0);
    Summary seen(node);
    value = seen.by_visits / seen.visits;
    float best = -math::infinity;
    u32 choice = 0;
    for (u32 e = 0; e < seen.tried; ++e) {
      Edge edge = node.edges[e];
      tree.policy(edge.action) = float(edge.visits) / seen.visits;
      float luck = gumbel(tree.noise_for(root, Legal::size + edge.action));
      float score = math::log(edge.visits) + tree.search.noise * luck;
      if (score > best || (score == best && edge.value > node.edges[choice].value)) best = score, choice = e;
    }
    return choice;
  }

 private:
  // Marsaglia and Tsang's method for the shape plus one, which a power of a uniform draw brings down.
  static float gamma(Random random, float shape) {
    float d = shape + 2.0f / 3, c = 1 / square_root(9 * d);
    for (;;) {
      float x = normal(random), root = 1 + c * x, v = root * root * root;
      if (v > 0 && math::log(open_uniform(random)) < x * x / 2 + d - d * v + d * math::log(v))
        return d * v * math::exp(math::log(open_uniform(random)) / shape);
    }
  }
};
