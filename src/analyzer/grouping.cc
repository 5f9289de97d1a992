#include "analyzer/grouping.h"

#include <algorithm>

#include "analyzer/functions.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

// What leaves room for the set's number in 63 bits.
constexpr size_t kMostSetKeys = 50;

}  // namespace

Grouping::Grouping(Binder& binder, const Rows& input, const Exprs& keys,
                   const sql::GroupingSets& sets, std::string_view use)
    : binder_(binder), node_(Share(Node{.kind = Node::Kind::kAggregate, .inputs = {input.node}})) {
  for (const NamedColumn& column : input.columns) input_names_[column.expr->index] = column.name;
  for (const ExprPtr& key : keys) {
    if (!IsOrderable(key->type)) throw Unsupported(Format("{} on {}", use, TypeName(key->type)));
    if (sets.empty()) AddKey(key);
  }
  if (!sets.empty()) RepeatForSets(keys, sets);
  node_->key_count = node_->items.size();
}

// A key that is a column keeps its id, since subqueries may read it under that id.
void Grouping::AddKey(const ExprPtr& key) {
  if (key->op == Op::kColumn && input_names_.contains(key->index)) {
    if (key_columns_.insert(key->index).second) node_->items.push_back({key->index, key});
  } else if (!items_.Find(*node_, *key)) {
    binder_.AddItem(*node_, key->type, key);
  }
}

// As in Spark, each row is repeated for each set, so that no rows give no groups.
void Grouping::RepeatForSets(const Exprs& keys, const sql::GroupingSets& sets) {
  std::vector<size_t> places;
  for (const ExprPtr& key : keys) {
    if (key->nondeterministic) throw Unsupported("a random value in a grouping set");
    places.push_back(IndexOfSetKey(*key).value_or(set_keys_.size()));
    if (places.back() == set_keys_.size()) set_keys_.push_back(key);
    if (set_keys_.size() > kMostSetKeys) {
      throw Error(errc::kLimitExceeded,
                  Format("grouping sets take at most {} different keys", kMostSetKeys));
    }
  }
  const auto bit = [&](size_t place) { return uint64_t{1} << (set_keys_.size() - 1 - place); };
  std::vector<std::string> ids;
  for (const std::vector<size_t>& set : sets) {
    uint64_t id = ((ids.size() + 1) << set_keys_.size()) - 1;
    for (const size_t key : set) id &= ~bit(places[key]);
    ids.push_back(std::to_string(id));
  }
  const Type bigint = Type::Of(TypeKind::kLong);
  Node repeat{.kind = Node::Kind::kUnnest, .inputs = node_->inputs, .key_count = 1};
  const ExprPtr id = binder_.AddItem(repeat, bigint,
                                     SqlCall("[" + Join(ids, ", ") + "]", {}, Type::Array(bigint)));
  set_id_ = binder_.AddItem(*node_, bigint, id);
  for (size_t i = 0; i < set_keys_.size(); ++i) {
    const Type& type = set_keys_[i]->type;
    const ExprPtr in_set =
        SqlCall(Format("($0 & {}) = 0", bit(i)), {id}, Type::Of(TypeKind::kBoolean));
    const ExprPtr masked = binder_.AddItem(repeat, type, Case({in_set}, {set_keys_[i]}));
    masked_keys_.push_back(binder_.AddItem(*node_, type, masked));
  }
  node_->inputs = {Share(std::move(repeat))};
}

std::optional<size_t> Grouping::IndexOfSetKey(const Expr& expr) const {
  for (size_t i = 0; i < set_keys_.size(); ++i) {
    // A constant is a key only as the select list's item that GROUP BY names.
    if (expr.op == Op::kLiteral ? set_keys_[i].get() == &expr : SameExpr(*set_keys_[i], expr))
      return i;
  }
  return std::nullopt;
}

ExprPtr Grouping::GroupingBits(const Expr& call) const {
  if (!set_id_) {
    throw Error(errc::kInvalidQuery,
                "`grouping` and `grouping_id` need GROUPING SETS, ROLLUP or CUBE");
  }
  const size_t count = set_keys_.size();
  if (call.sql == kGroupingSql) {
    const std::optional<size_t> key = IndexOfSetKey(*call.args[0]);
    if (!key) throw Error(errc::kInvalidQuery, "`grouping` takes one of the keys of GROUP BY");
    return SqlCall(Format("($0 >> {}) & 1", count - 1 - *key), {set_id_}, call.type);
  }
  const auto same = [](const ExprPtr& a, const ExprPtr& b) { return SameExpr(*a, *b); };
  if (!call.args.empty() && !std::ranges::equal(call.args, set_keys_, same)) {
    throw Error(errc::kInvalidQuery,
                "`grouping_id` takes nothing, or all the keys of GROUP BY in their order");
  }
  return SqlCall(Format("$0 & {}", (uint64_t{1} << count) - 1), {set_id_}, call.type);
}

ExprPtr Grouping::OverGroups(const ExprPtr& expr) {
  return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (const auto key = IndexOfSetKey(*part)) return masked_keys_[*key];
    if (IsLiteral(part) || (part->op == Op::kColumn && key_columns_.contains(part->index)))
      return part;
    if (part->sql == kGroupingSql || part->sql == kGroupingIdSql) return GroupingBits(*part);
    if (ExprPtr column = items_.Find(*node_, *part)) return column;
    if (part->op == Op::kAggregate) return binder_.AddItem(*node_, part->type, part);
    if (set_id_ && part->op == Op::kSubquery &&
        part->args.size() > (part->sql.contains("$0") ? 1 : 0))
      throw Unsupported("a correlated subquery over the result of grouping sets");
    if (part->op != Op::kColumn || !input_names_.contains(part->index)) return nullptr;
    throw Error(
        errc::kMissingAggregation,
        Format("`{}` is neither in GROUP BY nor inside an aggregate", input_names_.at(part->index)))
        .Hint("Add it to GROUP BY, or wrap it in an aggregate such as any_value.");
  });
}

}  // namespace sandur::analyzer
