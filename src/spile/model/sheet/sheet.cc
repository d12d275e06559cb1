#include <algorithm>
#include <filesystem>
#include <optional>

#include "spile/model/csv/records.h"
#include "spile/model/sheet/mapping.h"

namespace spile::model {
namespace {

constexpr size_t kMaxSheetMebibytes = 8;

std::string Tidy(std::string_view cell) { return ReplaceAll(csv::TrimBlanks(cell), "\u00A0", " "); }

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

/// Takes the rows of one worksheet or CSV file.
class SheetRows {
 public:
  explicit SheetRows(Sheet& sheet) : sheet_(sheet) {}

  bool has_header() const { return !at_.empty(); }

  /// Returns whether `row` is a header.
  bool Add(const Names& row) {
    const Positions mapping = MappingHeader(row);
    if (const Positions header = mapping.empty() ? JoinHeader(row) : mapping; !header.empty()) {
      at_ = header;
      joins_ = mapping.empty();
      return true;
    }
    Names cells;
    for (const auto& index : at_) {
      cells.push_back(index && *index < row.size() ? Tidy(row[*index]) : "");
    }
    // Less than two cells are a title or a remark.
    if (std::ranges::count_if(cells, std::not_fn(&std::string::empty)) < 2) return false;
    if (joins_) {
      AddJoin({cells[0], cells[1], cells[2], cells[3]});
    } else {
      AddMapping({cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6]});
    }
    return false;
  }

 private:
  // Once merged cells are saved as CSV, only the first has the value.

  void AddJoin(JoinRow row) {
    if (!sheet_.joins.empty()) {
      if (row.left_table.empty()) row.left_table = sheet_.joins.back().left_table;
      if (row.right_table.empty()) row.right_table = sheet_.joins.back().right_table;
    }
    sheet_.joins.push_back(std::move(row));
  }

  void AddMapping(MappingRow row) {
    if (!sheet_.mapping.empty()) {
      const MappingRow& above = sheet_.mapping.back();
      if (row.table.empty()) row.table = above.table;
      row.borrows_sap_table = row.sap_table.empty() && !row.sap_field.empty();
      if (row.borrows_sap_table) row.sap_table = above.sap_table;
    }
    sheet_.mapping.push_back(std::move(row));
  }

  Sheet& sheet_;
  Positions at_;
  bool joins_ = false;
};

Status ReadCsvRows(const std::string& path, const csv::Dialect& dialect, SheetRows& rows) {
  SPILE_ASSIGN(csv::RecordReader records, csv::RecordReader::Open(path, dialect));
  csv::Record header;
  while (true) {
    SPILE_ASSIGN(const std::optional<csv::Record> record, records.Next());
    if (!record) return {};
    if (record->IsRule()) continue;
    if (rows.Add(record->Values())) header = *record;
    // A row may omit empty cells at its end. Extra cells would shift its values.
    if (rows.has_header() && record->cells.size() > header.cells.size() &&
        record->FilledWidth() > 1) {
      return csv::Ragged(*record, header);
    }
  }
}

Result<bool> ReadCsvSheet(const std::string& path, const std::string& encoding, Sheet& sheet) {
  SPILE_ASSIGN(const auto dialects, csv::DialectsOf(path, {.encoding = encoding}));
  // A wrong delimiter causes quoting errors too, so an error counts only if every dialect has one.
  Status fault;
  bool valid = false;
  for (const csv::Dialect& dialect : dialects) {
    SheetRows rows(sheet);
    fault = ReadCsvRows(path, dialect, rows);
    if (rows.has_header()) return fault.transform([] { return true; });
    valid = valid || fault;
  }
  if (!valid) SPILE_TRY(fault);
  return false;
}

Result<bool> ReadWorksheets(const std::string& path, Sheet& sheet) {
  SPILE_ASSIGN(const std::vector<Grid> grids, ReadWorkbook(path));
  bool found = false;
  for (const Grid& grid : grids) {
    SheetRows rows(sheet);
    for (const auto& [number, row] : grid) rows.Add(row);
    found = found || rows.has_header();
  }
  return found;
}

}  // namespace

Result<Sheet> ReadSheet(const std::string& path, const std::string& encoding) {
  std::error_code failure;
  const auto bytes = std::filesystem::file_size(path, failure);
  if (failure) return Fail(ErrorKind::kUsage, "{} cannot be read: {}", path, failure.message());
  if (bytes > kMaxSheetMebibytes << 20) {
    return Fail(ErrorKind::kUsage, "{} is larger than {} MiB", path, kMaxSheetMebibytes);
  }
  Sheet sheet;
  const bool workbook = Lower(path).ends_with(".xlsx") || Lower(path).ends_with(".xlsm");
  const auto found = workbook ? ReadWorksheets(path, sheet) : ReadCsvSheet(path, encoding, sheet);
  if (!found) {
    return Fail(ErrorKind::kUsage, "{}{} {}", path, workbook ? "" : ":",
                ReplaceAll(found.error().message, "`encoding`", "--encoding"));
  }
  if (*found) return sheet;
  return Fail(ErrorKind::kUsage,
              "{} has no header. A mapping needs the headings Table name in Lake Database, Column "
              "name in Lake database table, SAP Table and SAP Field Name; joins need left table, "
              "column name, right table and column name",
              path);
}

}  // namespace spile::model
