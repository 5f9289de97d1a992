#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandur/session.h"

// Rows that are described now and computed later: what data frames are made of.
namespace sandur {

// A query, loose files or rows in memory. Its columns never change, and each use reads the latest
// version of its tables. Copies share one immutable description.
class View {
 public:
  struct State;
  explicit View(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  // In the form of Spark's StructType.json().
  std::string SchemaJson() const;

 private:
  friend class Views;
  std::shared_ptr<const State> state_;
};

struct DeferredResult {
  // Set for SELECT, SHOW, DESCRIBE and the like.
  std::optional<View> rows{};
  std::optional<WriteSummary> summary{};
};

struct LooseFiles {
  // "parquet", "csv" or "json".
  std::string format;
  // A file, folder or glob.
  std::string path;
  std::map<std::string, std::string> options{};
  // Declares the files' columns to be this view's.
  std::optional<View> columns_like{};
};

// Makes and uses the views of a session, which must outlive it. Its calls count as the session's.
class Views {
 public:
  explicit Views(Session& session) : session_(*session.state_) {}

  // Session::Sql, except that a query is only checked. `variables` come before the session's.
  DeferredResult Sql(std::string_view statement, const Parameters& parameters = {},
                     const std::map<std::string, std::string>& variables = {});
  // A query that reads each of `inputs` by its name. ${NAME} is not replaced.
  View Query(std::string_view query, const std::map<std::string, View>& inputs = {});
  // Reads `rows` now and keeps their buffers, copying only those of another layout.
  View Hold(ArrowStream rows);
  // Leaves `rows` unread. The view can then be used once.
  View Stream(ArrowStream rows);
  View Open(const LooseFiles& files);
  // Computes the rows now, as the columns of `like` by position. Throws if a value would change.
  View Convert(const View& view, const View& like);

  // Makes it a temporary view.
  void Name(const View& view, const std::string& name, bool replace);

  // Rows that are computed as they are read.
  Result Read(const View& view);
  // Rows that are all computed before this returns.
  Result Collect(const View& view);
  // Every row, with each value as Spark's show() writes it.
  std::vector<std::vector<std::string>> Texts(const View& view);
  // Session::Write, but run again after a conflict, and in one transaction with the view's reads.
  WriteSummary Write(const View& view, const WriteTarget& target, WriteMode mode,
                     const WriteOptions& options = {});

 private:
  Session::State& session_;
};

// A type in SQL's spelling, in the form of Spark's DataType.json().
std::string TypeJson(std::string_view type);

// Each throws unless all of `text` is one such thing, so that it is safe to put into a query.
void CheckExpression(std::string_view text);
// An expression with an optional alias, or a star.
void CheckSelectItem(std::string_view text);

}  // namespace sandur
