#include "datafile/flat_decoder.h"

#include <arrow/api.h>
#include <parquet/column_page.h>
#include <parquet/encoding.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "datafile/arrow_bridge.h"
#include "datafile/gather.h"
#include "datafile/short_copy.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;
using Bytes = std::span<const uint8_t>;

// How many byte arrays are pointed to at once, before they are copied.
constexpr int kStep = 1024;

Error Corrupt(const char* fault) { return {errc::kCorruptFile, fault}; }

bool IsIndexed(parquet::Encoding::type encoding) {
  return encoding == parquet::Encoding::PLAIN_DICTIONARY ||
         encoding == parquet::Encoding::RLE_DICTIONARY;
}

// Whether run-length encoded levels begin with at least `count` times `level`.
bool BeginsWithRun(Bytes levels, int64_t count, int16_t level) {
  uint64_t header = 0;
  for (size_t i = 0; i < 5 && i + 1 < levels.size(); ++i) {
    header |= uint64_t{levels[i] & 0x7FU} << (7 * i);
    if (levels[i] >= 0x80) continue;
    return header % 2 == 0 && std::cmp_greater_equal(header / 2, count) && levels[i + 1] == level;
  }
  return false;
}

// One of Arrow's decoders, whatever its type.
class PageValues {
 public:
  PageValues(const parquet::ColumnDescriptor& column, parquet::Encoding::type encoding)
      : encoding_(encoding),
        decoder_(parquet::MakeDecoder(column.physical_type(), encoding, &column)) {
    // In the order of parquet::Type.
    Bind<parquet::BooleanType, parquet::Int32Type, parquet::Int64Type, parquet::Int96Type,
         parquet::FloatType, parquet::DoubleType, parquet::ByteArrayType, parquet::FLBAType>(
        column.physical_type());
  }

  parquet::Encoding::type encoding() const { return encoding_; }

  void Start(int most_values, Bytes bytes) {
    decoder_->SetData(most_values, bytes.data(), static_cast<int>(bytes.size()));
    end_ = bytes.data() + bytes.size();
  }

  void Decode(void* out, int count) const {
    if (count > 0 && decode_(out, count) != count) throw TooFewRows();
  }

  // How many bytes can be read from where a decoded value points, as far as is known.
  int64_t Readable(const uint8_t* value) const {
    return encoding_ == parquet::Encoding::PLAIN ? end_ - value : 0;
  }

 private:
  template <typename First, typename... Others>
  void Bind(parquet::Type::type type) {
    if (type == First::type_num) {
      decode_ = [&typed = dynamic_cast<parquet::TypedDecoder<First>&>(*decoder_)](void* out,
                                                                                  int count) {
        return typed.Decode(static_cast<First::c_type*>(out), count);
      };
    } else if constexpr (sizeof...(Others) > 0) {
      Bind<Others...>(type);
    }
  }

  parquet::Encoding::type encoding_;
  std::unique_ptr<parquet::Decoder> decoder_;
  std::function<int(void*, int)> decode_;
  const uint8_t* end_ = nullptr;
};

// Collects the values that are not NULL, and then gives each its row.
class ValueBuilder {
 public:
  explicit ValueBuilder(const LeafType& type)
      : physical_(type.physical),
        width_(type.Width()),
        layout_(variable() ? arrow::binary() : arrow::fixed_size_binary(type.Width())) {}

  void Start(int64_t rows) {
    count_ = 0;
    Check(bytes_.Reserve(variable() ? expected_bytes_ : rows * width_));
    if (!variable()) return;
    offsets_ = Unwrap(arrow::AllocateBuffer((rows + 1) * 4));
    offsets_->mutable_data_as<int32_t>()[0] = 0;
  }

  void Append(const PageValues& page, int count) {
    if (physical_ < Physical::kByteArray) {
      page.Decode(bytes_.mutable_data() + bytes_.length(), count);
      bytes_.UnsafeAdvance(count * width_);
    }
    for (int done = 0; physical_ >= Physical::kByteArray && done < count; done += kStep) {
      const int step = std::min(count - done, kStep);
      variable() ? AppendByteArrays(page, count_ + done, step) : AppendFixed(page, step);
    }
    count_ += count;
  }

  // For an array that this class made.
  void Append(const arrow::ArrayData& values) {
    int64_t size = values.length * width_;
    if (variable()) {
      const int32_t* ends = values.GetValues<int32_t>(1) + 1;
      size = ends[values.length - 1];
      ReserveText(size);
      std::transform(
          ends, ends + values.length, offsets_->mutable_data_as<int32_t>() + count_ + 1,
          [start = static_cast<int32_t>(bytes_.length())](int32_t end) { return start + end; });
    }
    if (size > 0) bytes_.UnsafeAppend(values.buffers.back()->data(), size);
    count_ += values.length;
  }

  // `validity` has a bit set for each value appended, and is null if all rows have one.
  DataPtr Finish(int64_t rows, std::shared_ptr<arrow::Buffer> validity) {
    if (validity != nullptr) Spread(rows, validity->data());
    expected_bytes_ = bytes_.length() + bytes_.length() / 16 + kCopySlack;
    arrow::BufferVector buffers = {std::move(validity)};
    if (variable()) buffers.push_back(std::move(offsets_));
    buffers.push_back(Unwrap(bytes_.Finish(false)));
    return arrow::ArrayData::Make(layout_, rows, std::move(buffers), rows - count_);
  }

 private:
  bool variable() const { return physical_ == Physical::kByteArray; }

  void ReserveText(int64_t size) {
    if (bytes_.length() + size > INT32_MAX) throw TooManyBytes();
    Check(bytes_.Reserve(size + kCopySlack));
  }

  void AppendByteArrays(const PageValues& page, int64_t first, int count) {
    arrays_.resize(count);
    page.Decode(arrays_.data(), count);
    int64_t size = 0;
    for (const parquet::ByteArray& value : arrays_) size += value.len;
    ReserveText(size);
    uint8_t* const out = bytes_.mutable_data();
    int32_t* ends = offsets_->mutable_data_as<int32_t>() + first + 1;
    const int64_t readable = page.Readable(arrays_.back().ptr);
    int64_t end = bytes_.length();
    for (const parquet::ByteArray value : arrays_) {
      CopyValue(out + end, value.ptr, value.len, readable);
      end += value.len;
      *ends++ = static_cast<int32_t>(end);
    }
    bytes_.UnsafeAdvance(size);
  }

  void AppendFixed(const PageValues& page, int count) {
    fixed_.resize(count);
    page.Decode(fixed_.data(), count);
    for (const parquet::FixedLenByteArray& value : fixed_) bytes_.UnsafeAppend(value.ptr, width_);
  }

  // In place, from the end. A NULL is empty or zero.
  void Spread(int64_t rows, const uint8_t* validity) {
    if (variable()) {
      auto* const ends = offsets_->mutable_data_as<int32_t>();
      for (int64_t row = rows, values = count_; row > values; --row) {
        ends[row] = ends[values];
        values -= arrow::bit_util::GetBit(validity, row - 1) ? 1 : 0;
      }
      return;
    }
    bytes_.UnsafeAdvance((rows - count_) * width_);
    WithWidth(width_, [&, out = bytes_.mutable_data()](auto width) {
      for (int64_t row = rows - 1, values = count_; row >= values; --row) {
        if (arrow::bit_util::GetBit(validity, row)) {
          std::memcpy(out + row * width, out + --values * width, width);
        } else {
          std::memset(out + row * width, 0, width);
        }
      }
    });
  }

  Physical physical_;
  int64_t width_;
  std::shared_ptr<arrow::DataType> layout_;
  int64_t count_ = 0;
  arrow::BufferBuilder bytes_;
  std::shared_ptr<arrow::Buffer> offsets_;
  int64_t expected_bytes_ = kCopySlack;
  std::vector<parquet::ByteArray> arrays_;
  std::vector<parquet::FixedLenByteArray> fixed_;
};

class FlatDecoder : public LeafDecoder {
 public:
  FlatDecoder(const LeafType& type, std::unique_ptr<parquet::ColumnDescriptor> descriptor,
              std::unique_ptr<PageSource> pages)
      : descriptor_(std::move(descriptor)),
        pages_(std::move(pages)),
        present_(descriptor_->max_definition_level()),
        width_(type.Width()),
        values_(type),
        dictionary_values_(type) {}

  LeafRows Next(int64_t rows) override {
    definitions_.resize(rows);
    // Indices are kept until a page has none.
    bool indexed = true;
    int64_t count = 0;
    for (int64_t row = 0; row < rows;) {
      if (page_rows_ == 0) TurnPage(0);
      const auto step = static_cast<int>(std::min(rows - row, page_rows_));
      const int found = ReadLevels(&definitions_[row], step);
      if (indexed && !page_is_indexed_) {
        indexed = false;
        values_.Start(rows);
        AppendIndexed(count);
      }
      if (page_is_indexed_) {
        if (std::ssize(indices_) < rows) indices_.resize(rows);
        ReadIndices(indices_.data() + (indexed ? count : 0), found);
        if (!indexed) AppendIndexed(found);
      } else {
        values_.Append(*page_values_, found);
      }
      count += found;
      row += step;
    }
    LeafRows result{.has_nulls = count < rows};
    if (present_ > 0) result.definitions = definitions_;
    if (indexed) {
      SpreadIndices(rows, count);
      result.values = dictionary_;
      result.indices = std::span(indices_).first(rows);
    } else {
      result.values = values_.Finish(rows, count < rows ? Validity() : nullptr);
    }
    return result;
  }

  void Skip(int64_t rows) override {
    while (rows > 0) {
      if (rows >= page_rows_) {
        rows -= std::exchange(page_rows_, 0);
        if (rows > 0) rows -= TurnPage(rows);
      } else {
        const auto step = static_cast<int>(std::min<int64_t>(rows, kStep));
        std::array<int16_t, kStep> levels;  // NOLINT(cppcoreguidelines-pro-type-member-init)
        // As large as any type's decoded form.
        std::array<parquet::ByteArray, kStep> unused;
        const int found = ReadLevels(levels.data(), step);
        page_is_indexed_ ? ReadIndices(reinterpret_cast<int32_t*>(unused.data()), found)
                         : page_values_->Decode(unused.data(), found);
        rows -= step;
      }
    }
  }

 private:
  // Moves to the next data page, past any that lie within `unwanted` rows. Returns their rows.
  int64_t TurnPage(int64_t unwanted) {
    int64_t left = unwanted;
    for (page_ = pages_->NextPage(left);
         page_ != nullptr && page_->type() == parquet::PageType::DICTIONARY_PAGE;
         page_ = pages_->NextPage(left)) {
      ReadDictionary(static_cast<const parquet::DictionaryPage&>(*page_));
    }
    if (page_ == nullptr && left == 0 && unwanted > 0) return unwanted;
    if (page_ == nullptr) throw TooFewRows();
    const auto& page = static_cast<const parquet::DataPage&>(*page_);
    if (page.num_values() < 0) throw TooFewRows();
    page_rows_ = page.num_values();
    const Bytes bytes = StartLevels(page);
    page_is_indexed_ = IsIndexed(page.encoding());
    if (page_is_indexed_) {
      if (dictionary_ == nullptr) throw Corrupt("a page needs a dictionary that its column lacks");
      index_decoder_->SetData(page.num_values(), bytes.data(), static_cast<int>(bytes.size()));
    } else {
      if (!page_values_ || page_values_->encoding() != page.encoding())
        page_values_.emplace(*descriptor_, page.encoding());
      page_values_->Start(page.num_values(), bytes);
    }
    return unwanted - left;
  }

  void ReadDictionary(const parquet::DictionaryPage& page) {
    const int entries = page.num_values();
    if (dictionary_ != nullptr || descriptor_->physical_type() == parquet::Type::BOOLEAN ||
        (page.encoding() != parquet::Encoding::PLAIN &&
         page.encoding() != parquet::Encoding::PLAIN_DICTIONARY)) {
      throw Corrupt("a column has a dictionary that it cannot have");
    }
    if (entries < 0 || entries * std::max<int64_t>(width_, 1) > page.size())
      throw Corrupt("a dictionary is shorter than it claims");
    PageValues plain(*descriptor_, parquet::Encoding::PLAIN);
    plain.Start(entries, {page.data(), static_cast<size_t>(page.size())});
    dictionary_values_.Start(entries + int64_t{1});
    dictionary_values_.Append(plain, entries);
    arrow::TypedBufferBuilder<bool> validity;
    Check(validity.Append(entries, true));
    Check(validity.Append(false));
    dictionary_ = dictionary_values_.Finish(entries + int64_t{1}, Unwrap(validity.Finish()));
    // Indices are the same for every type.
    index_decoder_ = parquet::MakeDictDecoder<parquet::Int32Type>();
  }

  // Returns what follows the levels.
  Bytes StartLevels(const parquet::DataPage& page) {
    Bytes bytes(page.data(), page.size());
    Bytes runs;
    if (page.type() == parquet::PageType::DATA_PAGE_V2) {
      const auto& second = static_cast<const parquet::DataPageV2&>(page);
      const int64_t start = second.repetition_levels_byte_length();
      const int32_t size = second.definition_levels_byte_length();
      if (start < 0 || size < 0 || start + size > page.size())
        throw Corrupt("a page is shorter than its levels");
      runs = bytes.subspan(start, size);
      if (present_ > 0) levels_.SetDataV2(size, present_, page.num_values(), runs.data());
      bytes = bytes.subspan(start + size);
    } else if (present_ > 0) {
      const auto encoding =
          static_cast<const parquet::DataPageV1&>(page).definition_level_encoding();
      const int size =
          levels_.SetData(encoding, present_, page.num_values(), page.data(), page.size());
      if (size < 0 || size > page.size()) throw Corrupt("a page is shorter than its levels");
      if (encoding == parquet::Encoding::RLE) runs = bytes.first(size).subspan(sizeof(int32_t));
      bytes = bytes.subspan(size);
    }
    page_is_full_ = present_ == 0 || BeginsWithRun(runs, page.num_values(), present_);
    return bytes;
  }

  // Returns how many of the rows have a value.
  int ReadLevels(int16_t* out, int rows) {
    page_rows_ -= rows;
    if (page_is_full_) {
      std::fill_n(out, rows, present_);
      return rows;
    }
    if (levels_.Decode(rows, out) != rows) throw TooFewRows();
    return static_cast<int>(std::count(out, out + rows, present_));
  }

  void ReadIndices(int32_t* out, int count) {
    if (count == 0) return;
    if (index_decoder_->DecodeIndices(count, out) != count) throw TooFewRows();
    const auto entries = static_cast<uint32_t>(dictionary_->length - 1);
    uint32_t outside = 0;
    for (int i = 0; i < count; ++i) outside |= static_cast<uint32_t>(out[i]) >= entries ? 1 : 0;
    if (outside != 0) throw Corrupt("an index lies outside its dictionary");
  }

  void AppendIndexed(int64_t count) {
    if (count > 0) values_.Append(*Gather(dictionary_, std::span(indices_).first(count), false));
  }

  void SpreadIndices(int64_t rows, int64_t count) {
    if (count == rows) return;
    const auto null_entry = static_cast<int32_t>(dictionary_->length - 1);
    for (int64_t row = rows - 1; row >= count; --row)
      indices_[row] = definitions_[row] == present_ ? indices_[--count] : null_entry;
  }

  std::shared_ptr<arrow::Buffer> Validity() const {
    arrow::TypedBufferBuilder<bool> validity;
    Check(validity.Reserve(std::ssize(definitions_)));
    validity.UnsafeAppend<false>(
        std::ssize(definitions_),
        [present = present_, next = definitions_.begin()]() mutable { return *next++ == present; });
    return Unwrap(validity.Finish());
  }

  std::unique_ptr<parquet::ColumnDescriptor> descriptor_;
  std::unique_ptr<PageSource> pages_;
  // The definition level of a row that has a value.
  int16_t present_;
  int64_t width_;

  std::shared_ptr<parquet::Page> page_;
  // Those still to be read.
  int64_t page_rows_ = 0;
  bool page_is_full_ = false;
  bool page_is_indexed_ = false;
  parquet::LevelDecoder levels_;
  std::optional<PageValues> page_values_;
  std::unique_ptr<parquet::DictDecoder<parquet::Int32Type>> index_decoder_;

  DataPtr dictionary_;
  std::vector<int16_t> definitions_;
  std::vector<int32_t> indices_;
  ValueBuilder values_;
  ValueBuilder dictionary_values_;
};

}  // namespace

std::unique_ptr<LeafDecoder> MakeFlatDecoder(const LeafType& type,
                                             std::unique_ptr<parquet::ColumnDescriptor> descriptor,
                                             std::unique_ptr<PageSource> pages) {
  return std::make_unique<FlatDecoder>(type, std::move(descriptor), std::move(pages));
}

}  // namespace sandur::datafile
