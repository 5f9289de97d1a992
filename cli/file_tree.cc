#include "file_tree.h"

#include <array>
#include <ctime>
#include <format>
#include <map>
#include <ostream>

#include "text.h"

namespace sandur::cli {
namespace {

struct Node {
  // Null for a folder.
  const TableFile* file = nullptr;
  std::map<std::string_view, Node> children{};
};

void Insert(Node& root, const TableFile& file) {
  Node* node = &root;
  std::string_view rest = file.path;
  const bool outside = rest.starts_with('/') || rest.contains(":/");
  for (size_t slash = 0; !outside && (slash = rest.find('/')) != std::string_view::npos;) {
    node = &node->children[rest.substr(0, slash + 1)];
    rest.remove_prefix(slash + 1);
  }
  node->children[rest].file = &file;
}

std::string SizeText(int64_t bytes) {
  constexpr double kStep = 1024;
  auto size = static_cast<double>(bytes);
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (size < kStep) break;
    size /= kStep;
    unit = larger;
  }
  return unit.empty() ? std::format("{} B", bytes) : std::format("{:.1f} {}", size, unit);
}

std::string TimeText(int64_t milliseconds) {
  const std::time_t seconds = milliseconds / 1'000;
  std::tm parts = {};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text = {};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &parts)};
}

std::string_view RoleText(FileRole role) {
  return role == FileRole::kCurrentMetadata ? "current" : role == FileRole::kLive ? "live" : "-";
}

void PrintLine(std::ostream& out, std::string_view role, std::string_view size,
               std::string_view time, std::string_view name) {
  out << std::format("{:<7}  {:>10}  {:<19}  ", role, size, time) << name << '\n';
}

void PrintChildren(const Node& folder, const std::string& indent, std::ostream& out) {
  size_t remaining = folder.children.size();
  for (const auto& [name, node] : folder.children) {
    const bool last = --remaining == 0;
    const std::string branch = indent + (last ? "└── " : "├── ") + Printable(name);
    if (const TableFile* file = node.file) {
      PrintLine(out, RoleText(file->role), SizeText(file->size_bytes), TimeText(file->modified_ms),
                branch);
    } else {
      PrintLine(out, "", "", "", branch);
    }
    PrintChildren(node, indent + (last ? "    " : "│   "), out);
  }
}

}  // namespace

void PrintFileTree(const TableFiles& table, std::ostream& out) {
  Node root;
  int64_t bytes = 0;
  int64_t live_bytes = 0;
  int64_t live_files = 0;
  for (const TableFile& file : table.files) {
    Insert(root, file);
    bytes += file.size_bytes;
    if (file.role == FileRole::kNotLive) continue;
    live_bytes += file.size_bytes;
    ++live_files;
  }
  out << "Table: " << Printable(table.name) << " (" << Printable(table.format) << ")\n";
  if (!table.metadata_location.empty()) {
    out << "Current metadata: " << Printable(table.metadata_location) << '\n';
  }
  PrintLine(out, "state", "size", "modified (UTC)", Printable(table.location));
  PrintChildren(root, "", out);
  out << std::format("{}, {}; the current version needs {}, {}\n",
                     Counted(std::ssize(table.files), "file"), SizeText(bytes), live_files,
                     SizeText(live_bytes));
}

}  // namespace sandur::cli
