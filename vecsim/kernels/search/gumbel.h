// Gumbel search (Danihelka et al., 2022): sequential halving among moves drawn at the root, and below it
// visits that follow the improved policy. The constants are mctx's.
#pragma once
#include "kernels/search/expansion.h"

class Method {
 public:
  // Until `conclude`, the policy's array holds the root's logits.
  static void expand_root(const Tree& tree, const Slot& root) {
    const Search& search = tree.search;
    float top = top_logit(tree);
    tree.leaf_legal().each([&](u32 action) { tree.policy(action) = tree.logit(action) - top; });
    auto rank_of = [&](u32 action) {
      return tree.policy(action) + search.noise * gumbel(tree.noise_for(root, action));
    };
    Node& node = tree.node(0);
    expand(node, tree.leaf_legal(), search.considered, rank_of);
    for (u32 e = 0; e < node.edge_count; ++e) {
      tree.rank(e) = rank_of(node.edges[e].action);
      node.edges[e].prior = larger(math::exp(tree.policy(node.edges[e].action)), tiny);
    }
  }

  static u32 select_at_root(const Tree& tree) {
    const Search& search = tree.search;
    u32 done = search.round - 1, count = tree.node(0).edge_count;
    if (done < count) return done;
    return best_with(tree, Bonus(tree.node(0)), search.schedule[(count - 1) * search.simulations + done]);
  }

  // The move whose visits lag most behind its share of the improved policy.
  static u32 select(const Tree&, const Node& node) {
    if (node.edges[0].visits == 0) return 0;
    Bonus bonus(node);
    u32 tried = bonus.tried;
    bool has_untried = tried < node.edge_count;
    float top = has_untried ? bonus.high : bonus.best_tried;
    auto factor = [&](float value) { return math::exp(bonus.scale * (value - top)); };

    float total = 0, best = -math::infinity;
    if (has_untried) {
      float untried_factor = factor(bonus.mixed);
      total = node.edges[tried].untried * untried_factor, best = node.edges[tried].prior * untried_factor;
    }
    for (u32 e = 0; e < tried; ++e) total += node.edges[e].prior * factor(node.edges[e].value);
    float per_visit = total / (1 + bonus.visits);
    u32 choice = tried;
    for (u32 e = tried; e-- > 0;) {
      Edge edge = node.edges[e];
      float lag = edge.prior * factor(edge.value) - per_visit * edge.visits;
      if (lag >= best) best = lag, choice = e;
    }
    return choice;
  }

  // Writes the policy, and gives the move to play and the policy's value.
  static u32 conclude(const Tree& tree, const Slot& root, float& value) {
    const Node& node = tree.node(0);
    Bonus bonus(node);
    for (u32 e = 0; e < bonus.tried; ++e)
      tree.policy(node.edges[e].action) += bonus.scale * (node.edges[e].value - bonus.mixed);
    const Legal& legal = tree.leaf_legal() = root.legal;
    float top = -math::infinity, total = 0;
    legal.each([&](u32 action) { top = larger(top, tree.policy(action)); });
    legal.each([&](u32 action) { total += math::exp(tree.policy(action) - top); });
    legal.each([&](u32 action) { tree.policy(action) = math::exp(tree.policy(action) - top) / total; });

    value = bonus.mixed;
    for (u32 e = 0; e < bonus.tried; ++e)
      value += tree.policy(node.edges[e].action) * (node.edges[e].value - bonus.mixed);
    return best_with(tree, bonus, bonus.most_visits);
  }

 private:
  // A move's logit gains `scale` times its value. One that was not tried, or is not legal, has the value
  // `mixed`: the network's, mixed with what the others have shown.
  struct Bonus : Summary {
    float best_tried = high, mixed, scale;

    explicit Bonus(const Node& node) : Summary(node) {
      mixed = (node.value + visits * (by_prior / priors)) / (1 + visits);
      if (tried < Legal::size) include(mixed);
      scale = 0.1f * (50 + most_visits) / spread();
    }
  };

  // Of the root's edges that have so many visits.
  static u32 best_with(const Tree& tree, const Bonus& bonus, u32 visits) {
    float best = -math::infinity;
    u32 choice = 0;
    for (u32 e = 0; e < bonus.tried; ++e) {
      Edge edge = tree.node(0).edges[e];
      float score = tree.rank(e) + bonus.scale * (edge.value - bonus.low);
      if (edge.visits == visits && score > best) best = score, choice = e;
    }
    return choice;
  }
};
