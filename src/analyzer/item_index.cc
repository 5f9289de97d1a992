#include "analyzer/item_index.h"

#include <algorithm>

namespace sandur::analyzer {
namespace {

// Every part of an expression is looked up, so hashing all of each would be quadratic.
constexpr int kHashedNodes = 64;

void Mix(const Expr& expr, size_t& hash, int& nodes_left) {
  const auto add = [&](size_t part) { hash = (hash * 1'000'003) ^ part; };
  add(static_cast<size_t>(expr.op));
  add(expr.index);
  const Value& value = expr.literal.value;
  if (const auto* integer = std::get_if<int64_t>(&value)) add(*integer);
  if (const auto* unscaled = std::get_if<Int128>(&value)) add(static_cast<size_t>(*unscaled));
  if (const auto* text = std::get_if<std::string>(&value)) add(std::hash<std::string>()(*text));
  if (const auto* real = std::get_if<double>(&value); real != nullptr && !IsNaN(value))
    add(std::hash<double>()(*real));
  for (const ExprPtr& arg : expr.args) {
    if (--nodes_left < 0) return;
    Mix(*arg, hash, nodes_left);
  }
}

// Equal where SameExpr holds.
size_t Hash(const Expr& expr) {
  size_t hash = 0;
  int nodes_left = kHashedNodes;
  Mix(expr, hash, nodes_left);
  return hash;
}

}  // namespace

ExprPtr ItemIndex::Find(const Node& node, const Expr& expr) {
  for (; indexed_ < node.items.size(); ++indexed_)
    places_by_hash_[Hash(*node.items[indexed_].expr)].push_back(indexed_);
  const auto found = places_by_hash_.find(Hash(expr));
  if (found == places_by_hash_.end()) return nullptr;
  for (const size_t place : found->second) {
    const Item& item = node.items[place];
    if (SameExpr(*item.expr, expr)) return ColumnRef(item.id, item.expr->type);
  }
  return nullptr;
}

}  // namespace sandur::analyzer
