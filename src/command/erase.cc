#include <algorithm>
#include <ranges>

#include "analyzer/determinism.h"
#include "command/erase_files.h"
#include "command/listing.h"
#include "command/row_change.h"
#include "core/text.h"
#include "table/erasure.h"
#include "table/table_source.h"
#include "write/erase_rows.h"
#include "write/tasks/executor.h"

namespace sandur::command {
namespace {

constexpr int kMostRaces = 30;
constexpr const char* kStopOtherWriters =
    "Other engines must not write to the table while ERASE runs: it removes the files that they "
    "have yet to commit.";

struct Receipt {
  int64_t rows_erased = 0;
  int64_t hidden_rows_erased = 0;
  int64_t files_rewritten = 0;
  int64_t files_removed = 0;
  int64_t bytes_removed = 0;
  int64_t versions_lost = 0;
  std::vector<std::string> out_of_reach{};

  void Count(const write::Finding& finding) {
    rows_erased += finding.matching_rows;
    hidden_rows_erased += finding.hidden_rows;
    files_rewritten += std::ssize(finding.tainted);
  }
};

Outcome AsListing(const Receipt& receipt) {
  std::vector<Field> fields;
  Row row;
  const auto add = [&](const char* name, int64_t count) {
    fields.push_back(ColumnOfKind(name, TypeKind::kLong));
    row.emplace_back(Value(count));
  };
  add("rows_erased", receipt.rows_erased);
  add("hidden_rows_erased", receipt.hidden_rows_erased);
  add("files_rewritten", receipt.files_rewritten);
  add("files_removed", receipt.files_removed);
  add("bytes_removed", receipt.bytes_removed);
  add("versions_lost", receipt.versions_lost);
  fields.push_back({.name = "out_of_reach", .type = Type::Array(Type::Of(TypeKind::kString))});
  row.emplace_back(receipt.out_of_reach);
  return Listing(std::move(fields), {row});
}

std::string Counted(int64_t count, std::string_view noun) {
  return Format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Error NotDeterministic(std::string_view what) {
  return Error(errc::kInvalidQuery,
               Format("the condition of ERASE must be deterministic, and this one uses {}", what))
      .Hint(
          "It is evaluated again to verify. Put the keys in another table, and use IN (SELECT "
          "...).");
}

Error LostRace() {
  return {errc::kConcurrentModification, "other writers keep changing the table"};
}

// One run of the statement.
class Eraser {
 public:
  Eraser(Transaction& transaction, const sql::Erase& statement)
      : transaction_(transaction),
        statement_(statement),
        table_(transaction.Load(statement.table)),
        erasure_(table_.target.table->erasure()),
        leftovers_(transaction),
        condition_(transaction.workspace(), transaction.environment().parameters, &queried_) {}

  // Changes nothing.
  Receipt Plan() {
    history_ = erasure_->Survey(*table_.snapshot);
    finding_ = Find();
    List();
    leftovers_.Keep(finding_->clean);
    leftovers_.Keep(history_.pointers);
    for (const SweptFile* file : leftovers_.Doomed()) doomed_.push_back(*file);
    Receipt receipt = ReceiptFor(doomed_);
    receipt.Count(*finding_);
    return receipt;
  }

  std::string Question(const Receipt& plan) const {
    return Format(
        "This erases {} of {}, drops its history of {} and removes {}, for good.\n{}\nGo on?",
        Counted(plan.rows_erased, "row"), table_.target.Display(),
        Counted(plan.versions_lost, "version"), Counted(plan.files_removed, "file"),
        kStopOtherWriters);
  }

  // Follows Plan.
  Receipt Erase() {
    try {
      for (int races = 0; !TryToFinish();) {
        if (++races == kMostRaces) throw LostRace();
        BackOff(races);
        finding_.reset();
      }
    } catch (const Error& error) {
      if (!has_begun_) throw;
      throw Error(errc::kEraseIncomplete,
                  Format("ERASE has not finished, so the values may still be there: {}",
                         error.code() == errc::kCancelled ? "it was cancelled" : error.what()))
          .Hint(Format("{}{}The table is valid. Run the statement again to finish.", error.hint(),
                       error.hint().empty() ? "" : " "));
    }
    std::erase_if(doomed_,
                  [&](const SweptFile& file) { return leftovers_.IsListed(file.location); });
    Receipt receipt = ReceiptFor(doomed_);
    receipt.rows_erased = done_.rows_erased;
    receipt.hidden_rows_erased = done_.hidden_rows_erased;
    receipt.files_rewritten = done_.files_rewritten;
    if (const size_t count = leftovers_.Doomed().size(); count > 0)
      receipt.out_of_reach.push_back(Format("files that other writers made meanwhile: {}", count));
    return receipt;
  }

  WriteSummary summary() const {
    return {.rows_deleted = done_.rows_erased, .committed = true, .version = own_version_};
  }

 private:
  Receipt ReceiptFor(const std::vector<SweptFile>& removed) const {
    Receipt receipt{.files_removed = std::ssize(removed),
                    .versions_lost = history_.versions,
                    .out_of_reach = {"backups and other copies",
                                     "bucket versioning, disk snapshots and freed disk blocks"}};
    for (const SweptFile& file : removed) receipt.bytes_removed += file.size_bytes;
    if (write::Executor::Of(transaction_.context()))
      receipt.out_of_reach.emplace_back("the executor's memory and spill files");
    receipt.out_of_reach.append_range(history_.out_of_reach);
    receipt.out_of_reach.append_range(leftovers_.OutOfReach());
    return receipt;
  }

  analyzer::RowChangeQuery Analyze(const write::WriteContext& write) const {
    analyzer::RowChangeQuery rows = analyzer::AnalyzeRowChange(
        condition_.environment(),
        {.target = {.source = TableSource(write.context, table_.snapshot),
                    .qualifier = statement_.alias ? std::vector{statement_.alias->text}
                                                  : table_.target.parts},
         .condition = statement_.where.get(),
         .as_one_query = true});
    if (std::ranges::contains(queried_ | std::views::values, table_.snapshot->state().id))
      throw NotDeterministic("a query of the table that it changes");
    if (const auto chance = analyzer::FindChance(rows.query)) throw NotDeterministic(*chance);
    return rows;
  }

  write::Finding Find() {
    StagedFiles none(transaction_.ContextOf(*table_.snapshot), table_.snapshot->state().location);
    const write::WriteContext write = transaction_.BeginWrite(table_.target, table_.snapshot, none);
    write::Finding finding = rows_.Find(write, Analyze(write));
    if (finding.matching_rows > 0) RequireMutableRows(write);
    return finding;
  }

  void List() {
    leftovers_.List(table_);
    leftovers_.Trace(*table_.snapshot);
  }

  void Reload() {
    SnapshotPtr latest = table_.target.table->LoadLatest();
    if (!latest || latest->state().id != table_.snapshot->state().id) {
      throw Error(errc::kTableOrViewNotFound,
                  Format("{} was dropped or renamed meanwhile", table_.target.Display()));
    }
    table_.snapshot = std::move(latest);
  }

  // False if another writer came between.
  bool TryToFinish() {
    std::optional<int64_t> start = table_.snapshot->state().version;
    try {
      if (!finding_) {
        Reload();
        start = table_.snapshot->state().version;
        finding_ = Find();
      }
      if (!finding_->tainted.empty()) {
        Rewrite(*finding_);
        Reload();
        if (!Find().tainted.empty()) return false;
      }
      if (!Seal()) return false;
      erasure_->DropHistory();
      leftovers_.Keep(erasure_->Needed());
      leftovers_.Remove();
      return Verify();
    } catch (const Error& error) {
      if (error.code() == errc::kConcurrentModification) return false;
      // Another ERASE takes files away as this one does.
      if ((error.code() == errc::kPathNotFound || error.code() == errc::kCorruptMetadata) &&
          HasMovedOn(start)) {
        return false;
      }
      throw;
    }
  }

  bool HasMovedOn(std::optional<int64_t> start) const {
    const SnapshotPtr latest = table_.target.table->LoadLatest();
    return latest && latest->state().version != start && latest->state().version != own_version_;
  }

  void Rewrite(const write::Finding& finding) {
    const Context context = transaction_.ContextOf(*table_.snapshot);
    StagedFiles staged(context, table_.snapshot->state().location);
    Change change{.operation = finding.matching_rows > 0 ? Operation::kErase : Operation::kCompact,
                  .read = table_.snapshot,
                  .description = "ERASE"};
    rows_.Rewrite(transaction_.BeginWrite(table_.target, table_.snapshot, staged), finding, change);
    try {
      own_version_ = Commit(context, *table_.target.table, change, staged).version;
    } catch (const Error& error) {
      has_begun_ |= error.code() == errc::kCommitStateUnknown;
      throw;
    }
    has_begun_ = true;
    is_listed_ = false;
    done_.Count(finding);
  }

  // Only what was listed before the seal may go: a later file may be a writer's that knows of it.
  bool Seal() {
    if (!is_listed_) List();
    is_listed_ = true;
    transaction_.context().cancellation->Check();
    leftovers_.SaveTrace();
    const CommitAttempt attempt = erasure_->Seal(*table_.target.table, table_.snapshot);
    if (attempt.outcome == CommitAttempt::Outcome::kLostRace) return false;
    has_begun_ = true;
    is_listed_ = false;
    if (attempt.outcome == CommitAttempt::Outcome::kUnknown)
      throw Error(errc::kCommitStateUnknown, "a commit may or may not have taken effect");
    own_version_ = attempt.version;
    ++seals_;
    return true;
  }

  // Reads what is left as a stranger would. Files that appeared after the listing may be from
  // before the first seal, and so get a second one; later files cannot know the erased rows.
  bool Verify() {
    Reload();
    leftovers_.List(table_);
    leftovers_.Keep(erasure_->Needed());
    rows_.Distrust();
    if (Find().matching_rows > 0) return false;
    const std::vector<const SweptFile*> strangers = leftovers_.Doomed();
    if (strangers.empty()) return true;
    if (seals_ == 1) return false;
    for (const SweptFile* file : strangers) {
      if (std::ranges::binary_search(doomed_, file->location, {}, &SweptFile::location))
        throw Error(errc::kIoError, Format("{} is still there", file->location));
    }
    return true;
  }

  Transaction& transaction_;
  const sql::Erase& statement_;
  // At the version that was last looked at.
  LoadedTable table_;
  std::shared_ptr<Erasure> erasure_;
  write::RowEraser rows_;
  Leftovers leftovers_;
  // The condition's subqueries have a transaction of their own, which tells what they name.
  TableIds queried_;
  Transaction condition_;

  // As planned.
  ErasableHistory history_;
  std::vector<SweptFile> doomed_;
  // For `table_`, unless that is out of date.
  std::optional<write::Finding> finding_;
  // Whether `leftovers_` has a listing from after this run's last commit, with nothing kept.
  bool is_listed_ = false;
  bool has_begun_ = false;
  int seals_ = 0;
  Receipt done_;
  // That of its last commit.
  std::optional<int64_t> own_version_;
};

}  // namespace

Outcome Run(Transaction& transaction, const sql::Erase& statement) {
  const Context& context = transaction.context();
  if (!statement.dry_run) RequireWritable(context);
  Eraser eraser(transaction, statement);
  const Receipt plan = eraser.Plan();
  if (statement.dry_run || !context.confirm) {
    context.notice(kStopOtherWriters);
  } else if (!context.confirm(eraser.Question(plan))) {
    throw Error(errc::kCancelled, "ERASE was not confirmed, and changed nothing");
  }
  if (statement.dry_run) return AsListing(plan);
  Outcome outcome = AsListing(eraser.Erase());
  outcome.summary = eraser.summary();
  return outcome;
}

}  // namespace sandur::command
