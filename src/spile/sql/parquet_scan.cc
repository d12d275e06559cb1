#include "spile/sql/parquet_scan.h"

#include <arrow/type.h>

#include "spile/sql/database.h"

namespace spile::sql {
namespace {

std::string ReadParquet(const Names& paths, std::string_view option) {
  // Parquet's bounds leave out NaN, so DuckDB must not pass over a row group by a float's.
  return Format("read_parquet([{}], hive_partitioning = false, can_have_nan = true, {})",
                JoinEach(paths, ", ", MatchOnly), option);
}

}  // namespace

std::string MatchOnly(const std::string& path) {
  if (path.find_first_of("*?[") == std::string::npos) return Quote(path);
  std::string pattern;
  for (const char c : path) {
    const bool special = c == '*' || c == '?' || c == '[';
    pattern += special ? std::string{'[', c, ']'} : std::string{c == '\\' ? '?' : c};
  }
  return Quote(pattern);
}

std::string ScanParquet(const Names& paths, const arrow::Schema& schema, int64_t rows) {
  Names wanted;
  Names selected;
  for (const auto& field : schema.fields()) {
    const std::string type = TypeSql(*field->type());
    // Under its own name, a column could hide DuckDB's `file_row_number`.
    const std::string alias = Format("c{}", wanted.size());
    wanted.push_back(Format("{}: {{name: '{}', type: {}, default_value: NULL}}",
                            Quote(field->name()), alias, Quote(type)));
    selected.push_back(
        Format("{} AS {}", paths.empty() ? "NULL::" + type : alias, Identifier(field->name())));
  }
  if (paths.empty()) {
    return Format("(SELECT {}, 0::BIGINT AS _spile_file, 0::BIGINT AS _spile_row WHERE false)",
                  Join(selected, ", "));
  }
  return Format(
      "(SELECT {}, file_index::BIGINT AS _spile_file, file_row_number AS _spile_row FROM {})",
      Join(selected, ", "),
      ReadParquet(paths, Format("schema = MAP {{{}}}, explicit_cardinality = {}",
                                Join(wanted, ", "), rows)));
}

std::string ScanParquet(const Names& paths) {
  return Format("(SELECT * FROM {})", ReadParquet(paths, "union_by_name = true"));
}

}  // namespace spile::sql
