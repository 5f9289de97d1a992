// Statements whose tasks travel as bytes must do what they do on the session's own threads.
#include "sandur/tasks.h"

#include <fstream>
#include <thread>

#include "lake.h"
#include "sandur/contract.h"
#include "sandur/progress.h"

namespace sandur::test {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Runs the tasks in this process, from the last to the first, unless told otherwise.
class Runner final : public TaskRunner {
 public:
  using Attempt = std::function<void(TaskJob&, size_t task)>;

  static std::string Result(const TaskJob& job, size_t task) {
    return TaskWorker(1 + static_cast<int>(task % 3)).Run(job.plan(), job.tasks()[task]);
  }

  int Slots(const Conf& /*conf*/) override { return 2; }
  void Run(TaskJob& job, const Conf& /*conf*/) override {
    most_tasks = std::max(most_tasks, job.tasks().size());
    for (size_t task = job.tasks().size(); task > 0 && !job.stopped(); --task)
      attempt(job, task - 1);
  }

  Attempt attempt = [](TaskJob& job, size_t task) { job.Finish(task, Result(job, task)); };
  size_t most_tasks = 0;
};

constexpr const char* kSetup =
    "INSERT INTO ${t} SELECT id, id * 10, elt(1 + id % 3, 'x', 'y', 'z/é') FROM range(4, 40);"
    "CREATE TABLE n.s USING delta PARTITIONED BY (p) AS "
    "SELECT int(id) AS id, int(id) AS n, chr(120 + id % 3) AS p FROM range(30, 60)";

constexpr const char* kMerge =
    "MERGE INTO ${t} t USING n.s s ON t.id = s.id WHEN MATCHED AND s.p = 'x' THEN DELETE "
    "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED AND s.id < 55 THEN INSERT * "
    "WHEN NOT MATCHED BY SOURCE AND t.id < 5 THEN UPDATE SET n = -1";

class Tasks : public ::testing::Test {
 protected:
  explicit Tasks(const Layout& layout = kDelta) : lake_(layout, kSetup) {
    RegisterExecutor("test", runner_);
    lake_.session().SetConf("sandur.executor", "test");
    lake_.session().SetConf("sandur.task.bytes", "1kb");
  }

  std::optional<Error> Attempt(const std::string& statement) {
    runner_->most_tasks = 0;
    return lake_.Attempt(statement, [](const DiskCall&) { return 0; });
  }

  void Run(const std::string& statement) {
    if (const std::optional<Error> error = Attempt(statement)) throw Error(*error);
  }

  void ExpectAsLocally(const std::string& statement) {
    SCOPED_TRACE(statement);
    const std::string expected = lake_.StateAfter(statement);
    Run(statement);
    EXPECT_EQ(lake_.State(), expected);
  }

  void ExpectInTasks(const std::string& statement) {
    ExpectAsLocally(statement);
    EXPECT_GT(runner_->most_tasks, 1) << statement;
    EXPECT_THAT(lake_.notices(), Not(HasSubstr("driver"))) << statement;
    EXPECT_THAT(Explained(statement), HasSubstr("Runs on test")) << statement;
  }

  std::string Explained(const std::string& statement) {
    std::ostringstream out;
    lake_.session().Sql("EXPLAIN " + statement).Print(out, OutputFormat::kJsonl);
    return out.str();
  }

  std::string Write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(files_ / name).parent_path());
    std::ofstream(files_ / name) << text;
    return files_ / name;
  }

  TempFolder files_;
  Lake lake_;
  std::shared_ptr<Runner> runner_ = std::make_shared<Runner>();
};

class TasksOn : public Tasks, public ::testing::WithParamInterface<Layout> {
 protected:
  TasksOn() : Tasks(GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(, TasksOn,
                         ::testing::Values(kIceberg, kDelta, kPositionDeletes, kIcebergVectors,
                                           kDeltaVectors, kDeltaMapping),
                         [](const auto& info) { return info.param.name; });

TEST_P(TasksOn, ChangeRowsAsThreadsDo) {
  lake_.Prepare("UPDATE ${t} SET n = NULL WHERE id % 7 = 0");
  for (const char* statement : {
           "UPDATE ${t} SET n = hash(n, initcap(p)), p = IF(id % 3 = 0, 'moved', p) WHERE id > 2",
           "UPDATE ${t} SET n = aggregate(sequence(1, id), 0, (sum, x) -> sum + x * id)",
           "DELETE FROM ${t} WHERE id % 4 = 1 OR n IS NULL",
           "INSERT INTO ${t} SELECT id + 100, n, upper(p) FROM ${t} WHERE id < 30",
           "CREATE TABLE ${u} ${using} AS SELECT id, n / 3 AS third, p FROM n.s",
           kMerge,
           "OPTIMIZE ${t}",
           "OPTIMIZE ${t} ZORDER BY (id, n)",
           "ERASE FROM ${t} WHERE id IN (2, 5, 31)",
       }) {
    ExpectInTasks(statement);
  }
}

TEST_F(Tasks, RecordTheSameChanges) {
  const std::string merge =
      "MERGE INTO ${t} t USING n.s s ON t.id = s.id "
      "WHEN MATCHED THEN UPDATE SET n = 0 WHEN NOT MATCHED THEN INSERT *";
  const std::string feed = "SELECT id, n, p, _change_type FROM table_changes('n.t', 2)";
  lake_.Run(merge);
  const std::string expected = lake_.Lines(feed);
  Run(merge);
  EXPECT_EQ(lake_.Lines(feed), expected);
  EXPECT_THAT(expected, HasSubstr("update_preimage"));
}

TEST_F(Tasks, ReadLooseFilesAsTheDriverFoundThem) {
  Write("csv/p=a/1.csv", "id;n\n1;5\n2;6\n");
  // Alone, this file would not show that it has a header.
  Write("csv/p=b/2.csv", "n;id\n");
  Write("csv/p=b/3.csv", "n;id\n7;3\n");
  Write("json/1.json", R"({"id": 1, "p": "a"})");
  Write("json/2.json", R"({"ID": 2, "n": 5})");
  ExpectInTasks(Format("COPY INTO ${{t}} FROM '{}' FILEFORMAT = CSV", files_ / "csv"));
  ExpectInTasks(Format("COPY INTO ${{t}} FROM '{}' FILEFORMAT = JSON", files_ / "json"));
  ExpectInTasks(Format("INSERT INTO ${{t}} SELECT * FROM csv.`{}` WHERE p = 'b'", files_ / "csv"));
}

TEST_F(Tasks, ShareOneLargeFileWithoutLosingOrRepeatingARow) {
  lake_.Prepare(
      "CREATE TABLE n.big USING iceberg TBLPROPERTIES ('write.parquet.row-group-size-bytes' = "
      "'20000', 'read.split.target-size' = '9000') AS SELECT id, md5(string(id)) AS p FROM "
      "range(9000)");
  std::string path = lake_.Lines("SELECT DISTINCT _file FROM n.big");
  path = Trim(path.erase(path.find("_file"), 5));
  lake_.session().SetConf("sandur.task.bytes", "20kb");
  for (const std::string& source : {std::string("n.big"), Format("parquet.`{}`", path)})
    ExpectInTasks("CREATE TABLE ${u} USING delta AS SELECT * FROM " + source + " WHERE id > 700");
}

TEST_F(Tasks, UseTheDriversClockAndTimeZone) {
  lake_.session().SetConf("spark.sql.session.timeZone", "Asia/Kathmandu");
  Run("UPDATE ${t} SET n = minute(timestamp_seconds(id)), p = string(current_timestamp())");
  EXPECT_EQ(lake_.Lines("SELECT min(n) a, max(n) b, count(DISTINCT p) c FROM ${t}"),
            "30,30,1 a,b,c ");
}

TEST_F(Tasks, TheRestRunsOnTheDriverAndSaysWhy) {
  lake_.session().SetConf("sandur.task.broadcast.bytes", "100");
  for (const auto& [statement, reason] : std::map<std::string, std::string>{
           {"DELETE FROM ${t} WHERE id IN (SELECT id FROM n.s)", "has a subquery"},
           {"UPDATE ${t} SET n = (SELECT max(id) FROM range(5))", "has a subquery"},
           {"INSERT INTO ${t} SELECT min(id), max(n), p FROM n.s GROUP BY p", "does more than"},
           {"INSERT INTO ${t} SELECT * FROM n.s WHERE id = 31 LIMIT 1", "does more than"},
           {"MERGE INTO ${t} t USING (SELECT 1 AS id) s ON t.id = s.id "
            "WHEN MATCHED AND n < (SELECT max(n) FROM n.s) THEN DELETE",
            "has a subquery"},
           {"MERGE INTO ${t} t USING n.s s ON t.id = s.id WHEN MATCHED THEN DELETE "
            "WHEN NOT MATCHED THEN INSERT (id, p) VALUES (s.id, (SELECT 'q'))",
            "has a subquery"},
       }) {
    ExpectAsLocally(statement);
    EXPECT_EQ(runner_->most_tasks, 0) << statement;
    EXPECT_THAT(lake_.notices(), HasSubstr(reason));
    EXPECT_THAT(Explained(statement),
                ::testing::ContainsRegex("on the driver, because.*" + reason));
  }
  ExpectAsLocally(
      "MERGE INTO ${t} t USING n.s s ON t.id = s.id "
      "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
  EXPECT_EQ(runner_->most_tasks, 0);
  EXPECT_THAT(lake_.notices(), HasSubstr("sandur.task.broadcast.bytes"));
  EXPECT_THAT(Explained("SELECT 1"), EndsWith("because it only reads\"}\n"));
}

TEST_F(Tasks, TheDriverNumbersIdentityColumns) {
  lake_.Prepare("CREATE TABLE ${u} (k BIGINT GENERATED ALWAYS AS IDENTITY, id INT) USING delta");
  Run("INSERT INTO ${u} (id) SELECT id FROM n.s");
  EXPECT_EQ(lake_.Lines("SELECT count(DISTINCT k) n FROM ${u}"), "30 n ");
  EXPECT_THAT(lake_.notices(), HasSubstr("identity column"));
}

TEST_F(Tasks, OnlyOneAttemptOfATaskCounts) {
  const std::string statement = "UPDATE ${t} SET n = n + 1";
  Run(statement);
  const size_t files = lake_.NewFiles().size();
  runner_->attempt = [](TaskJob& job, size_t task) {
    const std::string first = Runner::Result(job, task);
    job.Finish(task, first);
    job.Finish(task, Runner::Result(job, task));
    job.Finish(task, first);
    job.Finish(task, "the remains of a worker");
  };
  ExpectInTasks(statement);
  EXPECT_EQ(lake_.NewFiles().size(), files);
}

TEST_F(Tasks, AFailedJobLeavesNothing) {
  const auto expect_failure = [&](const std::string& statement, ErrorCode code, const char* text) {
    EXPECT_ERROR(Run(statement), code, text);
    EXPECT_THAT(lake_.NewFiles(), IsEmpty()) << text;
  };
  const auto except_first = [&](const Runner::Attempt& instead) {
    runner_->attempt = [instead](TaskJob& job, size_t task) {
      task == 0 ? instead(job, task) : job.Finish(task, Runner::Result(job, task));
    };
  };
  const std::string update = "UPDATE ${t} SET n = 1";
  expect_failure("UPDATE ${t} SET n = n DIV (id - 3)", errc::kDivideByZero, "zero");
  expect_failure(
      "MERGE INTO ${t} t USING n.s s ON t.id = s.id DIV 2 WHEN MATCHED THEN UPDATE SET n = 0",
      errc::kMergeCardinalityViolation, "several source rows");

  except_first([](TaskJob&, size_t) {});
  expect_failure(update, errc::kQueryFailed, "left 1 of");
  except_first([](TaskJob&, size_t) { throw Error(errc::kConnectionFailed, "no cluster"); });
  expect_failure(update, errc::kConnectionFailed, "no cluster");
  except_first([&](TaskJob&, size_t) { lake_.session().Cancel(); });
  expect_failure(update, errc::kCancelled, "");
  except_first([](TaskJob& job, size_t task) { job.Finish(task, "Sandur 9.9.9, build 00\n"); });
  expect_failure(update, errc::kUnsupportedFeature, "a worker has Sandur 9.9.9, build 00, but");
  except_first([](TaskJob& job, size_t task) {
    TaskWorker worker;
    worker.Cancel();
    job.Finish(task, worker.Run(job.plan(), job.tasks()[task]));
  });
  expect_failure(update, errc::kCancelled, "");
  // As if the worker had written to a disk of its own.
  except_first([&](TaskJob& job, size_t task) {
    const std::vector<std::string> before = lake_.NewFiles();
    const std::string result = Runner::Result(job, task);
    for (const std::string& path : lake_.NewFiles()) {
      if (path.ends_with(".parquet") && !std::ranges::contains(before, path))
        std::filesystem::remove(std::filesystem::path(lake_.root()) / path);
    }
    job.Finish(task, result);
  });
  expect_failure(update, errc::kPathNotFound, "the same storage");
}

TEST_F(Tasks, AWorkerRunsNothingThatAnotherBuildPlanned) {
  runner_->attempt = [&](TaskJob& job, size_t task) {
    const std::string line = job.plan().substr(0, job.plan().find('\n') + 1);
    EXPECT_THAT(line, ::testing::MatchesRegex("Sandur [0-9.]+, build [0-9a-f]{16,}\n"));
    EXPECT_EQ(TaskWorker().Run("Sandur 9" + job.plan().substr(8), job.tasks()[task]), line);
  };
  EXPECT_ERROR(Run("UPDATE ${t} SET n = 1"), errc::kQueryFailed, "unfinished");
  EXPECT_THAT(lake_.NewFiles(), IsEmpty());
}

TEST_F(Tasks, AreBatchedBySizeAndMeasured) {
  const ProgressMeter meter;
  std::vector<double> seen;
  runner_->attempt = [&](TaskJob& job, size_t task) {
    std::string result;
    std::jthread([&] { result = Runner::Result(job, task); }).join();
    job.Finish(task, result);
    seen.push_back(meter.Fraction());
  };
  // The table has five files, and each counts as 64 KiB.
  lake_.session().SetConf("sandur.task.bytes", "192kb");
  Run("UPDATE ${t} SET n = 1");
  EXPECT_THAT(seen, ::testing::ElementsAre(::testing::DoubleNear(0.5, 0.2), 1));
}

TEST_F(Tasks, CheckAContractAsTheDriverWould) {
  for (int file = 0; file < 5; ++file) {
    Write(Format("data/{}.csv", file),
          Format("id,name\n{0},fine\nx{0},fine\n,much too long {0}\n-1{0},a\n", file));
  }
  const ContractFile contract{"t.sql",
                              "CREATE TABLE t (id INT NOT NULL, name VARCHAR(5), CONSTRAINT c "
                              "CHECK (id >= 0)) USING delta"};
  const auto report = [&](const std::string& executor) {
    Contracts contracts({.warehouse = files_ / "w",
                         .conf = {{"sandur.executor", executor}, {"sandur.task.bytes", "1kb"}}});
    std::ostringstream out;
    PrintReport(contracts.Check(contract, {files_ / "data"}), ReportFormat::kJsonl, out);
    return out.str();
  };
  const std::string expected = report("local");
  EXPECT_EQ(report("test"), expected);
  EXPECT_EQ(runner_->most_tasks, 5);
  for (const char* rule : {"wrong-type", "null-value", "too-long", "failed-constraint"})
    EXPECT_THAT(expected, HasSubstr(rule));
}

TEST_F(Tasks, GetACatalogsKeysForStorageAndNoOtherSecret) {
  for (const auto& [key, value] : TaskRunner::Conf{{"type", "hadoop"},
                                                   {"warehouse", files_.path()},
                                                   {"credential", "me:hush-catalog"},
                                                   {"s3.secret-access-key", "hush-storage"}})
    lake_.session().SetConf("spark.sql.catalog.h." + key, value);
  std::string plan;
  runner_->attempt = [&](TaskJob& job, size_t task) {
    plan = job.plan();
    job.Finish(task, Runner::Result(job, task));
  };
  Run("CREATE TABLE h.d.t AS SELECT * FROM n.s");
  EXPECT_TRUE(plan.contains("hush-storage"));
  EXPECT_FALSE(plan.contains("hush-catalog"));
}

TEST_F(Tasks, AreOutOfTheReachOfAnErasure) {
  std::ostringstream out;
  lake_.session().Sql("ERASE FROM ${t} WHERE id = 1").Print(out, OutputFormat::kCsv);
  EXPECT_THAT(out.str(), HasSubstr("the executor's memory"));
}

TEST_F(Tasks, AnUnknownExecutorIsRefused) {
  lake_.session().SetConf("sandur.executor", "ray");
  EXPECT_ERROR(Run("UPDATE ${t} SET n = 1"), errc::kInvalidSetting, "Python package");
}

}  // namespace
}  // namespace sandur::test
