#include "spile/project/files_reader.h"

namespace spile::project {
namespace {

/// What a number, date or line is written with cannot also stand between values.
char SliceProgress(const Node* node, char usual, Reader& reader) {
  auto text = reader.Text(node);
  if (!text) return usual;
  if (*text == "\\t" || *text == "tab") text = "\t";
  const bool control = text->size() == 1 && text->front() > 0 && text->front() < ' ';
  const bool sign = text->size() == 1 && std::string_view("!\"#$%&'*,/;=?@\\^`|~").contains(*text);
  if (sign || (control && *text != "\n" && *text != "\r")) return text->front();
  reader.RejectValue(*node, Format("'{}' takes one sign, such as , ; | or tab", node->key));
  return usual;
}

files::Csv ReadCsv(const Node& destination, Reader& reader) {
  files::Csv csv;
  csv.delimiter = SliceProgress(destination.Find("delimiter"), csv.delimiter, reader);
  csv.quote = SliceProgress(destination.Find("quote"), csv.quote, reader);
  csv.escape = SliceProgress(destination.Find("escape"), csv.quote, reader);
  csv.header = reader.Boolean(destination.Find("header")).value_or(csv.header);
  csv.crlf = reader.Choice(destination.Find("line_end"), {"lf", "crlf"}) == "crlf";
  csv.escape_formulas = reader.Boolean(destination.Find("escape_formulas")).value_or(false);
  csv.null_value = reader.Text(destination.Find("null_value")).value_or("");
  if (csv.delimiter == csv.quote || csv.delimiter == csv.escape) {
    reader.Reject(destination, "'delimiter' must differ from 'quote' and 'escape'");
  }
  if (csv.null_value.find_first_of({csv.delimiter, csv.quote, '\r', '\n'}) != std::string::npos) {
    reader.Reject(destination, "'null_value' cannot hold the delimiter, a quote or a line break");
  }
  return csv;
}

}  // namespace

Names FileFormatKeys(std::string_view type) {
  if (type == "parquet") return {"compression"};
  return {"delimiter", "quote", "escape", "header", "null_value", "line_end", "escape_formulas"};
}

files::FileFormat ReadFileFormat(const Node& destination, std::string_view type, Reader& reader) {
  if (type == "csv") return ReadCsv(destination, reader);
  const auto compression =
      reader.Choice(destination.Find("compression"), {"snappy", "zstd", "gzip", "none"});
  return files::Parquet{compression.value_or(files::Parquet().compression)};
}

}  // namespace spile::project
