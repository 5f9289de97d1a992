#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/storage.h"
#include "sandur/error.h"

namespace sandur {

// The error for a failed system call, from errno. `verb` completes "cannot ...".
Error SystemError(std::string_view verb, const std::string& path);

// Makes a folder's entries durable, and says whether that worked.
bool SyncFolder(const std::string& path);

std::shared_ptr<InputFile> OpenLocalFile(const std::string& path);
// With `sync_name` false, Close makes only the contents durable: for a file about to be renamed.
std::unique_ptr<OutputFile> CreateLocalFile(const std::string& path, bool sync_name);

}  // namespace sandur
