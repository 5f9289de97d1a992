#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/parquet_reader.h"
#include "datafile/parquet_writer.h"

namespace sandur::datafile {

class FileAssembler;

// Changes to one row group. Rows count from its start, ascending, and none is in both lists.
struct RowEdits {
  std::vector<int64_t> deleted{};
  std::vector<int64_t> updated{};
  // The top-level fields that the updates set, and one row of values for each updated row.
  std::vector<FieldId> columns{};
  Batch values{};

  bool empty() const { return deleted.empty() && updated.empty(); }
};

// Writes a copy of a file with edits applied. Only the pages that hold a changed value or a deleted
// row are encoded anew; the rest are copied as bytes, where that is safe. The copy holds no trace
// of a removed value, nor any column that the layout lacks. Destroying it before Finish removes the
// copy.
class Splicer {
 public:
  // `source_fields` are the layout's fields as `source` knows them: the same ids and types, perhaps
  // under other stored names. No edit may set one of the `unchanged` top-level fields.
  Splicer(const Context& context, ParquetReader source, std::vector<Field> source_fields,
          std::string location, FileLayout layout, const std::vector<FieldId>& unchanged = {});
  Splicer(const Splicer&) = delete;
  Splicer& operator=(const Splicer&) = delete;
  ~Splicer();

  // Copies no chunk as bytes, so that nothing is kept that the source's dictionaries, statistics
  // or indexes hold beyond its rows. Call it first.
  void EncodeEverything();
  // Call in ascending order of row group; those passed over keep their rows.
  void Apply(size_t row_group, const RowEdits& edits);
  // On return the file is durable. If no row is left there is no file.
  std::optional<WrittenFile> Finish();

  // Adds one row group, in the same way, to a file of that layout which may have other sources too.
  static void SpliceInto(FileAssembler& file, const Context& context, const FileLayout& layout,
                         const ParquetReader& source, size_t row_group, const RowEdits& edits);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether the file stores any column besides `fields`, at any depth, such as one that was dropped.
bool StoresOtherColumns(const ParquetReader& source, const std::vector<Field>& fields);

}  // namespace sandur::datafile
