#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "sandur/error.h"

namespace sandur::test {

// A fresh folder, removed with its contents at the end of the scope.
class TempFolder {
 public:
  TempFolder() : path_((std::filesystem::temp_directory_path() / "sandur-test-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw Error(errc::kIoError, "cannot make " + path_);
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// Passes if `action` throws an Error with this code and with `text` in its message or hint.
template <typename Action>
::testing::AssertionResult Fails(Action action, ErrorCode code, const std::string& text) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && (error.message() + "\n" + error.hint()).contains(text)) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "threw " << error.Render();
  }
  return ::testing::AssertionFailure() << "did not throw";
}

}  // namespace sandur::test

#define EXPECT_ERROR(statement, code, text) \
  EXPECT_TRUE(::sandur::test::Fails([&] { statement; }, code, text))
