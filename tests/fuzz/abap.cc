#include <arrow/type.h>

#include "spile/core/calendar.h"
#include "spile/core/surrogates.h"
#include "spile/source/abap/addon/addon_reader.h"
#include "spile/source/abap/addon/wire.h"
#include "spile/source/abap/call/soap.h"
#include "spile/source/abap/read_table/rows.h"
#include "spile/source/abap/table/page_builder.h"
#include "target.h"

namespace spile::fuzz {
namespace {

const std::vector<abap::Field> kFields = {
    {"C", "CHAR", 8},  {"N", "NUMC", 4},    {"D", "DATS", 8},
    {"T", "TIMS", 6},  {"P", "CURR", 7, 2}, {"I", "INT4", 10},
    {"F", "FLTP", 16}, {"X", "RAW", 2},     {"E", "D34N", 34},
    {"U", "UTCL", 27}, {"G", "STRG"},       {"S", "DEC", 21, 7, false, "TZNTSTMPL"}};

/// `chosen` overrides the type of every column, unless it is null.
std::optional<std::vector<Key>> PageOf(const abap::FieldList& fields,
                                       const std::vector<std::vector<std::string_view>>& columns,
                                       bool in_key, const Type& chosen) {
  abap::Layout layout{fields};
  for (const abap::Field* field : fields) {
    layout.columns.push_back(abap::ColumnOf(*field, in_key, chosen));
  }
  if (in_key) layout.key = NamesOf(layout.columns);
  layout.schema = SchemaOf(layout.columns);
  abap::PageBuilder builder(layout, std::ssize(columns.front()));
  for (size_t i = 0; i < columns.size(); ++i) Must(builder.Set(i, columns[i]));
  const auto batch = builder.Finish();
  return batch ? std::optional(SoundRows(*batch)) : std::nullopt;
}

/// Two stored values, a line each.
bool AbapValue(std::string_view input) {
  static const std::vector<Type> types = {
      nullptr,         arrow::utf8(),   arrow::int64(),   arrow::decimal128(18, 2),
      arrow::date32(), TimestampType(), arrow::boolean(), arrow::float64(),
      arrow::binary()};
  const abap::Field& field = TakeOneOf(input, kFields);
  const Type& chosen = TakeOneOf(input, types);
  const bool in_key = TakeChoice(input, 2) == 1;
  const std::vector values = {TakeLine(input), TakeLine(input)};
  for (const std::string_view value : values) {
    if (!IsUtf8(value) || value.ends_with(' ')) return false;
  }
  const auto rows = PageOf({&field}, {values}, in_key, chosen);
  if (!rows) return false;
  const auto& cell = rows->front().front();
  const abap::StorageType storage = field.storage();
  // Numbers have many spellings; characters have one.
  if (in_key && storage <= abap::StorageType::kString && values[0] != values[1]) {
    Require(cell != rows->back().front(), "two keys became one");
  }
  if (chosen || in_key) return true;
  if (storage == abap::StorageType::kDate && cell) Require(ReplaceAll(*cell, "-", "") == values[0]);
  if (storage == abap::StorageType::kTime && cell) Require(ReplaceAll(*cell, ":", "") == values[0]);
  if (field.name == "P") Require(cell == CellOf(arrow::decimal128(7, 2), values[0]));
  return true;
}

/// Lines of RFC_READ_TABLE with three columns, cut by offsets or split at a delimiter.
bool AbapRows(std::string_view input) {
  const bool delimited = TakeChoice(input, 2) == 1;
  abap::FieldList fields;
  std::vector<abap::Slot> slots;
  for (size_t offset = 0; fields.size() < 3; offset += slots.back().length) {
    fields.push_back(&TakeOneOf(input, kFields));
    slots.push_back({offset, static_cast<size_t>(fields.back()->length)});
  }
  if (!IsUtf8(input)) return false;
  std::vector<std::string_view> lines;
  while (!input.empty()) lines.push_back(TakeLine(input));
  const auto point = [](const abap::Field&, std::string_view) { return '.'; };
  const auto rows = delimited ? abap::SplitLines(lines, fields, "|", point)
                              : abap::CutLines(lines, fields, slots, abap::WidthRule::kUtf16);
  return rows && PageOf(fields, rows->columns, false, nullptr);
}

Names PlainFields(std::string_view line) {
  Names fields;
  for (const std::string& field : Split(line, '\t')) {
    std::string& text = fields.emplace_back();
    for (size_t i = 0; i < field.size(); ++i) {
      const bool escape = field[i] == '\\' && i + 1 < field.size();
      const char c = field[escape ? ++i : i];
      text += escape && c == 't' ? '\t' : escape && c == 'n' ? '\n' : c;
    }
  }
  return fields;
}

/// The text of the add-on's reply, sent as a block that deflate has left as it is.
std::string Framed(std::string_view text) {
  return Format("spile\t1\t{}\n\1{}{}{}", text.size(), LittleEndian(text.size(), 2),
                LittleEndian(~text.size(), 2), text);
}

bool AbapWire(std::string_view input) {
  auto reply = abap::Reply::Parse(Framed(input));
  if (!reply) return false;
  std::vector<Names> plain;
  for (const std::string& line : Split(input, '\n')) {
    if (line == "r" || line.starts_with("r\t")) plain.push_back(PlainFields(line));
  }
  std::vector<Names> rows;
  for (const std::span<char> line : reply->Lines("r")) {
    rows.emplace_back(Names{"r"}).append_range(abap::FieldTexts(line, 0));
  }
  Require(rows == plain);
  return true;
}

/// The add-on's replies, between form feeds: to `hello`, to `describe`, and then to the requests
/// that divide the object or read it.
bool AbapAddon(std::string_view input) {
  const bool divides = TakeChoice(input, 2) == 1;
  const Names replies = Split(input, '\f');
  size_t sent = 0;
  const auto send = [&](const std::string&, const Context&) -> Result<std::string> {
    if (sent == replies.size()) return Fail(ErrorKind::kUnavailable, "no more replies");
    return Framed(replies[sent++]);
  };
  const auto reader = abap::MakeAddonReader({.transport = send, .pages = send});
  if (!reader->Connect({})) return false;
  const auto object = reader->Describe("T", {});
  if (!object || object->fields.empty()) return false;
  abap::Scan scan{.definition = &*object, .page_rows = 2, .first_page_rows = 2, .max_page_rows = 4};
  scan.digest_rows = reader->HasDigests() ? 2 : 0;
  for (const abap::Field& field : object->fields) {
    Require(IsUtf8(field.name) && IsUtf8(field.label));
    if (field.key) scan.key.push_back(&field);
    scan.layout.fields.push_back(&field);
    scan.layout.columns.push_back(abap::ColumnOf(field, field.key));
  }
  scan.layout.key = object->Key();
  scan.layout.schema = SchemaOf(scan.layout.columns);
  if (divides) {
    const auto partitions = reader->Split(scan, /*rows=*/100, /*wanted=*/3, {});
    if (!partitions) return false;
    Require(partitions->size() <= 3);
    for (const abap::Partition& partition : *partitions) {
      Require(!partition.up_to || partition.up_to->size() == scan.key.size());
    }
    return true;
  }
  const auto check = [](const abap::ScanPage& page) -> Result<bool> {
    int64_t uncovered = std::ssize(SoundRows(page.rows));
    for (const RowDigest& digest : page.digests) uncovered -= digest.rows;
    Require(page.digests.empty() || uncovered == 0, "the digests are not of these rows");
    return true;
  };
  return reader->Read(scan, check, {}).has_value();
}

bool AbapSoap(std::string_view input) {
  const abap::Call call{.function = "F",
                        .outputs = {{"DATA", {"WA"}}, {"FIELDS", {"FIELDNAME", "OFFSET"}}},
                        .exports = {"OUT"}};
  const auto answer = abap::ParseEnvelope(std::string(input), call);
  if (!answer) return false;
  for (const auto& [table, cells] : answer->tables) {
    Require(table == "DATA" || cells.size() % 2 == 0);
    for (const std::string_view cell : cells) Require(IsWtf8(cell), cell);
  }
  return true;
}

const bool kAbap = Register({{"abap_value", AbapValue},
                             {"abap_rows", AbapRows},
                             {"abap_wire", AbapWire},
                             {"abap_addon", AbapAddon},
                             {"abap_soap", AbapSoap}});

}  // namespace
}  // namespace spile::fuzz
