#include "spile/project/table_inserter.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "spile/project/document.h"
#include "spile/project/model_writer.h"

namespace spile::project {
namespace {

/// The map `tables` of a job in a parsed file, or null.
Node* TablesOfJob(Node& root, const std::string& job) {
  Node* node = &root;
  for (const std::string& key : Names{"jobs", job, "tables"}) {
    const auto child = std::ranges::find(node->children, key, &Node::key);
    if (child == node->children.end()) return nullptr;
    node = &*child;
  }
  return node;
}

/// Adds `entries` at the end of the indented block whose key is on the line `head`.
void AppendToBlock(Names& lines, size_t head, const std::string& entries, bool crlf) {
  const size_t outer = lines[head].find_first_not_of(' ');
  std::optional<size_t> inner;
  size_t end = head + 1;
  for (size_t at = end; at < lines.size(); ++at) {
    const std::string_view content = Trim(lines[at]);
    if (content.empty()) continue;
    const size_t indent = lines[at].find_first_not_of(' ');
    if (indent > outer) end = at + 1;
    if (content.starts_with('#')) continue;
    if (indent <= outer) break;
    if (!inner) inner = indent;
  }
  Names added;
  for (const std::string& line : Split(entries, '\n')) {
    if (line.empty()) continue;
    added.push_back(std::string(inner.value_or(outer + 2), ' ') + line + (crlf ? "\r" : ""));
  }
  lines.insert(lines.begin() + static_cast<ptrdiff_t>(end), added.begin(), added.end());
}

}  // namespace

std::optional<std::string> InsertTables(const std::string& text, const std::string& job,
                                        const std::string& entries) {
  auto expected = ParseYaml(text, "");
  const auto added = ParseYaml(entries, "");
  Node* tables = expected && added ? TablesOfJob(*expected, job) : nullptr;
  if (tables == nullptr) return std::nullopt;

  const bool crlf = text.contains("\r\n");
  Names lines = Split(text.ends_with('\n') ? text : text + (crlf ? "\r\n" : "\n"), '\n');
  const auto head = static_cast<size_t>(tables->line - 1);
  if (head >= lines.size()) return std::nullopt;
  if (tables->children.empty()) lines[head] = ReplaceAll(lines[head], "tables: {}", "tables:");
  AppendToBlock(lines, head, entries, crlf);
  std::string result = Join(lines, "\n");

  // The parser judges whether the file now says just what was meant.
  tables->children.append_range(added->children);
  const auto actual = ParseYaml(result, "");
  if (!actual || NodeYaml(*actual) != NodeYaml(*expected)) return std::nullopt;
  return result;
}

Status RewriteFile(const std::string& path, const std::string& text) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  const fs::path draft = target.string() + "." + RandomUuid();
  if (!error) fs::copy_file(target, draft, error);
  if (!error && !(std::ofstream(draft, std::ios::binary) << text << std::flush)) {
    error = std::make_error_code(std::errc::io_error);
  }
  if (!error) fs::rename(draft, target, error);
  if (!error) return {};
  std::error_code ignored;
  fs::remove(draft, ignored);
  return Fail(ErrorKind::kStorage, "cannot write {}: {}", path, error.message());
}

}  // namespace spile::project
