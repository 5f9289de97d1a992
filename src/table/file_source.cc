#include "table/file_source.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "core/planned_work.h"
#include "core/text.h"
#include "core/value_text.h"
#include "datafile/arrow_bridge.h"
#include "io/read_ahead.h"
#include "sandur/error.h"
#include "table/char_padding.h"
#include "table/files/file_set.h"
#include "table/files/listing.h"
#include "table/files/type_guess.h"
#include "table/source_files.h"

namespace sandur {
namespace {

using files::Piece;

struct FileFormat {
  std::string_view name;
  std::unique_ptr<files::FileSet> (*open)(const Context&, files::FileSetSpec);
  std::string_view options;
};

constexpr std::array kFormats = {
    FileFormat{"parquet", files::OpenParquetFiles, "mergeSchema"},
    FileFormat{"csv", files::OpenCsvFiles,
               "header sep delimiter quote escape comment nullValue inferSchema multiLine encoding "
               "charset mode skipRows ignoreLeadingWhiteSpace decimalSeparator dateFormat "
               "timestampFormat"},
    FileFormat{"json", files::OpenJsonFiles,
               "multiLine encoding charset mode decimalSeparator dateFormat timestampFormat"},
};

const FileFormat* FindFormat(const std::string& name) {
  const auto* format = std::ranges::find(kFormats, name, &FileFormat::name);
  return format == kFormats.end() ? nullptr : format;
}

// The options, each under its main name.
Properties CheckOptions(const FileFormat& format, const Properties& given) {
  const std::vector<std::string> known = Split(format.options, ' ');
  Properties options;
  for (const auto& [key, value] : given) {
    if (std::ranges::none_of(known,
                             [&](const std::string& name) { return ToLower(name) == key; })) {
      throw Error(errc::kInvalidProperty,
                  Format("{} has no option {}", format.name, QuoteName(key)))
          .Suggest(ClosestNames(key, known))
          .Hint(Format("Its options are {}.", Join(known, ", ")));
    }
    if (key == "mode" && ToUpper(value) != "FAILFAST") {
      throw Error(errc::kInvalidProperty, "the only mode is FAILFAST: a bad record is an error");
    }
    options[key] = value;
  }
  for (const auto& [alias, name] :
       {std::pair{"delimiter", "sep"}, std::pair{"charset", "encoding"}}) {
    if (options.contains(alias)) options.emplace(name, options[alias]);
  }
  return options;
}

// The values of one file's partition columns.
using Constants = FileConstants;

// `filter` with its tests of constant columns decided, and without those that the files'
// statistics cannot judge.
Predicate Decide(const Predicate& filter, const Constants& constants, const Schema& schema) {
  if (filter.op == Predicate::Op::kAnd || filter.op == Predicate::Op::kOr) {
    std::vector<Predicate> children;
    children.reserve(filter.children.size());
    for (const Predicate& child : filter.children)
      children.push_back(Decide(child, constants, schema));
    return filter.op == Predicate::Op::kAnd ? Predicate::And(std::move(children))
                                            : Predicate::Or(std::move(children));
  }
  const auto constant = constants.find(filter.field);
  if (constant == constants.end()) {
    const auto field = std::ranges::find(schema.fields, filter.field, &Field::id);
    return field != schema.fields.end() && IsChar(*field) ? Predicate::Opaque() : filter;
  }
  const Match match = MatchStats(filter, ColumnStats::Constant(constant->second));
  return match == Match::kSome ? Predicate::Opaque() : Predicate::Constant(match == Match::kAll);
}

int64_t SizeOf(const Storage& storage, const std::string& path) {
  return storage.Stat(storage.Canonical(path)).value_or(FileInfo{}).size_bytes;
}

struct Dataset {
  Dataset(const Context& context, const FileFormat& format, files::FileSetSpec contents)
      : context(context),
        format(format.name),
        options(contents.options),
        paths(contents.paths),
        files(format.open(context, std::move(contents))) {}

  Context context;
  std::string format;
  Properties options;
  std::vector<std::string> paths;
  std::unique_ptr<files::FileSet> files;
  Schema schema;
  // For each file.
  std::vector<Constants> constants;

  std::vector<Piece> Pieces(const Predicate& filter) const {
    std::vector<Piece> pieces;
    for (size_t file = 0; file < constants.size(); ++file) {
      const Predicate rest = Decide(filter, constants[file], schema);
      if (rest.op == Predicate::Op::kFalse) continue;
      for (const Piece& piece : files->Pieces(file, schema, rest)) {
        if (piece.match != Match::kNone) pieces.push_back(piece);
      }
    }
    return pieces;
  }
};

std::optional<int64_t> TotalRows(const std::vector<Piece>& pieces) {
  int64_t total = 0;
  for (const Piece& piece : pieces) {
    if (!piece.row_count) return {};
    total += *piece.row_count;
  }
  return total;
}

// A piece's rows, with the partition columns filled in.
class PieceReader final : public BatchReader {
 public:
  PieceReader(std::shared_ptr<const Dataset> dataset, const Piece& piece, std::vector<Field> fields)
      : dataset_(std::move(dataset)),
        constants_(dataset_->constants[piece.file]),
        fields_(std::move(fields)) {
    std::vector<Field> stored = fields_;
    std::erase_if(stored, [&](const Field& field) { return constants_.contains(field.id); });
    stored_ = dataset_->files->Read(piece, stored);
  }

  Batch Next() override {
    Batch batch = stored_->Next();
    if (!batch || constants_.empty()) return WithCharsPadded(std::move(batch), fields_);
    arrow::ArrayVector columns;
    int next = 0;
    for (const Field& field : fields_) {
      columns.push_back(constants_.contains(field.id)
                            ? Repeat(constants_.at(field.id), field.type, batch->num_rows())
                            : batch->column(next++));
    }
    return WithCharsPadded(
        arrow::RecordBatch::Make(ToArrow(fields_), batch->num_rows(), std::move(columns)), fields_);
  }

 private:
  std::shared_ptr<const Dataset> dataset_;
  const Constants& constants_;
  std::vector<Field> fields_;
  std::unique_ptr<BatchReader> stored_;
};

class FileScan final : public Scan {
 public:
  FileScan(std::shared_ptr<const Dataset> dataset, const ScanRequest& request)
      : dataset_(std::move(dataset)), pieces_(dataset_->Pieces(request.filter)) {
    for (const size_t column : request.columns) fields_.push_back(dataset_->schema.fields[column]);
    work_.Expect(kPieceBytes * static_cast<double>(pieces_.size()));
  }

  size_t split_count() const override { return pieces_.size(); }
  std::optional<int64_t> EstimatedRows() const override { return TotalRows(pieces_); }
  std::unique_ptr<BatchReader> Open(size_t split) const override {
    work_.Advance(kPieceBytes);
    return std::make_unique<PieceReader>(dataset_, pieces_[split], fields_);
  }

 private:
  // A piece's size is not known, so for progress all count alike.
  static constexpr double kPieceBytes = 4 << 20;

  PlannedWork work_;
  std::shared_ptr<const Dataset> dataset_;
  std::vector<Piece> pieces_;
  std::vector<Field> fields_;
};

class FileSource final : public RowSource, public DivisibleSource {
 public:
  explicit FileSource(Dataset dataset) : dataset_(std::make_shared<Dataset>(std::move(dataset))) {}

  const Schema& schema() const override { return dataset_->schema; }

  std::optional<int64_t> CountRows(const Predicate& filter) const override {
    const std::vector<Piece> pieces = dataset_->Pieces(filter);
    const bool proven =
        std::ranges::all_of(pieces, [](const Piece& piece) { return piece.match == Match::kAll; });
    return proven ? TotalRows(pieces) : std::nullopt;
  }

  ScanPtr Plan(const ScanRequest& request) const override {
    return std::make_shared<FileScan>(dataset_, request);
  }

  SourceFiles Divide(const Predicate& filter) const override {
    const auto& [context, format, options, paths, files, schema, constants] = *dataset_;
    const std::string location = paths.empty() ? "" : paths.front();
    SourceFiles divided{
        LooseOrigin{format, {context.storage, location}, files->fields(), schema, options}};
    for (size_t i = 0; i < paths.size(); ++i) {
      if (Decide(filter, constants[i], schema).op == Predicate::Op::kFalse) continue;
      divided.parts.push_back({LooseFile{paths[i], 0, constants[i], files->Detected(i)}});
    }
    WorkersForSmallReads(context, location)->ForEach(divided.parts.size(), [&](size_t i) {
      context.cancellation->Check();
      auto& file = std::get<LooseFile>(divided.parts[i].file);
      file.size_bytes = SizeOf(*context.storage, file.path);
    });
    return divided;
  }

 private:
  std::shared_ptr<const Dataset> dataset_;
};

// The declared columns, or else those of the files; then any other partition columns.
Schema SchemaOf(std::vector<Field> fields, const files::Listing& listing,
                const std::vector<Field>& known) {
  for (size_t i = 0; i < listing.partition_names.size(); ++i) {
    if (IndexOfName(fields, listing.partition_names[i])) continue;
    files::TypeGuess guess;
    for (const files::ListedFile& file : listing.files) guess.Add(file.partition_values[i]);
    const std::optional<size_t> index = IndexOfName(known, listing.partition_names[i]);
    fields.push_back(
        {.name = listing.partition_names[i], .type = index ? known[*index].type : guess.Result()});
  }
  CheckUniqueNames(fields);
  // Nothing holds loose files to NOT NULL. A map's key is the one field that cannot be NULL.
  EditFields(fields, [](Field& field) {
    for (Field& child : field.type.children) child.nullable = true;
    if (field.type.kind == TypeKind::kMap) field.type.children[0].nullable = false;
  });
  for (Field& field : fields) field.nullable = true;
  return Schema::Numbered(std::move(fields));
}

Constants ConstantsOf(const files::ListedFile& file, const std::vector<std::string>& names,
                      const Schema& schema, const TimeZone& zone) {
  Constants constants;
  for (size_t i = 0; i < names.size(); ++i) {
    const Field& field = schema.Resolve({names[i]});
    const std::string& text = file.partition_values[i];
    const bool readable = IsValidUtf8(text) && !field.type.IsNested();
    std::optional<Value> value = readable ? ParseValue(text, field.type, zone) : std::nullopt;
    if (!value && !text.empty()) {
      throw Error(errc::kInvalidPartitioning,
                  Format("{} lies in the partition {} = {}, which is not a valid {}", file.path,
                         QuoteName(field.name), QuoteString(text), ToString(field.type)));
    }
    if (value && IsChar(field)) value = Padded(text, field.type.length);
    constants[field.id] = value && !text.empty() ? std::move(*value) : Value();
  }
  return constants;
}

// A table whose partitions a metastore lists. Only those that a filter may match are looked into.
class ListedSource final : public RowSource, public DivisibleSource {
 public:
  ListedSource(Context context, const FileFormat& format, const FileSourceSpec& spec)
      : context_(std::move(context)),
        format_(format),
        partitions_(spec.partitions.value()),
        schema_(SchemaOf(spec.fields.value(), {}, {})),
        contents_{.fields = spec.fields, .options = CheckOptions(format, spec.options)} {
    std::erase_if(*contents_.fields, [&](const Field& field) {
      return std::ranges::any_of(partitions_.columns, [&](const std::string& name) {
        return EqualsIgnoreCase(field.name, name);
      });
    });
  }

  const Schema& schema() const override { return schema_; }
  std::optional<int64_t> CountRows(const Predicate& filter) const override {
    return Matching(filter)->CountRows(filter);
  }
  ScanPtr Plan(const ScanRequest& request) const override {
    return Matching(request.filter)->Plan(request);
  }
  SourceFiles Divide(const Predicate& filter) const override {
    return Matching(filter)->Divide(filter);
  }

 private:
  struct Folder {
    std::string path;
    Constants constants;
  };

  std::vector<Folder> ListFolders() const {
    std::vector<Folder> folders;
    for (const auto& [location, values] : partitions_.list()) {
      files::ListedFile listed{.path = location};
      for (const auto& value : values) listed.partition_values.push_back(value.value_or(""));
      folders.push_back({location, ConstantsOf(listed, partitions_.columns, schema_,
                                               context_.settings->time_zone())});
    }
    return folders;
  }

  std::shared_ptr<FileSource> Matching(const Predicate& filter) const {
    const std::scoped_lock lock(mutex_);
    if (!folders_) folders_ = ListFolders();
    std::vector<const Folder*> wanted;
    for (const Folder& folder : *folders_) {
      if (Decide(filter, folder.constants, schema_).op != Predicate::Op::kFalse)
        wanted.push_back(&folder);
    }
    std::shared_ptr<FileSource>& source = opened_[wanted];
    if (!source) source = Open(wanted);
    return source;
  }

  std::shared_ptr<FileSource> Open(const std::vector<const Folder*>& folders) const {
    std::vector<std::vector<std::string>> paths(folders.size());
    std::atomic<bool> noticed = false;
    Context context = context_;
    context.notice = [&](const std::string& text) {
      if (!noticed.exchange(true)) context_.notice(text);
    };
    context.workers->ForEach(folders.size(), [&](size_t i) {
      context.cancellation->Check();
      paths[i] = files::ListFolder(context, folders[i]->path);
    });
    std::vector<Constants> constants;
    files::FileSetSpec contents = contents_;
    for (size_t i = 0; i < folders.size(); ++i) {
      contents.paths.insert(contents.paths.end(), paths[i].begin(), paths[i].end());
      constants.resize(contents.paths.size(), folders[i]->constants);
    }
    Dataset dataset(context_, format_, std::move(contents));
    dataset.schema = schema_;
    dataset.constants = std::move(constants);
    return std::make_shared<FileSource>(std::move(dataset));
  }

  Context context_;
  const FileFormat& format_;
  ListedPartitions partitions_;
  Schema schema_;
  files::FileSetSpec contents_;
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<Folder>> folders_;
  mutable std::map<std::vector<const Folder*>, std::shared_ptr<FileSource>> opened_;
};

}  // namespace

bool IsFileFormat(const std::string& format) { return FindFormat(format) != nullptr; }

RowSourcePtr OpenFileSource(const Context& outer, const FileSourceSpec& spec) {
  if (spec.refusal) throw Error(*spec.refusal);
  const Context context = outer.Over(spec.storage);
  const FileFormat* format = FindFormat(spec.format);
  if (format == nullptr) {
    throw Error(errc::kUnsupportedFeature, Format("cannot read {} files", QuoteName(spec.format)));
  }
  if (spec.partitions) return std::make_shared<ListedSource>(context, *format, spec);
  files::FileSetSpec contents{.fields = spec.fields,
                              .options = CheckOptions(*format, spec.options),
                              .match_by_name = spec.match_by_name && spec.fields,
                              .on_bad_value = spec.on_bad_value};
  const bool declared = spec.fields && !spec.match_by_name;
  const files::Listing listing = files::ListFiles(*context.storage, spec.location);
  for (const files::ListedFile& file : listing.files) contents.paths.push_back(file.path);
  for (const std::string& name : listing.partition_names) {
    if (!declared) break;
    std::erase_if(*contents.fields,
                  [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
  }

  Dataset dataset(context, *format, std::move(contents));
  if (!declared && dataset.files->fields().empty()) {
    throw Error(errc::kMalformedRecord,
                Format("found no columns in {}: it is empty", spec.location));
  }
  dataset.schema = SchemaOf(declared ? *spec.fields : dataset.files->fields(), listing,
                            spec.fields.value_or(std::vector<Field>()));
  for (const files::ListedFile& file : listing.files) {
    dataset.constants.push_back(
        ConstantsOf(file, listing.partition_names, dataset.schema, context.settings->time_zone()));
  }
  return std::make_shared<FileSource>(std::move(dataset));
}

RowSourcePtr OpenLooseFiles(const Context& context, const LooseOrigin& origin,
                            const std::vector<LooseFile>& files, const OnBadValue& on_bad_value) {
  const Context own = context.Over(origin.files.storage);
  files::FileSetSpec contents{
      .fields = origin.stored_fields, .options = origin.options, .on_bad_value = on_bad_value};
  for (const LooseFile& file : files) {
    contents.paths.push_back(file.path);
    if (file.csv) contents.detected.push_back(*file.csv);
  }
  WorkersForSmallReads(own, origin.files.location)->ForEach(files.size(), [&](size_t i) {
    if (own.storage->Open(files[i].path)->size() == files[i].size_bytes) return;
    throw Error(errc::kConcurrentModification,
                Format("{} changed while it was being read", files[i].path));
  });
  Dataset dataset(own, *FindFormat(origin.format), std::move(contents));
  dataset.schema = origin.schema;
  for (const LooseFile& file : files) dataset.constants.push_back(file.constants);
  return std::make_shared<FileSource>(std::move(dataset));
}

}  // namespace sandur
