#include "progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <format>
#include <mutex>

#include "terminal.h"
#include "text.h"

namespace sandur::cli {
namespace {

constexpr std::chrono::milliseconds kDelay{500};
constexpr std::chrono::milliseconds kFrame{100};
constexpr int64_t kCells = 30;

// "[=========                     ]  30%  1.2 s". Work that is not measured, such as a sort after
// all is read, gets a block that moves to and fro.
std::string Frame(double fraction, std::chrono::milliseconds elapsed) {
  constexpr int64_t kBlock = 3;
  constexpr int64_t kTravel = kCells - kBlock;
  const bool measured = fraction > 0 && fraction < 1;
  const std::string filled =
      measured ? std::string(static_cast<size_t>(fraction * kCells), '=')
               : std::string(kTravel - std::abs(elapsed / kFrame % (2 * kTravel) - kTravel), ' ') +
                     std::string(kBlock, '=');
  return std::format("[{:<{}}] {:>4}  {:.1f} s", filled, kCells,
                     measured ? std::format("{}%", static_cast<int>(fraction * 100)) : "",
                     std::chrono::duration<double>(elapsed).count());
}

// A job in the background must not write over the user's prompt.
bool InBackground() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

void Paint(const ProgressMeter& meter, const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  const auto stopped = [&] { return stop.stop_requested(); };
  for (auto pause = kDelay; !timer.wait_for(lock, stop, pause, stopped); pause = kFrame) {
    if (InBackground()) continue;
    const auto elapsed =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    // A line that wrapped could not be erased.
    const size_t room = SizeOfScreen(STDERR_FILENO).columns - 1;
    ShowStatus(Frame(meter.Fraction(), elapsed).substr(0, room));
  }
  Show("");
}

}  // namespace

ProgressBar::ProgressBar() {
  if (!CanMoveCursor()) return;
  painter_ = std::jthread([this](const std::stop_token& stop) { Paint(meter_, stop); });
}

void ProgressBar::Stop() {
  if (!enabled()) return;
  painter_.request_stop();
  painter_.join();
}

}  // namespace sandur::cli
