#include "io/avro_schema.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "core/text.h"
#include "core/type.h"
#include "sandur/error.h"

namespace sandur::avro {
namespace {

using Json = nlohmann::json;
using Kind = Schema::Kind;

// Named types can be reused, so a short schema could expand exponentially.
constexpr int64_t kMaxExpandedNodes = 100'000;

struct Parsed {
  std::shared_ptr<const Schema> schema;
  int64_t expanded_nodes = 1;
  int height = 1;
};

Error Invalid(std::string_view reason) {
  return {errc::kCorruptFile, Format("invalid Avro schema: {}", reason)};
}

Parsed Leaf(Kind kind, int64_t fixed_size = 0) {
  return {std::make_shared<Schema>(Schema{.kind = kind, .fixed_size = fixed_size})};
}

class Parser {
 public:
  Parsed Parse(const Json& json, const std::string& space, int depth) {
    if (depth > kMaxNestingDepth) throw Invalid("it is nested too deeply");
    if (json.is_string()) return Named(json.get<std::string>(), space);
    if (json.is_array()) return Container(Kind::kUnion, json, space, depth);
    const Json& type = json.at("type");
    if (type == "array") return Container(Kind::kArray, json.at("items"), space, depth);
    if (type == "map") return Container(Kind::kMap, json.at("values"), space, depth);
    if (type == "record" || type == "fixed" || type == "enum") return Define(json, space, depth);
    return Parse(type, space, depth + 1);
  }

 private:
  Parsed Named(const std::string& name, const std::string& space) const {
    if (name == "null") return Leaf(Kind::kNull);
    if (name == "boolean") return Leaf(Kind::kBoolean);
    if (name == "int" || name == "long") return Leaf(Kind::kLong);
    if (name == "float") return Leaf(Kind::kFloat);
    if (name == "double") return Leaf(Kind::kDouble);
    if (name == "bytes" || name == "string") return Leaf(Kind::kBytes);
    for (const std::string& full_name : {Format("{}.{}", space, name), name, "." + name}) {
      if (const auto found = defined_.find(full_name); found != defined_.end())
        return found->second;
    }
    throw Invalid(Format("the type {} is undefined or recursive", name));
  }

  Parsed Define(const Json& json, std::string space, int depth) {
    if (json.contains("namespace") && json.at("namespace").is_string()) {
      space = json.at("namespace").get<std::string>();
    }
    std::string name = json.at("name").get<std::string>();
    if (!name.contains('.')) name = Format("{}.{}", space, name);
    Parsed parsed = Leaf(Kind::kLong);
    if (json.at("type") == "fixed") parsed = Leaf(Kind::kFixed, json.at("size").get<int64_t>());
    if (json.at("type") == "record") {
      parsed = Container(Kind::kRecord, json.at("fields"), name.substr(0, name.rfind('.')), depth);
    }
    return defined_[name] = parsed;
  }

  Parsed Container(Kind kind, const Json& contents, const std::string& space, int depth) {
    const auto schema = std::make_shared<Schema>(Schema{.kind = kind});
    Parsed parsed{schema};
    const auto add = [&](const Json& type, std::optional<int32_t> id) {
      const Parsed member = Parse(type, space, depth + 1);
      parsed.expanded_nodes += member.expanded_nodes;
      parsed.height = std::max(parsed.height, member.height + 1);
      if (parsed.expanded_nodes > kMaxExpandedNodes || parsed.height > kMaxNestingDepth) {
        throw Invalid("it is too large");
      }
      schema->members.push_back({id, member.schema});
    };
    if (kind == Kind::kRecord) {
      for (const Json& field : contents) add(field.at("type"), FieldIdOf(field));
    } else if (kind == Kind::kUnion) {
      for (const Json& branch : contents) add(branch, std::nullopt);
    } else {
      add(contents, std::nullopt);
    }
    return parsed;
  }

  static std::optional<int32_t> FieldIdOf(const Json& field) {
    const auto id = field.find("field-id");
    if (id == field.end() || !id->is_number_integer()) return std::nullopt;
    return id->get<int32_t>();
  }

  std::map<std::string, Parsed> defined_;
};

}  // namespace

std::shared_ptr<const Schema> ParseSchema(std::string_view json) {
  try {
    return Parser().Parse(Json::parse(json), "", 0).schema;
  } catch (const Json::exception& error) {
    throw Invalid(error.what());
  }
}

}  // namespace sandur::avro
