#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "io/context.h"
#include "query/layout.h"

namespace sandur::query {

// An in-memory DuckDB with our functions. Safe to share between threads.
class Database {
 public:
  // With one thread it starts none of its own: a query runs on the thread that reads its result,
  // and keeps the order of its input.
  Database(const Context& context, int threads, const std::string& skipped_optimizers = "");
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // The function through which kernels return this layout.
  std::string KernelName(const Layout& result);

  // A connection, which is interrupted when the statement is cancelled.
  class Connection {
   public:
    explicit Connection(Database& database);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();
    duck::Connection get() const { return handle_.get(); }

   private:
    Database& database_;
    duck::OwnedConnection handle_;
  };

 private:
  duck::OwnedConnection Connect();
  void WatchForCancellation();

  std::shared_ptr<Cancellation> cancellation_;
  duck::Owned<duck::Database, &duck::Functions::close> handle_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::string> kernel_names_;
  std::set<duck::Connection> connections_;
  bool closing_ = false;
  std::thread watcher_;
};

}  // namespace sandur::query
