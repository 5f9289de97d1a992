// What sandur_fuzz_sql has in place of the code that reads rows and files.

#include <stdexcept>

#include "fuzz/sql_target.h"
#include "table/files/text_input.h"

// NOLINTBEGIN: the signatures are the real ones'.
namespace sandur {

RowSourcePtr MemorySource(std::vector<Field> fields, std::vector<Batch> /*batches*/) {
  return fuzz::SchemaOnly(std::move(fields));
}

namespace files {

Error Malformed(const std::string& /*path*/, int64_t /*line*/, std::string_view cause) {
  return {errc::kMalformedRecord, std::string(cause)};
}

std::string Excerpt(std::string_view text) { return std::string(text); }

bool TextInput::Refill() { throw std::logic_error("the analyzer read a file"); }

void TextInput::CheckText(std::string_view /*record*/, int64_t /*line*/) const {}

}  // namespace files
}  // namespace sandur
// NOLINTEND
