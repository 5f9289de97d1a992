#pragma once

#include <cstdint>
#include <unordered_set>

namespace sandur::sql {
struct Query;
}

// Bounds on a statement once its aliases, WITH queries and views are written out, which can make
// it far larger than its text. Past one, each throws kLimitExceeded.
namespace sandur::analyzer {

struct Node;

// Of operators and expressions together. It bounds every later recursion, DuckDB's too.
inline constexpr int kMaxPlanDepth = 4'000;

class Effort {
 public:
  // One level of the binder's recursion, while it lives.
  class Level {
   public:
    explicit Level(Effort& effort);
    Level(Effort& effort, const sql::Query& query);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level();

    bool outermost() const { return effort_.levels_ == 1; }

   private:
    Effort& effort_;
    bool was_repeating_;
  };

  // For parts of the plan that have no text of their own.
  void CountCopies(int64_t nodes);
  void CountOperator();

 private:
  int levels_ = 0;
  std::unordered_set<const sql::Query*> bound_;
  // Inside a query that has been bound before.
  bool repeating_ = false;
  int64_t copies_ = 0;
};

// Of a plan's operators and expressions, as in Expr.
struct Extent {
  int depth = 0;
  int64_t size = 0;
};

// Throws past kMaxPlanDepth.
Extent Measure(const Node& plan);

}  // namespace sandur::analyzer
