#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "io/portable_storage.h"
#include "table/file_source.h"
#include "table/files/csv_layout.h"
#include "table/snapshot.h"

// A source as plain values, so that other processes can each read some of it.
namespace sandur {

// How loose files are read, with nothing left to detect.
struct LooseOrigin {
  std::string format;
  StorageAt files;
  // The columns in the files, and the source's, which has those of partitions too.
  std::vector<Field> stored_fields;
  Schema schema;
  Properties options;
};

struct LooseFile {
  std::string path;
  int64_t size_bytes = 0;
  FileConstants constants{};
  std::optional<files::CsvFile> csv{};
};

using SourceOrigin = std::variant<SnapshotPtr, LooseOrigin>;

// One of `parts` runs of a file's splits.
struct SourcePart {
  std::variant<DataFile, LooseFile> file;
  size_t part = 0;
  size_t parts = 1;

  int64_t Bytes() const;
};

struct SourceFiles {
  SourceOrigin origin;
  // Each is a whole file.
  std::vector<SourcePart> parts{};

  // Cuts up the files that are larger, where their format allows it.
  void Split(int64_t most_bytes);
};

// A RowSource that is made of files is one of these too.
class DivisibleSource {
 public:
  virtual ~DivisibleSource() = default;
  // The files in which rows may match.
  virtual SourceFiles Divide(const Predicate& filter) const = 0;
};

// The rows of `parts` in order, with the columns of the source that they are from.
RowSourcePtr OpenParts(const Context& context, const SourceOrigin& origin,
                       std::span<const SourcePart> parts, const OnBadValue& on_bad_value = {});

// Throws kConcurrentModification if a file has another size by now.
RowSourcePtr OpenLooseFiles(const Context& context, const LooseOrigin& origin,
                            const std::vector<LooseFile>& files, const OnBadValue& on_bad_value);

}  // namespace sandur
