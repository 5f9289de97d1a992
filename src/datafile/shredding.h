#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "datafile/file_schema.h"

// A shredded variant keeps some of its values in typed columns beside the encoded rest.
namespace sandur::datafile {

// Whether the variant's `metadata` and `value` cannot be taken as they are.
bool IsShredded(const StoredField& variant);
// The type in which to read its parts. It has the stored children, in their order.
Type PartsType(const StoredField& stored);
// Joins values of that type into whole variants.
std::shared_ptr<arrow::ArrayData> Unshred(const std::shared_ptr<arrow::ArrayData>& parts,
                                          const Type& type);

}  // namespace sandur::datafile
