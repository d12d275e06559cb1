#include "spile/source/ariba/cursor.h"

#include "spile/source/kit/json.h"

namespace spile::ariba {
namespace {

/// Version 1 knew only whole files.
constexpr int kVersion = 2;

}  // namespace

std::string Cursor::ToText() const {
  Json json = {{"version", kVersion},
               {"tokens", tokens},
               {"job", page.job},
               {"files", page.files},
               {"page_records", page.records},
               {"failed_before", page.failed_before},
               {"file_records", page.file_records},
               {"records", records},
               {"done", done}};
  if (window) json["window"] = {window->first, window->last};
  if (total) json["total"] = *total;
  return Dump(json);
}

Result<Cursor> Cursor::FromText(const std::string& text) try {
  const Json json = Json::parse(text);
  if (json.at("version") != 1 && json.at("version") != kVersion) {
    return Fail(ErrorKind::kMalformed, "the unfinished load needs a newer spile");
  }
  Cursor cursor{.tokens = json.at("tokens").get<Names>(),
                .page = {json.at("job"), json.at("files"), json.at("page_records"),
                         json.at("failed_before"), json.value("file_records", int64_t{0})},
                .records = json.at("records"),
                .done = json.at("done")};
  if (json.contains("window")) cursor.window = {json["window"].at(0), json["window"].at(1)};
  if (json.contains("total")) cursor.total = json["total"].get<int64_t>();
  return cursor;
} catch (const Json::exception&) {
  return Fail(ErrorKind::kMalformed,
              "the record of the unfinished load is damaged; remove its folder in .spile/loads");
}

}  // namespace spile::ariba
