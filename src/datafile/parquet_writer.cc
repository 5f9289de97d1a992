#include "datafile/parquet_writer.h"

#include <arrow/api.h>

#include <algorithm>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/bloom_plan.h"
#include "datafile/chunk_encoder.h"
#include "datafile/file_assembler.h"
#include "datafile/splicer.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

// An array costs hundreds of bytes however short it is, so runs of short batches are joined.
constexpr int64_t kShortBatchRows = 64;
constexpr int64_t kShortBatchesToJoin = 64;
// Until a row group has shown how well the rows compress.
constexpr double kAssumedCompression = 0.4;

// The memory that some of an array's rows take.
int64_t BytesOf(const arrow::ArrayData& array, int64_t first, int64_t rows) {
  if (rows == 0) return 0;
  if (array.type->id() == arrow::Type::STRUCT) {
    int64_t bytes = 0;
    for (const auto& child : array.child_data) bytes += BytesOf(*child, array.offset + first, rows);
    return bytes;
  }
  if (array.child_data.empty() && array.buffers.size() < 3)
    return rows * std::max(array.type->byte_width(), 1);
  const int32_t* offsets = array.GetValues<int32_t>(1) + first;
  const int64_t entries = offsets[rows] - offsets[0];
  return rows * 4 +
         (array.child_data.empty() ? entries : BytesOf(*array.child_data[0], offsets[0], entries));
}

int64_t BytesOf(const arrow::RecordBatch& batch, int64_t first, int64_t rows) {
  int64_t bytes = 0;
  for (const auto& column : batch.column_data()) bytes += BytesOf(*column, first, rows);
  return bytes;
}

}  // namespace

// Rows wait as they came until their row group is full, so an idle writer holds no encoder.
struct ParquetWriter::State {
  void CheckBatch(const arrow::RecordBatch& batch);
  void Hold(Batch batch, int64_t bytes);
  std::vector<Chunk> EncodeHeld() const;

  Context context;
  FileLayout layout;
  FileAssembler file;
  std::shared_ptr<arrow::Schema> checked_schema{};
  std::vector<Batch> held{};
  int64_t held_rows = 0;
  int64_t held_bytes = 0;
  int64_t short_batches = 0;
  // What the finished row groups took before they were encoded.
  int64_t encoded_bytes = 0;
  // What the spliced ones take in the file.
  int64_t spliced_bytes = 0;
};

void ParquetWriter::State::CheckBatch(const arrow::RecordBatch& batch) {
  if (batch.schema() == checked_schema) return;
  if (std::cmp_not_equal(batch.num_columns(), layout.fields.size())) {
    throw Error(errc::kInternalError,
                "a batch does not have the columns of the file it is written to");
  }
  for (size_t i = 0; i < layout.fields.size(); ++i)
    CheckLayout(*batch.column_data()[i]->type, layout.fields[i]);
  checked_schema = batch.schema();
}

void ParquetWriter::State::Hold(Batch batch, int64_t bytes) {
  held_rows += batch->num_rows();
  held_bytes += bytes;
  const bool joinable = batch->num_rows() < kShortBatchRows &&
                        (short_batches == 0 || batch->schema()->Equals(*held.back()->schema()));
  short_batches = joinable ? short_batches + 1 : 0;
  held.push_back(std::move(batch));
  if (short_batches < kShortBatchesToJoin) return;
  const auto first = held.end() - std::exchange(short_batches, 0);
  // A failure means only that the rows are too large to share an array.
  auto joined = arrow::ConcatenateRecordBatches({first, held.end()});
  if (!joined.ok()) return;
  held.erase(first, held.end());
  held.push_back(Unwrap(std::move(joined)));
}

std::vector<Chunk> ParquetWriter::State::EncodeHeld() const {
  const std::vector<LeafColumn>& leaves = file.leaves();
  std::vector<Chunk> chunks(leaves.size());
  std::vector<uint8_t> scattered(leaves.size());
  context.workers->ForEach(leaves.size(), [&](size_t i) {
    context.cancellation->Check();
    ChunkEncoder encoder(leaves[i], layout.options);
    encoder.KeepBloomFilter(PlanBloomFilter(leaves[i], layout.options));
    for (const Batch& batch : held)
      encoder.Append(*batch->column_data()[leaves[i].top_level_position()], 0, batch->num_rows());
    chunks[i] = encoder.Finish();
    scattered[i] = static_cast<uint8_t>(encoder.IsScattered());
  });
  AddKeyFilters(leaves, layout.options, held, scattered, chunks);
  return chunks;
}

ParquetWriter::ParquetWriter(const Context& context, std::string location, FileLayout layout) {
  MakeCompressor(layout.options);  // Refuses bad options before any row is read.
  FileAssembler file(context, std::move(location), layout);
  state_ = std::make_unique<State>(context, std::move(layout), std::move(file));
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::Write(const Batch& batch) {
  State& state = *state_;
  const ParquetOptions& options = state.layout.options;
  state.CheckBatch(*batch);
  for (int64_t first = 0; first < batch->num_rows();) {
    int64_t rows =
        std::clamp<int64_t>(options.row_group_rows - state.held_rows, 1, batch->num_rows() - first);
    const int64_t bytes_per_row = BytesOf(*batch, first, rows) / rows + 1;
    rows = std::min(
        rows, std::max<int64_t>(options.row_group_bytes - state.held_bytes, 0) / bytes_per_row + 1);
    state.Hold(rows == batch->num_rows() ? batch : batch->Slice(first, rows),
               BytesOf(*batch, first, rows));
    first += rows;
    if (state.held_rows >= options.row_group_rows || state.held_bytes >= options.row_group_bytes)
      EndRowGroup();
  }
}

void ParquetWriter::Splice(const ParquetReader& source, size_t row_group, const RowEdits& edits) {
  State& state = *state_;
  if (state.held_rows >= state.layout.options.row_group_rows / 2) EndRowGroup();
  const int64_t before = state.file.size_bytes();
  Splicer::SpliceInto(state.file, state.context, state.layout, source, row_group, edits);
  state.spliced_bytes += state.file.size_bytes() - before;
}

void ParquetWriter::EndRowGroup() {
  State& state = *state_;
  if (state.held_rows == 0) return;
  std::vector<Chunk> chunks = state.EncodeHeld();
  state.file.BeginRowGroup(std::exchange(state.held_rows, 0));
  state.held.clear();
  state.short_batches = 0;
  state.encoded_bytes += std::exchange(state.held_bytes, 0);
  for (Chunk& chunk : chunks) state.file.Add(std::move(chunk));
}

int64_t ParquetWriter::BufferedBytes() const { return state_->held_bytes; }

int64_t ParquetWriter::EstimatedBytes() const {
  const State& state = *state_;
  const double compression =
      state.encoded_bytes == 0
          ? kAssumedCompression
          : static_cast<double>(state.file.size_bytes() - state.spliced_bytes) /
                static_cast<double>(state.encoded_bytes);
  return state.file.size_bytes() +
         static_cast<int64_t>(static_cast<double>(state.held_bytes) * compression);
}

WrittenFile ParquetWriter::Finish() {
  EndRowGroup();
  return state_->file.Finish();
}

}  // namespace sandur::datafile
