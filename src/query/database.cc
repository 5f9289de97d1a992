#include "query/database.h"

#include <cstdlib>

#include "core/text.h"
#include "core/uuid.h"
#include "query/callbacks.h"
#include "query/engine.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using duck::Api;

constexpr std::chrono::milliseconds kCancellationPoll{50};

Properties Options(const Settings& settings, int threads, const std::string& skipped_optimizers) {
  return {
      {"threads", std::to_string(threads)},
      // The rest is left to the readers and writers on either side of a query.
      {"memory_limit", Format("{}B", settings.memory_bytes() / 2)},
      // DuckDB makes the folder when it first spills, and removes it when it closes.
      {"temp_directory", Format("{}/sandur-{}", TemporaryFolder(), RandomUuid())},
      {"preserve_insertion_order", threads == 1 ? "true" : "false"},
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      // The analyzer has bounded the depth, in its own terms.
      {"max_expression_depth", "100000"},
      {"disabled_optimizers", skipped_optimizers},
  };
}

}  // namespace

std::string TemporaryFolder() {
  const char* base = std::getenv("TMPDIR");
  return base != nullptr && *base != 0 ? base : "/tmp";
}

Database::Database(const Context& context, int threads, const std::string& skipped_optimizers)
    : cancellation_(context.cancellation) {
  duck::Owned<duck::Config, &duck::Functions::destroy_config> config;
  Api().create_config(config.address());
  for (const auto& [key, value] : Options(*context.settings, threads, skipped_optimizers)) {
    if (Api().set_config(config.get(), key.c_str(), value.c_str()) != duck::State::kSuccess) {
      throw Error(errc::kInvalidSetting, Format("DuckDB refused {} = {}", key, value));
    }
  }
  char* failure = nullptr;
  if (Api().open_ext(nullptr, handle_.address(), config.get(), &failure) != duck::State::kSuccess) {
    const std::string reason = failure == nullptr ? "" : failure;
    Api().free(failure);
    throw Error(errc::kQueryFailed, "cannot start DuckDB: " + reason);
  }
  RegisterScan(Connect().get());
  RegisterMoments(Connect().get());
  watcher_ = std::thread([this] { WatchForCancellation(); });
}

Database::~Database() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  watcher_.join();
}

std::string Database::KernelName(const Layout& result) {
  const std::string type = result.Sql();
  const std::scoped_lock lock(mutex_);
  if (const auto found = kernel_names_.find(type); found != kernel_names_.end())
    return found->second;
  const std::string name = Format("kernel{}", kernel_names_.size());
  RegisterKernel(Connect().get(), name, result);
  return kernel_names_[type] = name;
}

duck::OwnedConnection Database::Connect() {
  duck::OwnedConnection connection;
  if (Api().connect(handle_.get(), connection.address()) != duck::State::kSuccess) {
    throw Error(errc::kQueryFailed, "cannot connect to DuckDB");
  }
  return connection;
}

// A signal handler can only set a flag, and a long join calls nothing of ours that would see it.
void Database::WatchForCancellation() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (cancellation_->requested()) {
      for (const duck::Connection connection : connections_) Api().interrupt(connection);
    }
    if (connections_.empty()) {
      changed_.wait(lock);
    } else {
      changed_.wait_for(lock, kCancellationPoll);
    }
  }
}

Database::Connection::Connection(Database& database)
    : database_(database), handle_(database.Connect()) {
  const std::scoped_lock lock(database_.mutex_);
  database_.connections_.insert(get());
  database_.changed_.notify_all();
}

Database::Connection::~Connection() {
  const std::scoped_lock lock(database_.mutex_);
  database_.connections_.erase(get());
}

}  // namespace sandur::query
