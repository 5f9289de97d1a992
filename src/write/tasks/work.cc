#include "write/tasks/work.h"

#include <mutex>
#include <ranges>
#include <set>

#include "core/text.h"
#include "table/deletion_vector.h"
#include "write/tasks/build.h"
#include "write/tasks/executor.h"
#include "write/tasks/wire.h"

// A plan is the build's line, the settings, a Scene and an AnyWork. A task is a list of items. A
// result is the build's line, a Report and, unless that tells of a failure, what Run gave.
namespace sandur::write {
namespace {

using AnyWork = std::variant<EditWork, InsertWork, MatchWork, RewriteWork, CompactWork, InspectWork,
                             EraseWork, AuditWork>;

// What makes a WriteContext.
struct Scene {
  std::string table_name;
  SnapshotPtr table;
  WriteRules rules;
  int64_t now_micros = 0;
  std::string current_catalog;
  std::string current_namespace;
};

struct Report {
  struct Failure {
    std::string code;
    std::string message;
    std::string hint;
  };

  std::vector<std::string> notices;
  std::optional<Failure> failure;
};

int64_t BytesOf(const DataFile& file) { return file.size_bytes; }
int64_t BytesOf(const TaintedFile& entry) { return entry.file.size_bytes; }
int64_t BytesOf(const InspectWork::Item& item) {
  return item.reads_rows ? item.file.size_bytes : 0;
}
int64_t BytesOf(const SourcePart& part) { return part.Bytes(); }
int64_t BytesOf(const FileGroup& group) { return group.Bytes(); }

// The one part of the bytes whose form every build must keep.
std::string BuildLine() { return ThisBuild() + "\n"; }

// A worker has threads of its own and asks no catalog.
Properties ForWorkers(Properties settings) {
  std::erase_if(settings, [](const auto& setting) {
    return setting.first == kExecutorSetting || setting.first == "sandur.threads" ||
           setting.first.starts_with("spark.sql.catalog.");
  });
  return settings;
}

std::string EncodePlan(const WriteContext& write, const AnyWork& work) {
  const analyzer::Environment& environment = write.environment;
  WireWriter out;
  out.Put(ForWorkers(write.context.settings->values()));
  out.Put(Scene{write.table_name, write.table, write.rules, environment.now_micros,
                environment.current_catalog, environment.current_namespace});
  out.Put(work);
  return BuildLine() + out.bytes();
}

// A code's name must last as long as the process.
ErrorCode CodeNamed(const std::string& name) {
  static std::mutex mutex;
  static std::set<std::string> names;
  const std::scoped_lock lock(mutex);
  return {*names.insert(name).first};
}

// The driver's side of one job.
class Receiver {
 public:
  explicit Receiver(const WriteContext& write) : write_(write) {}

  // Throws if the task failed. Otherwise what it gave is next in the reader.
  WireReader Open(std::string_view result) {
    if (!result.starts_with(BuildLine())) {
      constexpr size_t kLongestLine = 100;
      throw Error(errc::kUnsupportedFeature,
                  Format("a worker has {}, but this process has {}",
                         result.substr(0, std::min(result.find('\n'), kLongestLine)), ThisBuild()))
          .Hint("Nothing was written. Install the same package on every node.");
    }
    WireReader in(result.substr(BuildLine().size()), write_.context);
    const auto [notices, failure] = in.Take<Report>();
    for (const std::string& notice : notices) {
      if (noticed_.insert(notice).second) write_.context.notice(notice);
    }
    if (failure) throw Error(CodeNamed(failure->code), failure->message).Hint(failure->hint);
    return in;
  }

  void Stage(const FileChanges& changes, bool is_first) {
    std::vector<std::string> paths;
    for (const auto* files : {&changes.added, &changes.change_files}) {
      for (const DataFile& file : *files) {
        // The same result may arrive twice.
        if (seen_.insert(file.path).second) paths.push_back(file.path);
      }
    }
    if (!is_first) return write_.context.storage->RemoveAll(paths);
    for (const std::string& path : paths) write_.staged.Add(path);
    if (paths.empty() || write_.context.storage->Stat(paths.front())) return;
    throw Error(errc::kPathNotFound,
                Format("a worker wrote {}, but this process cannot see that file", paths.front()))
        .Hint("Nothing was committed. Every node must reach the same storage by the same paths.");
  }

 private:
  const WriteContext& write_;
  std::set<std::string> noticed_;
  std::set<std::string> seen_;
};

// Puts what the work gave into `out`.
void Perform(Context& context, std::string_view plan, std::string_view task, WireWriter& out) {
  WireReader in(plan, context);
  auto settings = in.Take<Properties>();
  settings["sandur.threads"] = std::to_string(context.settings->threads());
  settings.try_emplace("sandur.memory", std::to_string(context.settings->memory_bytes()));
  context.settings = std::make_shared<const Settings>(std::move(settings));
  const auto scene = in.Take<Scene>();
  context.storage = scene.table->state().storage;
  const analyzer::Environment environment{.settings = context.settings,
                                          .now_micros = scene.now_micros,
                                          .current_catalog = scene.current_catalog,
                                          .current_namespace = scene.current_namespace};
  query::Engine engine(context);
  StagedFiles staged(context, scene.table->state().location);
  const WriteContext write{context,          engine,      environment, staged,
                           scene.table_name, scene.table, scene.rules};
  std::visit(
      [&]<typename Work>(const Work& work) {
        out.Put(
            work.Run(write, WireReader(task, context).Take<std::vector<typename Work::Item>>()));
      },
      in.Take<AnyWork>());
  context.cancellation->Check();
  staged.Keep();
}

}  // namespace

void Absorb(std::vector<FileChanges> results, Change& change) {
  for (FileChanges& result : results) {
    change.added.append_range(result.added | std::views::as_rvalue);
    change.change_files.append_range(result.change_files | std::views::as_rvalue);
    change.removed.append_range(result.removed | std::views::as_rvalue);
    change.thinned.append_range(result.thinned | std::views::as_rvalue);
    change.counts.rows_updated += result.rows_updated;
    change.counts.rows_deleted += result.rows_deleted;
  }
}

template <typename Work>
ResultsOf<Work> RunWork(const WriteContext& write, const Work& work,
                        std::span<const typename Work::Item> items) {
  using Result = typename ResultsOf<Work>::value_type;
  ResultsOf<Work> results;
  if (items.empty()) return results;
  const std::optional<Executor> executor = Executor::Of(write.context);
  if (!executor) {
    results.push_back(work.Run(write, items));
    return results;
  }

  std::vector<int64_t> sizes;
  for (const auto& item : items) sizes.push_back(BytesOf(item));
  const std::vector<size_t> ends = executor->Batch(sizes);
  EncodedJob job{Format("{} {}", Work::kName, write.table_name), EncodePlan(write, work)};
  for (size_t begin = 0; const size_t end : ends) {
    WireWriter out;
    out.Put(items.subspan(begin, end - begin));
    job.tasks.push_back(out.bytes());
    for (job.bytes.push_back(0); begin < end; ++begin) job.bytes.back() += sizes[begin];
  }
  results.resize(ends.size());
  Receiver receiver(write);
  job.accept = [&](size_t task, std::string_view bytes, bool is_first) {
    auto result = receiver.Open(bytes).template Take<Result>();
    if constexpr (std::same_as<Result, FileChanges>) receiver.Stage(result, is_first);
    if (is_first) results[task] = std::move(result);
  };
  executor->Run(job);
  return results;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them.
#define SANDUR_WORK(Work) \
  template ResultsOf<Work> RunWork(const WriteContext&, const Work&, std::span<const Work::Item>)
// NOLINTEND(bugprone-macro-parentheses)
SANDUR_WORK(EditWork);
SANDUR_WORK(InsertWork);
SANDUR_WORK(MatchWork);
SANDUR_WORK(RewriteWork);
SANDUR_WORK(CompactWork);
SANDUR_WORK(InspectWork);
SANDUR_WORK(EraseWork);
SANDUR_WORK(AuditWork);

std::string RunTask(Context context, std::string_view plan, std::string_view task,
                    const std::function<Error()>& current_error) {
  if (!plan.starts_with(BuildLine())) return BuildLine();
  Report report;
  std::mutex mutex;
  context.notice = [&](const std::string& text) {
    const std::scoped_lock lock(mutex);
    report.notices.push_back(text);
  };
  WireWriter result;
  try {
    Perform(context, plan.substr(BuildLine().size()), task, result);
  } catch (...) {
    const Error error = current_error();
    report.failure = {std::string(error.code().name), error.message(), error.hint()};
  }
  WireWriter out;
  out.Put(report);
  return BuildLine() + out.bytes() + result.bytes();
}

}  // namespace sandur::write
