#pragma once

#include <string>

#include "core/type.h"

// For `schema_of_json` and `schema_of_variant`.
namespace sandur::analyzer {

// A type that holds the values of both, with `fallback` wherever they have nothing in common.
// Fields are in the order of their names.
Type MergeInferred(const Type& a, const Type& b, TypeKind fallback);
// "ARRAY<STRUCT<a: BIGINT>>", where `struct_word` is STRUCT.
std::string InferredName(const Type& type, const char* struct_word);

}  // namespace sandur::analyzer
