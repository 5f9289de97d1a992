#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sandur::cli {

constexpr size_t kHistoryEntries = 1'000;

// What was typed into shells, in a file that only its owner can read. Several shells may share it.
// Trouble with the file is a notice, after which it is left alone.
class HistoryFile {
 public:
  // $SANDUR_HISTORY, where empty means none; else sandur/history in the user's state folder.
  HistoryFile();

  // The newest entries, oldest first. Drops the others from the file once they are many.
  std::vector<std::string> Load();
  // Leaves out input that starts with a space or looks as if it held a credential.
  void Append(std::string_view input);

 private:
  void Write(const std::string& lines, int mode);

  std::string path_;
};

}  // namespace sandur::cli
