#include <algorithm>
#include <map>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <pugixml.hpp>

#include "spile/model/sheet/mapping.h"
#include "spile/zip/unzip.h"

namespace spile::model {
namespace {

constexpr int64_t kMaxUnzippedMebibytes = 64;
constexpr size_t kSheetWidth = 64;  ///< Cells beyond so many columns are ignored.
constexpr char kSharedStrings[] = "xl/sharedStrings.xml";

std::unexpected<Error> NoWorkbook() {
  return Fail(ErrorKind::kUsage, "cannot be read as an xlsx workbook; save it again, or as CSV");
}

std::unexpected<Error> TooMuchText() {
  return Fail(ErrorKind::kUsage, "unpacks to over {} MiB", kMaxUnzippedMebibytes);
}

/// The worksheets and the shared strings, by their names in the archive.
Result<std::map<std::string, std::string>> UnzipSheets(const std::string& path) {
  const auto file = arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ);
  if (!file.ok()) return NoWorkbook();
  const auto archive = (*file)->Read((*file)->GetSize().ValueOr(0));
  if (!archive.ok()) return NoWorkbook();
  std::map<std::string, std::string> members;
  const auto open = [&](const std::string& name) -> PieceSink {
    if (name != kSharedStrings && !(name.starts_with("xl/worksheets/") && name.ends_with(".xml"))) {
      return nullptr;
    }
    return [&text = members[name] = ""](std::string_view piece) {
      text += piece;
      return Status();
    };
  };
  const Status read = Unzip(std::string_view(**archive), kMaxUnzippedMebibytes << 20, open);
  if (!read && read.error().kind == ErrorKind::kTooLarge) return TooMuchText();
  if (!read || members.empty()) return NoWorkbook();
  return members;
}

/// Some writers give every element a prefix.
bool IsElement(const pugi::xml_node& node, std::string_view name) {
  const std::string_view full = node.name();
  return full.substr(full.find(':') + 1) == name;
}

/// The text of a cell or a shared string, which may come in runs of different fonts.
std::string TextWithin(const pugi::xml_node& item, int depth = 0) {
  constexpr int kDeepest = 2;
  std::string text;
  for (const pugi::xml_node& child : item) {
    if (IsElement(child, "t") || IsElement(child, "v")) {
      text += child.text().get();
    } else if (depth < kDeepest && (IsElement(child, "r") || IsElement(child, "is"))) {
      text += TextWithin(child, depth + 1);
    }
  }
  return text;
}

pugi::xml_node ChildElement(const pugi::xml_node& parent, std::string_view name) {
  return parent.find_child([&](const auto& node) { return IsElement(node, name); });
}

/// From 0, of a reference such as `C7`; `next` if there is none.
size_t ColumnOfCell(std::string_view reference, size_t next) {
  size_t number = 0;
  for (const char c : reference) {
    if (c >= 'A' && c <= 'Z' && number <= kSheetWidth) number = number * 26 + (c - 'A' + 1);
  }
  return number == 0 ? next : number - 1;
}

int64_t RowOfCell(std::string_view reference) {
  return ParseInteger({std::ranges::find_if(reference, IsDigit), reference.end()}).value_or(0);
}

/// `room` is how many more bytes the cells may take, since one text may be used many times.
Status SetCell(Names& cells, size_t column, std::string text, int64_t& room) {
  room -= std::ssize(text) + static_cast<int64_t>((column + 1) * sizeof(std::string));
  if (room < 0) return TooMuchText();
  cells.resize(std::max(cells.size(), column + 1));
  cells[column] = std::move(text);
  return {};
}

/// Copies merged cells down. Copying them sideways would make a title look like a row.
Status FillMergedDown(const pugi::xml_node& worksheet, Grid& grid, int64_t& room) {
  for (const pugi::xml_node& merged : ChildElement(worksheet, "mergeCells")) {
    const Names corners = Split(merged.attribute("ref").value(), ':');
    if (corners.size() != 2) continue;
    const size_t column = ColumnOfCell(corners[0], kSheetWidth);
    const auto top = grid.find(RowOfCell(corners[0]));
    if (top == grid.end() || column >= top->second.size()) continue;
    const int64_t bottom = RowOfCell(corners[1]);
    for (auto row = std::next(top); row != grid.end() && row->first <= bottom; ++row) {
      SPILE_TRY(SetCell(row->second, column, top->second[column], room));
    }
  }
  return {};
}

Result<Grid> GridOf(const pugi::xml_node& worksheet, const Names& shared, int64_t& room) {
  Grid grid;
  int64_t number = 0;
  for (const pugi::xml_node& row : ChildElement(worksheet, "sheetData")) {
    number = std::max<int64_t>(number + 1, row.attribute("r").as_int());
    size_t next = 0;
    for (const pugi::xml_node& cell : row) {
      const size_t column = ColumnOfCell(cell.attribute("r").value(), next);
      next = column + 1;
      std::string text = TextWithin(cell);
      if (column >= kSheetWidth || text.empty()) continue;
      if (std::string_view(cell.attribute("t").value()) == "s") {
        const int64_t index = ParseInteger(text).value_or(-1);
        if (index < 0 || index >= std::ssize(shared)) return NoWorkbook();
        text = shared[index];
      }
      SPILE_TRY(SetCell(grid[number], column, std::move(text), room));
    }
  }
  SPILE_TRY(FillMergedDown(worksheet, grid, room));
  return grid;
}

}  // namespace

Result<std::vector<Grid>> ReadWorkbook(const std::string& path) {
  SPILE_ASSIGN(auto members, UnzipSheets(path));
  Names shared;
  std::vector<Grid> grids;
  int64_t room = kMaxUnzippedMebibytes << 20;
  for (auto& [name, text] : members) {  // The shared strings sort first.
    pugi::xml_document document;
    if (!document.load_buffer_inplace(text.data(), text.size(),
                                      pugi::parse_default | pugi::parse_ws_pcdata_single)) {
      return NoWorkbook();
    }
    if (name == kSharedStrings) {
      for (const pugi::xml_node& item : document.document_element()) {
        shared.push_back(TextWithin(item));
      }
    } else {
      SPILE_ASSIGN(grids.emplace_back(), GridOf(document.document_element(), shared, room));
    }
  }
  return grids;
}

}  // namespace spile::model
