#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/expr.h"
#include "table/row_source.h"

namespace sandur::analyzer {

// A column that a node makes.
struct Item {
  ColumnId id = 0;
  // In kProject, kUnnest and kAggregate, how it is computed. Elsewhere a reference to the column
  // itself.
  ExprPtr expr;
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = true;
};

// " DESC NULLS LAST" and so on.
const char* DirectionSql(const SortKey& key);

enum class JoinKind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };
enum class SetKind : uint8_t { kUnion, kIntersect, kExcept };

// One relational operator. Those without items pass on the columns of their inputs.
struct Node {
  enum class Kind : uint8_t {
    kScan,
    kValues,
    kRange,
    kProject,
    kFilter,
    kJoin,
    // Repeats each row for each element of an array, and adds its items to it. The first is the
    // element, and its expression gives the array. With JoinKind::kLeft, no row is lost.
    kUnnest,
    kAggregate,
    kSort,
    kLimit,
    // Its inputs are projections that line up with its items.
    kSet,
    // The rows of its first input, then those of the second again and again until it gives none.
    // Both are projections that line up with its items.
    kRecursion,
    // In the second input of a kRecursion, the rows of the round before.
    kLastRound,
  };

  Kind kind;
  std::vector<NodePtr> inputs{};
  std::vector<Item> items{};
  // kFilter and kJoin.
  ExprPtr condition{};

  // kScan: the field of the source that each item reads, and the place in Query::scans.
  RowSourcePtr source{};
  std::vector<size_t> source_columns{};
  size_t scan = 0;
  // For EXPLAIN.
  std::string source_name{};
  // kValues.
  std::vector<Exprs> rows{};
  // kRange.
  int64_t start = 0;
  int64_t end = 0;
  int64_t step = 1;
  // kJoin.
  JoinKind join = JoinKind::kInner;
  // kJoin: the columns of the left input that the right one reads.
  Exprs lateral_reads{};
  // kAggregate: the first items are the keys. kUnnest: 1. kRecursion and kLastRound: all items.
  size_t key_count = 0;
  // kSort.
  std::vector<SortKey> order{};
  // kLimit.
  std::optional<int64_t> limit{};
  int64_t offset = 0;
  // kSet.
  SetKind set = SetKind::kUnion;
  bool keeps_duplicates = true;
  // kRecursion and kLastRound: what ties them together.
  int recursion = 0;
};

struct Plan {
  // A projection of the output columns.
  NodePtr root;
  TimeZone zone{};
};

inline NodePtr Share(Node node) { return std::make_shared<Node>(std::move(node)); }

inline NodePtr Filtered(NodePtr input, ExprPtr condition) {
  return Share(Node{.kind = Node::Kind::kFilter,
                    .inputs = {std::move(input)},
                    .condition = std::move(condition)});
}

inline const char* DirectionSql(const SortKey& key) {
  if (key.descending) return key.nulls_first ? " DESC NULLS FIRST" : " DESC NULLS LAST";
  return key.nulls_first ? " ASC NULLS FIRST" : " ASC NULLS LAST";
}

}  // namespace sandur::analyzer
