#pragma once

#include <unordered_map>

#include "analyzer/plan.h"

namespace sandur::analyzer {

// Finds the items of one node by their expressions. The node may gain items between calls.
class ItemIndex {
 public:
  // The first column of `node` that holds `expr`, if there is one.
  ExprPtr Find(const Node& node, const Expr& expr);

 private:
  std::unordered_map<size_t, std::vector<size_t>> places_by_hash_;
  size_t indexed_ = 0;
};

}  // namespace sandur::analyzer
