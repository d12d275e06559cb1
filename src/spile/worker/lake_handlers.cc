#include <set>

#include "spile/app/explore/explore.h"
#include "spile/project/serve_reader.h"
#include "spile/worker/handlers.h"
#include "spile/worker/rows.h"

namespace spile::server {
namespace {

Status QueryConfined(const Inquiry& inquiry, const std::string& select, const BatchSink& sink) {
  SPILE_ASSIGN(const auto settings, project::ReadServeSettings(inquiry.workspace.project()));
  // DuckDB counts only part of its memory, so it spills well before the process would be killed.
  const std::string memory = Format("{}MB", settings.query.bytes >> 21);
  return app::QueryLake(inquiry.workspace, select, sink, inquiry.context,
                        {.confined = true, .memory_limit = memory});
}

Result<Json> RunQuery(const Inquiry& inquiry) {
  const Micros began = Ticks();
  SPILE_ASSIGN(const std::string select, inquiry.body.Text("sql"));
  SPILE_ASSIGN(const int64_t limit, inquiry.body.Count("limit", 1000, 10'000));
  const auto produce = [&](const BatchSink& sink) { return QueryConfined(inquiry, select, sink); };
  SPILE_ASSIGN(Json::Members members, TakeRows(limit, produce));
  members.emplace_back("seconds", Json::Rounded(static_cast<double>(Ticks() - began) / kSecond));
  return Json::Object(members);
}

Result<Json> DownloadQuery(const Inquiry& inquiry) {
  SPILE_ASSIGN(const std::string select, inquiry.body.Text("sql"));
  bool first = true;
  SPILE_TRY(QueryConfined(inquiry, select, [&](const Batch& batch) {
    inquiry.write(CsvOf(*batch, std::exchange(first, false)));
    return Status();
  }));
  return Json();
}

Result<Json> RescuedRows(const Inquiry& inquiry) {
  SPILE_ASSIGN(const TableName table, inquiry.workspace.OneTable(inquiry.name));
  const std::string select =
      Format("SELECT {0}, * EXCLUDE ({0}) FROM {1}.{2} WHERE {0} IS NOT NULL", kRescuedColumn,
             Quote(table.job, '"'), Quote(table.table, '"'));
  const auto produce = [&](const BatchSink& sink) { return QueryConfined(inquiry, select, sink); };
  return TakeRows(200, produce).transform(Json::Object);
}

/// A destination that does not answer is left out; the overview tells why.
Result<Json> SchemaTree(const Inquiry& inquiry) {
  const project::Project& project = inquiry.workspace.project();
  std::set<std::string> jobs;
  for (const std::string_view section : {"jobs", "models"}) {
    for (const Node& job : project.Section(section).children) {
      jobs.insert(Lower(project::SanitizeName(job.key)));
    }
  }
  std::map<TableName, Json> tables;
  for (const std::string& place : project.Destinations()) {
    const auto destination = inquiry.workspace.OpenDestination(place).value_or(nullptr);
    if (destination == nullptr) continue;
    for (const TableName& name :
         destination->List(inquiry.context).value_or(std::vector<TableName>())) {
      if (!jobs.contains(Lower(name.job))) continue;
      if (project.DestinationOf(name).value_or(place) != place) continue;
      const auto table = destination->Open(name, inquiry.context);
      if (!table || !(*table)->version()) continue;
      tables[name] = Json::Object({{"table", name.ToString()},
                                   {"rows", (*table)->rows()},
                                   {"columns", SchemaJson(*(*table)->schema())}});
    }
  }
  return Json::Object({{"tables", Json::Array(tables, [](const auto& t) { return t.second; })}});
}

}  // namespace

std::vector<Question> LakeQuestions() {
  using enum Question::Kind;
  return {{"POST sql", {"sql", "limit"}, kQuery, RunQuery},
          {"POST sql/csv", {"sql"}, kCsv, DownloadQuery},
          {"GET sql/schema", {}, kRemote, SchemaTree},
          {"GET tables/*/rescued", {}, kQuery, RescuedRows}};
}

}  // namespace spile::server
