#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"
#include "spile/model/definition.h"

// Spreadsheets that map SAP's fields to the columns of a model.
namespace spile::model {

/// One line of a mapping.
struct MappingRow {
  std::string table;
  std::string column;
  std::string type;
  std::string sap_table;
  std::string sap_field;
  std::string key;  ///< A mark such as X, if the sheet has such a column.
  std::string description;
  bool borrows_sap_table = false;  ///< From the row above, since its own cell is empty.
};

struct JoinRow {
  std::string left_table;
  std::string left_field;
  std::string right_table;
  std::string right_field;
};

struct Sheet {
  std::vector<MappingRow> mapping;
  std::vector<JoinRow> joins;
};

/// Reads what stands below mapping and join headings, anywhere in a CSV file or in any worksheet of
/// an xlsx file. Fails with `kUsage`, also if it finds neither.
Result<Sheet> ReadSheet(const std::string& path, const std::string& encoding = "utf-8");

/// Rows of cells, by their numbers. Blank rows are missing, and blank cells at the end of a row.
/// The value of merged cells stands in each of their rows.
using Grid = std::map<int64_t, Names>;

/// The text of each worksheet of an xlsx file. Fails with `kUsage`, in words that follow its name.
Result<std::vector<Grid>> ReadWorkbook(const std::string& path);

/// The tables that a sheet describes, reading SAP tables by their bare names. A table that draws on
/// several gets the inner joins that connect them, and starts from the one that the joins name
/// first. Adds to `notes` what was left out.
Result<std::vector<TableSpec>> TablesOfSheet(const Sheet& sheet, Names& notes);

}  // namespace spile::model
