#pragma once

#include <string>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::model {

inline constexpr size_t kMaxSheetMebibytes = 8;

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

}  // namespace spile::model
