#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catalog/rest/server.h"
#include "io/portable_storage.h"

namespace sandur::catalog::rest {

// What a server hands out with a table, for reaching its files.
struct Grant {
  Properties config{};
  // `storage-credentials`, by the prefix of the locations that they are for.
  std::map<std::string, Properties> credentials{};

  // From a reply that may have either member.
  static Grant In(const Json& reply);
};

// One table's files, each reached with the credentials that were vended for its location.
class TableStorage final : public Storage, public PortableStorage {
 public:
  // Until told otherwise it is the catalog's own storage.
  explicit TableStorage(std::shared_ptr<Server> server);

  // `reload` gets a fresh grant when the credentials of this one run out.
  void Use(const Grant& grant, const std::function<Grant()>& reload);
  // From now on, whatever opens or writes a file throws `reason`.
  void Refuse(Error reason);

  StorageOptions OptionsAt(const std::string& location) const override;

  std::shared_ptr<InputFile> Open(const std::string& location) const override;
  std::optional<FileInfo> Stat(const std::string& location) const override;
  std::vector<FileInfo> List(const std::string& folder) const override;
  std::vector<std::string> ListNames(const std::string& folder) const override;
  std::vector<std::string> ListNamesAfter(const std::string& folder,
                                          const std::string& after) const override;
  std::vector<FileInfo> ListBelow(const std::string& folder) const override;
  std::string Canonical(const std::string& location) const override;
  std::unique_ptr<OutputFile> Create(const std::string& location) override;
  Publication Publish(const std::string& location, std::string_view bytes) override;
  void Replace(const std::string& location, std::string_view bytes) override;
  void Remove(const std::string& location) override;
  void RemoveAll(std::span<const std::string> locations) override;

 private:
  std::shared_ptr<Storage> Route(const std::string& location) const;
  // The same, unless it was refused.
  std::shared_ptr<Storage> For(const std::string& location) const;

  std::shared_ptr<Server> server_;
  mutable std::mutex mutex_;
  // By prefix. The empty one is always there.
  std::map<std::string, std::shared_ptr<Storage>> routes_;
  std::optional<Error> refusal_;
};

}  // namespace sandur::catalog::rest
