#include "spile/model/csv/records.h"

#include <algorithm>
#include <array>

#include <arrow/csv/parser.h>

namespace spile::csv {
namespace {

constexpr size_t kMaxRecordMebibytes = 16;
constexpr size_t kHeadBytes = 32 << 10;
constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr char kBackslashFix[] =
    R"(a backslash escapes a quote in it; double such quotes, or give the input `escape: '\'`)";

/// Arrow's delimiter is one byte, so this, which UTF-8 lacks, stands in for a longer one.
constexpr std::string_view kStandIn = "\xFF";

std::string_view FirstLine(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; })};
}

bool IsRuleLine(std::string_view line) {
  return line.contains("---") && line.find_first_not_of("-+|:,; \t") == std::string_view::npos;
}

bool HasBars(std::string_view line) {
  return line.size() > 1 && line.starts_with('|') && line.ends_with('|');
}

/// The delimiter that a line like `sep=;` tells Excel.
std::optional<std::string> DeclaredDelimiter(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.starts_with('"')) line.remove_prefix(1);
  const bool declares = line.size() > 4 && EqualsIgnoringCase(line.substr(0, 4), "sep=") &&
                        line.find_first_not_of(",;|\t\" ", 4) == std::string_view::npos;
  return declares ? std::optional(std::string(1, line[4])) : std::nullopt;
}

/// The first record of `text`; nothing if no line end outside of quotes completes one.
std::optional<Record> ParseRecord(std::string_view text, const std::string& delimiter,
                                  const Dialect& dialect) {
  const bool wide = delimiter.size() != 1;
  const auto narrow = [&](std::string_view part) {
    return delimiter.size() > 1 ? ReplaceAll(part, delimiter, kStandIn) : std::string(part);
  };
  const auto widen = [&](std::string_view part) {
    return wide ? ReplaceAll(part, kStandIn, delimiter) : std::string(part);
  };
  const std::string input = narrow(text);
  arrow::csv::BlockParser parser({.delimiter = wide ? kStandIn.front() : delimiter.front(),
                                  .quoting = !dialect.list,
                                  .double_quote = !dialect.backslash,
                                  .escaping = dialect.backslash && !dialect.list,
                                  .newlines_in_values = true,
                                  .ignore_empty_lines = false},
                                 /*num_cols=*/-1, /*first_row=*/-1, /*max_num_rows=*/1);
  uint32_t size = 0;
  if (!parser.Parse(input, &size).ok() || parser.num_rows() == 0) return std::nullopt;
  Record record{.text = widen(std::string_view(input).substr(0, size))};
  record.text.erase(record.text.find_last_not_of("\r\n") + 1);
  record.cells.reserve(parser.num_cols());
  std::ignore = parser.VisitLastRow([&](const uint8_t* data, uint32_t bytes, bool quoted) {
    record.cells.push_back({widen({reinterpret_cast<const char*>(data), bytes}), quoted});
    return arrow::Status::OK();
  });
  return record;
}

/// Arrow accepts any quoting, so this checks that writing the cells gives the text back. It drops
/// blanks after a closing quote, which Arrow adds to the cell.
bool VerifyQuotes(Record& record, std::string_view delimiter, bool backslash) {
  const auto written = [&](const Cell& cell) {
    if (!backslash) return cell.quoted ? Quote(cell.text, '"') : cell.text;
    const std::string escaped = ReplaceAll(ReplaceAll(cell.text, "\\", "\\\\"), "\"", "\\\"");
    return cell.quoted ? '"' + escaped + '"' : escaped;
  };
  std::string_view rest = record.text;
  for (Cell& cell : record.cells) {
    size_t blanks = 0;
    if (cell.quoted && !rest.starts_with(written(cell))) {
      blanks = cell.text.size() - (cell.text.find_last_not_of(' ') + 1);
      cell.text.resize(cell.text.size() - blanks);
    }
    const std::string expected = written(cell) + std::string(blanks, ' ');
    if (!rest.starts_with(expected)) return false;
    rest.remove_prefix(std::min(rest.size(), expected.size() + delimiter.size()));
  }
  return rest.empty();
}

std::unexpected<Error> BadQuotes(const Record& record, std::string_view fault, bool backslash) {
  if (!backslash && record.text.contains("\\\"")) {
    return Fail(ErrorKind::kUsage, "{} cannot be read, since {}", record.Place(), kBackslashFix);
  }
  return Fail(ErrorKind::kUsage, "{} {}; within a value, write a quote as {}", record.Place(),
              fault, backslash ? R"(\" and a backslash as \\)" : R"("")");
}

}  // namespace

std::string_view TrimBlanks(std::string_view text) {
  using namespace std::string_view_literals;
  static constexpr std::array kBlanks = {
      " "sv,      "\t"sv,     "\r"sv,     "\n"sv,     "\f"sv,        "\v"sv,
      "\x1A"sv,   "\0"sv,     "\u00A0"sv, "\u2002"sv, "\u2003"sv,    "\u2007"sv,
      "\u2009"sv, "\u200B"sv, "\u202F"sv, "\u3000"sv, kByteOrderMark};
  const auto plain = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (plain(text.front()) && plain(text.back()))) return text;
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

Names Record::Values() const {
  Names words;
  for (const Cell& cell : cells) words.emplace_back(TrimBlanks(cell.text));
  return words;
}

size_t Record::FilledWidth() const {
  size_t filled_width = cells.size();
  while (filled_width > 0 && TrimBlanks(cells[filled_width - 1].text).empty()) --filled_width;
  return filled_width;
}

bool Record::IsRule() const { return IsRuleLine(text); }

std::string Record::Place() const {
  constexpr size_t kMax = 50;
  return Format("line {} ({})", line, Abbreviate(text, kMax));
}

Result<std::vector<Dialect>> DialectsOf(const std::string& path, const Dialect& given) {
  SPILE_ASSIGN(TextFile file, TextFile::Open(path, given.encoding));
  SPILE_ASSIGN(const std::string_view head, file.Peek(kHeadBytes));
  Names lines = Split(ReplaceAll(head, "\r", "\n"), '\n');
  std::erase_if(lines, [](const std::string& line) { return TrimBlanks(line).empty(); });
  const auto frames = [](std::string_view one, std::string_view other) {
    return IsRuleLine(TrimBlanks(one)) && HasBars(TrimBlanks(other));
  };
  const auto framed = [&](const std::string& upper, const std::string& lower) {
    return frames(upper, lower) || frames(lower, upper);
  };
  std::vector<Dialect> dialects;
  if ((given.delimiter.empty() || given.delimiter == "|") &&
      std::ranges::adjacent_find(lines, framed) != lines.end()) {
    dialects.push_back({.encoding = given.encoding, .delimiter = "|", .list = true});
  }
  Names delimiters = {"\t", ";", ",", "|"};
  if (const auto declared = DeclaredDelimiter(lines.empty() ? "" : lines.front())) {
    delimiters = {*declared};
  }
  if (!given.delimiter.empty()) delimiters = {given.delimiter};
  for (const std::string& delimiter : delimiters) {
    dialects.push_back({given.encoding, delimiter, given.backslash});
  }
  return dialects;
}

Result<RecordReader> RecordReader::Open(const std::string& path, const Dialect& dialect) {
  SPILE_ASSIGN(TextFile file, TextFile::Open(path, dialect.encoding));
  return RecordReader(std::move(file), dialect);
}

Result<Record> RecordReader::Peek(const std::string& delimiter) {
  constexpr size_t kSlack = 64;
  for (size_t bytes = last_size_ + kSlack;; bytes *= 2) {
    SPILE_ASSIGN(const std::string_view ahead, file_.Peek(bytes));
    const bool last = ahead.size() < bytes;
    const std::string text = std::string(ahead.substr(0, bytes)) + (last ? "\n" : "");
    if (std::optional<Record> record = ParseRecord(text, delimiter, dialect_)) {
      record->line = file_.line();
      last_size_ = record->text.size();
      return *std::move(record);
    }
    if (!last && bytes < kMaxRecordMebibytes << 20) continue;
    return BadQuotes({file_.line(), std::string(FirstLine(text))},
                     last ? "opens a quote that is never closed"
                          : Format("does not end within {} MiB", kMaxRecordMebibytes),
                     dialect_.backslash);
  }
}

Result<std::optional<Record>> RecordReader::Next() {
  const auto quote_after_blank = [](const Cell& cell) {
    return !cell.quoted && cell.text.starts_with(" \"");
  };
  while (true) {
    SPILE_ASSIGN(std::string_view ahead, file_.Peek(kByteOrderMark.size()));
    if (ahead.empty()) return std::nullopt;
    // Concatenated files have a byte-order mark each.
    if (ahead.starts_with(kByteOrderMark)) file_.Skip(kByteOrderMark.size());

    std::string delimiter = dialect_.delimiter;
    SPILE_ASSIGN(Record record, Peek(delimiter));
    if (!dialect_.list && !delimiter.empty() && record.cells.size() > 1 &&
        std::ranges::any_of(record.cells, quote_after_blank)) {
      delimiter += ' ';
      SPILE_ASSIGN(record, Peek(delimiter));
    }
    SPILE_ASSIGN(ahead, file_.Peek(record.text.size() + 2));
    const std::string_view end = ahead.substr(record.text.size(), 2);
    file_.Skip(record.text.size() + (end == "\r\n" ? 2 : std::min<size_t>(1, end.size())));

    if (record.FilledWidth() == 0 || DeclaredDelimiter(record.text)) continue;
    if (dialect_.list) {
      if (!HasBars(TrimBlanks(record.text))) return record;
      record.cells.pop_back();
      record.cells.erase(record.cells.begin());
    } else if ((dialect_.backslash || record.text.contains('"')) &&
               !VerifyQuotes(record, delimiter, dialect_.backslash)) {
      return BadQuotes(record, "has a stray quote or escape", dialect_.backslash);
    }
    return record;
  }
}

std::unexpected<Error> Ragged(const Record& record, const Record& header) {
  const size_t count = record.cells.size();
  const char* const fix = count > header.cells.size()
                              ? "put a value that holds the delimiter in quotes"
                              : "complete the line, or remove it";
  return Fail(ErrorKind::kUsage, "{} has {} value{}, but the header in line {} has {}; {}",
              record.Place(), count, count == 1 ? "" : "s", header.line, header.cells.size(),
              record.text.contains("\\\"") ? kBackslashFix : fix);
}

}  // namespace spile::csv
