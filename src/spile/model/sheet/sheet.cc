#include "spile/model/sheet/sheet.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/core/cell.h"
#include "spile/model/sheet/workbook.h"
#include "spile/sql/database.h"
#include "spile/sql/parquet_scan.h"

namespace spile::model {
namespace {

std::string Tidy(std::string_view cell) {
  return std::string(Trim(ReplaceAll(cell, "\u00A0", " ")));
}

/// Only the letters of a heading count.
std::string Letters(std::string_view cell) {
  std::string letters = Lower(cell);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

/// The first column from `start` on that has one of `headings`.
std::optional<size_t> HeadingAt(const Names& row, const Names& headings, size_t start = 0) {
  for (size_t index = start; index < row.size(); ++index) {
    if (Contains(headings, Letters(row[index]))) return index;
  }
  return std::nullopt;
}

using Positions = std::vector<std::optional<size_t>>;

/// In the order of `MappingRow`; none unless `row` is such a header.
Positions MappingHeader(const Names& row) {
  const Positions at = {HeadingAt(row, {"tablenameinlakedatabase", "targettable"}),
                        HeadingAt(row, {"columnnameinlakedatabasetable", "targetcolumn"}),
                        HeadingAt(row, {"datatype", "type"}),
                        HeadingAt(row, {"saptable", "sourcetable"}),
                        HeadingAt(row, {"sapfieldname", "sapfield", "sourcefield"}),
                        HeadingAt(row, {"key", "primarykey"}),
                        HeadingAt(row, {"description"})};
  return at[0] && at[1] && at[3] && at[4] ? at : Positions();
}

/// In the order of `JoinRow`. Both fields may have the same heading.
Positions JoinHeader(const Names& row) {
  const auto left = HeadingAt(row, {"lefttable"});
  const auto right = HeadingAt(row, {"righttable"});
  if (!left || !right) return {};
  const Positions at = {left, HeadingAt(row, {"columnname", "leftcolumn"}, *left), right,
                        HeadingAt(row, {"columnname", "rightcolumn"}, *right)};
  return at[1] && at[3] && at[1] != at[3] ? at : Positions();
}

/// Returns whether the grid has any header.
bool ReadGrid(const Grid& grid, Sheet& sheet) {
  Positions at;
  bool joins = false;
  for (const Names& row : grid) {
    const Positions mapping = MappingHeader(row);
    if (const Positions header = mapping.empty() ? JoinHeader(row) : mapping; !header.empty()) {
      at = header;
      joins = mapping.empty();
      continue;
    }
    Names cells;
    for (const auto& index : at)
      cells.push_back(index && *index < row.size() ? Tidy(row[*index]) : "");
    // Less than two cells are a title or a remark.
    if (std::ranges::count_if(cells, std::not_fn(&std::string::empty)) < 2) continue;
    if (joins) {
      sheet.joins.push_back({cells[0], cells[1], cells[2], cells[3]});
      continue;
    }
    // Of merged cells, only the first has the value.
    if (cells[0].empty() && !sheet.mapping.empty()) cells[0] = sheet.mapping.back().table;
    sheet.mapping.push_back({cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]});
  }
  return !at.empty();
}

/// Leaves out what `ReadGrid` would pass over, since padded rows would take gigabytes.
void AddRows(const arrow::RecordBatch& batch, Grid& grid) {
  const arrow::ArrayVector& columns = batch.columns();
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    size_t width = columns.size();
    while (width > 0 && columns[width - 1]->IsNull(row)) --width;
    if (width < 2) continue;
    Names& cells = grid.emplace_back(width);
    for (size_t i = 0; i < width; ++i) cells[i] = CellText(*columns[i], row).value_or("");
  }
}

Result<bool> ReadCsvSheet(const std::string& path, Sheet& sheet) {
  SPILE_ASSIGN(const auto database, sql::Database::Open({.threads = 1}));
  Names columns;
  while (columns.size() < kSheetWidth) columns.push_back(Format("c{}: 'VARCHAR'", columns.size()));
  for (const char* delimiter : {",", ";", "\t", "|"}) {
    Grid grid;
    const Status read = database->Query(
        Format(R"(FROM read_csv({}, auto_detect = false, header = false, delim = '{}', quote = '"',
                  escape = '"', null_padding = true, strict_mode = false, parallel = false,
                  columns = {{{}}}))",
               sql::MatchOnly(path), delimiter, Join(columns, ", ")),
        [&](const Batch& batch) {
          AddRows(*batch, grid);
          return Status();
        },
        {});
    if (!read) {
      return Fail(ErrorKind::kUsage, "cannot be read as CSV; save it as CSV UTF-8 or xlsx");
    }
    if (ReadGrid(grid, sheet)) return true;
  }
  return false;
}

Result<bool> ReadWorksheets(const std::string& path, Sheet& sheet) {
  SPILE_ASSIGN(const std::vector<Grid> grids, ReadWorkbook(path));
  bool found = false;
  for (const Grid& grid : grids) found = ReadGrid(grid, sheet) || found;
  return found;
}

}  // namespace

Result<Sheet> ReadSheet(const std::string& path) {
  std::error_code failure;
  const auto bytes = std::filesystem::file_size(path, failure);
  if (failure) return Fail(ErrorKind::kUsage, "{} cannot be read: {}", path, failure.message());
  if (bytes > kMaxSheetMebibytes << 20) {
    return Fail(ErrorKind::kUsage, "{} is larger than {} MiB", path, kMaxSheetMebibytes);
  }
  Sheet sheet;
  const bool workbook = Lower(path).ends_with(".xlsx") || Lower(path).ends_with(".xlsm");
  const auto found = workbook ? ReadWorksheets(path, sheet) : ReadCsvSheet(path, sheet);
  if (!found) return Fail(ErrorKind::kUsage, "{} {}", path, found.error().message);
  if (*found) return sheet;
  return Fail(ErrorKind::kUsage,
              "{} has no header. A mapping needs the headings Table name in Lake Database, Column "
              "name in Lake database table, SAP Table and SAP Field Name; joins need left table, "
              "column name, right table and column name",
              path);
}

}  // namespace spile::model
