#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <tuple>

#include "spile/model/csv/table.h"

namespace spile::csv {
namespace {

constexpr size_t kSampleRecords = 200;

struct Sample {
  Dialect dialect;
  std::vector<Record> records;
  std::vector<int64_t> rules;  ///< For each line of dashes, how many records precede it.
  Status end;
};

Result<Sample> TakeSample(const std::string& path, const Dialect& dialect, int64_t first_line) {
  SPILE_ASSIGN(RecordReader reader, RecordReader::Open(path, dialect));
  Sample sample{dialect};
  for (size_t taken = 0; taken < kSampleRecords;) {
    auto next = reader.Next();
    if (!next) sample.end = std::unexpected(next.error());
    if (!next || !*next) break;
    if ((*next)->line >= first_line) ++taken;
    if ((*next)->IsRule()) {
      sample.rules.push_back(std::ssize(sample.records));
    } else {
      sample.records.push_back(**std::move(next));
    }
  }
  return sample;
}

size_t SizeOf(const Record& record) { return record.cells.size(); }

/// How many records have the most common `measure` over one, and that measure.
std::pair<size_t, size_t> MostCommon(std::span<const Record> records, const auto& measure) {
  std::map<size_t, size_t> counts;
  std::pair<size_t, size_t> most;
  for (const Record& record : records) {
    const size_t value = measure(record);
    if (value > 1) most = std::max(most, {++counts[value], value});
  }
  return most;
}

/// Scores how well a delimiter splits the sample. The score is zero if only a few values hold it.
std::pair<size_t, size_t> Fit(const Sample& sample) {
  const auto& records = sample.records;
  const auto most = MostCommon(records, SizeOf);
  const auto first = std::ranges::find(records, most.second, SizeOf);
  const auto from_first = static_cast<size_t>(records.end() - first);
  const bool table = records.empty() || SizeOf(records.front()) > 1 || !sample.end ||
                     (most.first > 1 && 2 * most.first > from_first);
  return table ? most : std::pair<size_t, size_t>();
}

/// Whether it is an even table with a value of several lines. Other dialects take those lines for
/// records, and what they hold for delimiters or a list's frame.
bool QuotesLines(const Sample& sample) {
  const auto has_lines = [](const Record& record) {
    return record.text.find_first_of("\r\n") != std::string::npos;
  };
  return sample.end && MostCommon(sample.records, SizeOf).first == sample.records.size() &&
         std::ranges::any_of(sample.records, has_lines);
}

bool IsNumeral(const std::string& word) {
  return std::ranges::any_of(word, IsDigit) &&
         word.find_first_not_of("0123456789+-.,/: ") == std::string::npos;
}

/// The first record that fills the table's width, or if in doubt the very first. A wrong header
/// leads to an error, whereas a row mistaken for a title would be lost.
size_t FindHeader(std::span<const Record> records) {
  const size_t width = MostCommon(records, SizeOf).second;
  const size_t filled_width = MostCommon(records, [&](const Record& record) {
                                return SizeOf(record) == width ? record.FilledWidth() : 0;
                              }).second;
  const auto header = std::ranges::find_if(records, [&](const Record& record) {
    const size_t blanks = std::ranges::count(record.Values(), "");
    return record.FilledWidth() >= filled_width && record.FilledWidth() <= width &&
           2 * (SizeOf(record) - blanks) > filled_width;
  });
  if (header == records.end()) return 0;
  const Names headings = header->Values();
  const auto heads_a_table = [&](const Record& title) {
    return std::ranges::count_if(title.Values(), [&](const std::string& word) {
             return !word.empty() && Contains(headings, word);
           }) > 1;
  };
  const bool doubtful = std::ranges::any_of(headings, IsNumeral) ||
                        std::any_of(records.begin(), header, heads_a_table);
  return doubtful ? 0 : header - records.begin();
}

Result<Sample> BestSample(const std::string& path, const Dialect& given, int64_t header_line) {
  SPILE_ASSIGN(const std::vector<Dialect> dialects, DialectsOf(path, given));
  std::vector<Sample> samples;
  // A file of one column has no delimiter.
  if (dialects.size() > 1) {
    SPILE_ASSIGN(samples.emplace_back(), TakeSample(path, given, header_line));
  }
  for (const Dialect& dialect : dialects) {
    SPILE_ASSIGN(samples.emplace_back(), TakeSample(path, dialect, header_line));
  }
  return std::move(*std::ranges::max_element(samples, {}, [](const Sample& sample) {
    return std::tuple(QuotesLines(sample), sample.dialect.list, Fit(sample), sample.records.size());
  }));
}

}  // namespace

Result<Layout> FindLayout(const std::string& path, const Dialect& given, int64_t header_line) {
  SPILE_ASSIGN(const Sample sample, BestSample(path, given, header_line));
  SPILE_TRY(sample.end);
  const std::span records = sample.records;
  if (records.empty()) return Fail(ErrorKind::kUsage, "all of its lines are blank");
  const int64_t at = header_line > 0
                         ? std::ranges::find(records, header_line, &Record::line) - records.begin()
                         : static_cast<int64_t>(FindHeader(records));
  if (at == std::ssize(records)) {
    return Fail(ErrorKind::kUsage, "line {} holds no header; correct `header_line`", header_line);
  }
  const Record& header = records[at];
  const std::span rows = records.subspan(at + 1);
  const auto [alike, usual] = MostCommon(rows, SizeOf);
  const auto indented = [](const Cell& cell) { return !cell.quoted && cell.text.starts_with(' '); };
  const bool spaced =
      SizeOf(header) > 1 && std::ranges::all_of(header.cells | std::views::drop(1), indented);
  const bool ruled = sample.dialect.list || std::ranges::contains(sample.rules, at + 1);
  return Layout{
      .dialect = sample.dialect,
      .titles = {records.begin(), records.begin() + at},
      .header = header,
      .width = alike == rows.size() && usual >= header.FilledWidth() ? usual : SizeOf(header),
      .ruled = ruled,
      .padded = ruled || spaced};
}

}  // namespace spile::csv
