#include "spile/source/ariba/decoder.h"
#include "spile/zip/unzip.h"
#include "target.h"

namespace spile::fuzz {
namespace {

constexpr char kRecordSchema[] = R"({"type":"object","properties":{
  "Id":{"type":["string"]}, "Amount":{"type":["number"],"scale":2}, "At":{"type":["date"]},
  "Flag":{"type":["boolean"]}, "Any":{}, "Due":{"properties":{"Day":{"type":["date"]}}},
  "Owner":{"properties":{"Name":{"type":"string"},"Age":{"type":"number"}}},
  "Items":{"type":"array","items":[{"properties":{"Price":{"type":"number"},
    "Tags":{"type":"array","items":{"type":"string"}}}}]}}})";

Result<ariba::Layout> LayoutOf(std::string_view schema, bool flatten) {
  const auto unknown = [](const std::string&) { return std::string(); };
  SPILE_ASSIGN(ariba::Shape shape, ariba::ParseShape(schema, TypeMapping::kExact, unknown));
  return ariba::MakeLayout(std::move(shape), {"Id"}, {.flatten = flatten});
}

/// A job's file and a synchronous reply must agree on the same records.
bool DecodesRecords(std::string_view records, const ariba::Layout& layout) {
  const Names columns = NamesOf(layout.columns);
  const std::string archive = Zip({{"records.txt", records}});
  const auto file = ariba::DecodeArchive({archive, 99}, layout, columns, {}, {});
  const auto page = ariba::DecodePage(Format(R"({{"Records":{}}})", records), layout, columns);
  const auto rows = file ? SoundRows(file->rows) : std::vector<Key>();
  if (page) Require(SoundRows(page->rows) == rows || !file);
  return file && page;
}

std::optional<Names> RecordsOf(std::string_view text, size_t piece) {
  Names records;
  ariba::RecordSplitter splitter([&](std::string_view record) {
    records.emplace_back(record);
    return Status();
  });
  for (size_t at = 0; at < text.size(); at += piece) {
    if (!splitter.Feed(text.substr(at, piece))) return std::nullopt;
  }
  return splitter.Finish() ? std::optional(records) : std::nullopt;
}

bool AribaRecords(std::string_view input) {
  static const std::vector layouts = {Must(LayoutOf(kRecordSchema, false)),
                                      Must(LayoutOf(kRecordSchema, true))};
  const ariba::Layout& layout = TakeOneOf(input, layouts);
  const size_t piece = 1 + TakeChoice(input, 16);
  Require(RecordsOf(input, piece) == RecordsOf(input, input.size()));
  return DecodesRecords(input, layout);
}

/// A schema on one line, then records.
bool AribaSchema(std::string_view input) {
  const bool flatten = TakeChoice(input, 2) == 1;
  const auto layout = LayoutOf(TakeLine(input), flatten);
  return layout && DecodesRecords(input, *layout);
}

bool AribaZip(std::string_view input) {
  std::string content;  // Copying shows ASan every byte.
  PieceSink keep = [&](std::string_view piece) {
    content += piece;
    return Status();
  };
  return Unzip(input, 512 << 20, [&](const std::string&) { return keep; }).has_value();
}

const bool kAriba = Register(
    {{"ariba_records", AribaRecords}, {"ariba_schema", AribaSchema}, {"ariba_zip", AribaZip}});

}  // namespace
}  // namespace spile::fuzz
