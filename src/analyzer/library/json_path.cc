#include "analyzer/library/json_path.h"

#include <algorithm>
#include <span>

#include "analyzer/library/json_values.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using Json = JsonValue::Kind;
using Steps = std::span<const PathStep>;

std::optional<PathStep> TakeStep(std::string_view& path, bool of_variant) {
  const auto take = [&](size_t first, size_t end, size_t closing) {
    const std::string_view inside = path.substr(first, end - first);
    path.remove_prefix(end + closing);
    return inside;
  };
  std::string_view name;
  if (path.starts_with('.')) {
    name = take(1, std::min(path.find_first_of(".[", 1), path.size()), 0);
  } else if (path.starts_with("['") || (of_variant && path.starts_with("[\""))) {
    const size_t end = path.find(path[1], 2);
    if (end == std::string_view::npos || !path.substr(end + 1).starts_with(']'))
      return std::nullopt;
    name = take(2, end, 2);
    if (name.contains('?')) return std::nullopt;
  } else {
    if (!path.starts_with('[') || !path.contains(']')) return std::nullopt;
    const std::string_view inside = take(1, path.find(']'), 1);
    if (inside == "*" && !of_variant) return PathStep{};
    const std::optional<int64_t> index = ParseInteger(inside);
    if (!index || inside[0] == '+' || inside[0] == '-') return std::nullopt;
    return PathStep{.index = index};
  }
  if (name.empty() || name.starts_with('*') || name != Trim(name)) return std::nullopt;
  return PathStep{.name = std::string(name)};
}

// How a value at the end of the path is written.
enum class Style : uint8_t { kUnquoted, kQuoted, kFlattened };

// Appends the elements of one JSON array, or the one value that is in none.
class Follower {
 public:
  // `escapes`: whether characters beyond U+FFFF are written as \u escapes.
  explicit Follower(bool escapes) : escapes_(escapes) {}

  std::string Text() const { return Join(found_, ","); }

  // Whether the path led anywhere.
  bool Follow(const JsonValue& value, Steps path, Style style) {
    if (path.empty()) return Write(value, style);
    const PathStep& step = path[0];
    const Steps rest = path.subspan(1);
    if (value.kind != (step.name ? Json::kObject : Json::kArray)) return false;
    if (step.name) {
      const auto member = std::ranges::find(value.children, *step.name, &JsonValue::key);
      return member != value.children.end() && member->kind != Json::kNull &&
             Follow(*member, rest, style);
    }
    const bool wildcard_next = !rest.empty() && rest[0].IsWildcard();
    if (step.index) {
      return *step.index < std::ssize(value.children) &&
             Follow(value.children[*step.index], rest, wildcard_next ? Style::kQuoted : style);
    }
    // The outermost `[*]` gives an array only if it finds several values.
    const bool always_array = wildcard_next || style == Style::kQuoted;
    Follower inner(escapes_ && always_array);
    const bool flattens = wildcard_next || style == Style::kFlattened;
    const auto count = inner.FollowEach(value, rest.subspan(wildcard_next ? 1 : 0),
                                        flattens ? Style::kFlattened : Style::kQuoted);
    if (always_array || count > 1) {
      found_.push_back("[" + inner.Text() + "]");
    } else if (count == 1) {
      found_.push_back(inner.Text());
    }
    return count > 0;
  }

 private:
  size_t FollowEach(const JsonValue& array, Steps path, Style style) {
    size_t count = 0;
    for (const JsonValue& element : array.children) count += Follow(element, path, style) ? 1 : 0;
    return count;
  }

  bool Write(const JsonValue& value, Style style) {
    if (value.kind == Json::kArray && style == Style::kFlattened)
      return FollowEach(value, {}, style) > 0;
    const bool bare = value.kind == Json::kString && style == Style::kUnquoted;
    found_.push_back(bare ? value.text : CopyOf(value, escapes_));
    return true;
  }

  bool escapes_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<PathStep> ReadPath(std::string_view path, bool of_variant) {
  std::vector<PathStep> steps;
  for (std::string_view rest = path; !rest.empty();) {
    std::optional<PathStep> step = TakeStep(rest, of_variant);
    if (!step) {
      throw Unsupported("the path " + QuoteString(Format("${}", FirstCodePoints(path, 100))))
          .Hint(of_variant ? "Use .name, ['name'] and [0]." : "Use .name, ['name'], [0] and [*].");
    }
    steps.push_back(*std::move(step));
  }
  return steps;
}

std::optional<std::string> FollowPath(const JsonValue& root, const std::vector<PathStep>& path) {
  Follower follower(/*escapes=*/true);
  if (!follower.Follow(root, path, Style::kUnquoted)) return std::nullopt;
  return follower.Text();
}

}  // namespace sandur::analyzer
