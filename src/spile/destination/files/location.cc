#include "spile/destination/files/location.h"

#include "spile/sql/parquet_scan.h"

namespace spile::files {
namespace {

/// Leaves nothing to detection, which would take `0000000010` for a number.
std::string CsvOptions(const Csv& csv, const std::vector<Location::Column>& columns) {
  const auto typed = [](const Location::Column& column) {
    return Format("{} := {}", sql::Identifier(column.name), Quote(column.type));
  };
  return Format(
      "auto_detect = false, header = {}, delim = {}, quote = {}, escape = {}, new_line = '{}', "
      "nullstr = {}, allow_quoted_nulls = false, columns = struct_pack({})",
      csv.header, Quote({&csv.delimiter, 1}), Quote({&csv.quote, 1}), Quote({&csv.escape, 1}),
      csv.crlf ? R"(\r\n)" : R"(\n)", Quote(csv.null_value), JoinEach(columns, ", ", typed));
}

}  // namespace

Result<Location> LocateFiles(const std::string& folder, const FileFormat& format,
                             const arrow::Schema& schema) {
  std::string files = sql::MatchOnly(folder);
  files.insert(files.size() - 1, "/*" + ExtensionOf(format));  // Within the quotes.
  // Otherwise a folder such as `env=prod` would add a column.
  files += ", hive_partitioning = false";
  Location location{.columns = Location::InFiles(schema)};
  const Csv* csv = std::get_if<Csv>(&format);
  if (csv == nullptr) {
    location.scan = Format("read_parquet({})", files);
    return location;
  }
  if (csv->escape_formulas) {
    return Fail(
        ErrorKind::kUsage,
        "`escape_formulas` changes the values in its files. Copy it to another destination");
  }
  for (int i = 0; i < schema.num_fields(); ++i) {
    // These are written as hex and as JSON.
    const arrow::DataType& type = *schema.field(i)->type();
    if (type.id() == arrow::Type::BINARY || type.num_fields() > 0) {
      location.columns[i].type = "VARCHAR";
    }
  }
  location.scan = Format("read_csv({}, {})", files, CsvOptions(*csv, location.columns));
  return location;
}

}  // namespace spile::files
