#include "table/source_files.h"

#include <algorithm>
#include <ranges>

#include "table/function_scan.h"
#include "table/open_file.h"
#include "table/table_source.h"

namespace sandur {
namespace {

template <typename File>
std::vector<File> FilesOf(std::span<const SourcePart> parts) {
  std::vector<File> files;
  for (const SourcePart& part : parts) files.push_back(std::get<File>(part.file));
  return files;
}

class Parts final : public RowSource {
 public:
  Parts(Context context, SourceOrigin origin, std::vector<SourcePart> parts,
        OnBadValue on_bad_value)
      : context_(std::move(context)),
        origin_(std::move(origin)),
        parts_(std::move(parts)),
        on_bad_value_(std::move(on_bad_value)) {
    const auto* table = std::get_if<SnapshotPtr>(&origin_);
    schema_ = table != nullptr ? WithRowAddress((*table)->schema())
                               : std::get<LooseOrigin>(origin_).schema;
  }

  const Schema& schema() const override { return schema_; }

  ScanPtr Plan(const ScanRequest& request) const override {
    std::vector<std::pair<ScanPtr, size_t>> splits;
    std::optional<int64_t> rows = 0;
    const auto both_whole = [](const SourcePart& a, const SourcePart& b) {
      return a.parts == 1 && b.parts == 1;
    };
    for (const auto run : parts_ | std::views::chunk_by(both_whole)) {
      const ScanPtr scan = ScanOfFiles(run, request);
      const auto& [file, part, parts] = run.front();
      const size_t count = scan->split_count();
      for (size_t split = part * count / parts; split < (part + 1) * count / parts; ++split)
        splits.emplace_back(scan, split);
      const std::optional<int64_t> more = scan->EstimatedRows();
      rows =
          rows && more ? std::optional(*rows + *more / static_cast<int64_t>(parts)) : std::nullopt;
    }
    return ScanOf(splits.size(), rows,
                  [splits](size_t i) { return splits[i].first->Open(splits[i].second); });
  }

 private:
  ScanPtr ScanOfFiles(std::span<const SourcePart> parts, const ScanRequest& request) const {
    if (const auto* table = std::get_if<SnapshotPtr>(&origin_))
      return ScanFiles(context_, *table, FilesOf<DataFile>(parts), request);
    return OpenLooseFiles(context_, std::get<LooseOrigin>(origin_), FilesOf<LooseFile>(parts),
                          on_bad_value_)
        ->Plan(request);
  }

  Context context_;
  SourceOrigin origin_;
  std::vector<SourcePart> parts_;
  OnBadValue on_bad_value_;
  Schema schema_;
};

}  // namespace

int64_t SourcePart::Bytes() const {
  return std::visit([](const auto& whole) { return whole.size_bytes; }, file) /
         static_cast<int64_t>(parts);
}

void SourceFiles::Split(int64_t most_bytes) {
  constexpr int64_t kMostPartsOfAFile = 1024;
  const auto* loose = std::get_if<LooseOrigin>(&origin);
  if (loose != nullptr && loose->format != "parquet") return;
  for (SourcePart& whole : std::exchange(parts, {})) {
    whole.parts = std::clamp<int64_t>((whole.Bytes() - 1) / most_bytes + 1, 1, kMostPartsOfAFile);
    for (; whole.part + 1 < whole.parts; ++whole.part) parts.push_back(whole);
    parts.push_back(std::move(whole));
  }
}

RowSourcePtr OpenParts(const Context& context, const SourceOrigin& origin,
                       std::span<const SourcePart> parts, const OnBadValue& on_bad_value) {
  return std::make_shared<Parts>(context, origin, std::vector(parts.begin(), parts.end()),
                                 on_bad_value);
}

}  // namespace sandur
