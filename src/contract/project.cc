#include "contract/project.h"

#include <algorithm>
#include <span>

#include "core/text.h"
#include "io/location.h"

namespace sandur {
namespace {

void ReadFolder(const Storage& storage, const std::string& folder,
                std::vector<ContractFile>& files) {
  for (const FileInfo& entry : storage.List(AbsoluteLocation(folder))) {
    const std::string path = folder == "." ? entry.name : JoinPath(folder, entry.name);
    if (entry.is_directory) {
      if (!entry.is_link && !entry.name.starts_with('.')) ReadFolder(storage, path, files);
    } else if (IsContractPath(entry.name)) {
      files.push_back({path, storage.ReadAll(AbsoluteLocation(path))});
    }
  }
}

// `users_v2.sql` is version 2 of "users_".
struct FileVersion {
  std::string series;
  int64_t number = 0;
};

std::optional<FileVersion> VersionOf(const std::string& path) {
  const std::string name = ToLower(BaseName(path));
  const std::string stem = name.substr(0, name.rfind('.'));
  const size_t mark = stem.find_last_not_of("0123456789");
  if (mark == std::string::npos || stem[mark] != 'v') return std::nullopt;
  if (mark > 0 && !std::string_view("_-.").contains(stem[mark - 1])) return std::nullopt;
  return ParseInteger(stem.substr(mark + 1)).transform([&](int64_t number) {
    return FileVersion{stem.substr(0, mark), number};
  });
}

contract::Contract& Newest(std::vector<contract::Contract>& rivals) {
  const std::optional<FileVersion> first = VersionOf(rivals[0].path);
  std::map<int64_t, contract::Contract*> versions = {{first ? first->number : 0, rivals.data()}};
  for (contract::Contract& rival : std::span(rivals).subspan(1)) {
    const std::optional<FileVersion> version = VersionOf(rival.path);
    const bool in_series = first && version && version->series == first->series;
    if (in_series && versions.emplace(version->number, &rival).second) continue;
    throw Error(errc::kInvalidContract,
                Format("{} and {} both define {}",
                       in_series ? versions[version->number]->path : rivals[0].path, rival.path,
                       rival.target.Display()))
        .Hint("Keep one, or name them as versions: users_v1.sql and users_v2.sql.");
  }
  return *versions.rbegin()->second;
}

}  // namespace

bool IsContractPath(std::string_view relative_path) {
  return ToLower(relative_path).ends_with(".sql") && !relative_path.starts_with('.') &&
         !relative_path.contains("/.");
}

std::vector<ContractFile> ReadContractFiles(const std::string& path) {
  const std::shared_ptr<Storage> storage = LocalStorage(/*read_only=*/true);
  const std::string location = storage->Canonical(AbsoluteLocation(path));
  const std::optional<FileInfo> found = storage->Stat(location);
  if (!found) throw Error(errc::kPathNotFound, Format("there is no file or folder at {}", path));
  if (!found->is_directory) return {{path, storage->ReadAll(location)}};
  std::vector<ContractFile> files;
  ReadFolder(*storage, path, files);
  return files;
}

contract::Project contract::ParseProject(const command::Transaction& transaction,
                                         const std::vector<ContractFile>& files,
                                         const sql::VariableLookup& variables) {
  std::map<std::string, std::vector<Contract>> by_table;
  for (const ContractFile& file : files) {
    transaction.context().cancellation->Check();
    Contract contract = ParseContract(transaction, file, variables);
    const std::string name = contract.target.Display();
    by_table[contract.target.name ? FoldCase(name) : name].push_back(std::move(contract));
  }
  Project project;
  for (auto& [table, rivals] : by_table) project.emplace(table, std::move(Newest(rivals)));
  return project;
}

}  // namespace sandur
