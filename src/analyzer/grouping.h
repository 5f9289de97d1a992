#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "analyzer/binder.h"
#include "analyzer/item_index.h"

namespace sandur::analyzer {

// Builds a kAggregate node, to which it adds each aggregate that it is shown.
class Grouping {
 public:
  // `use` names the clause for errors.
  Grouping(Binder& binder, const Rows& input, const Exprs& keys, const sql::GroupingSets& sets,
           std::string_view use);

  // `expr`, which reads the input, in terms of the node's columns. Throws kMissingAggregation.
  ExprPtr OverGroups(const ExprPtr& expr);
  const NodePtr& node() const { return node_; }

 private:
  void AddKey(const ExprPtr& key);
  void RepeatForSets(const Exprs& keys, const sql::GroupingSets& sets);
  std::optional<size_t> IndexOfSetKey(const Expr& expr) const;
  ExprPtr GroupingBits(const Expr& call) const;

  Binder& binder_;
  NodePtr node_;
  ItemIndex items_;
  // The columns that grouping takes in, and those of them that it keeps.
  std::unordered_map<ColumnId, std::string> input_names_;
  std::unordered_set<ColumnId> key_columns_;
  // With grouping sets: each key once, and the column in which it is NULL for the sets that lack
  // it.
  Exprs set_keys_;
  Exprs masked_keys_;
  // The set's number, and below it a bit for each key that the set lacks, the last key's lowest.
  ExprPtr set_id_;
};

}  // namespace sandur::analyzer
