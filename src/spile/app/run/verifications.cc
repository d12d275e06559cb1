#include "spile/app/run/verifications.h"

#include "spile/app/run/history.h"
#include "spile/core/calendar.h"
#include "spile/core/secret.h"

namespace spile::app {
namespace {

constexpr int kVerificationFormat = 1;
constexpr char kLastVerificationFile[] = "last.json";

std::shared_ptr<Storage> VerifiedFolder(const std::string& state_folder, const TableName& table) {
  return LocalStorage(Format("{}/verified/{}", state_folder, table.ToString()));
}

}  // namespace

const char* WhatIsCompared(const VerifyOptions& options) {
  if (options.rows || options.repair) return "values";
  return options.sum.empty() ? "counts" : "totals";
}

Json VerificationRecord(const Verification& found, const VerifyOptions& options) {
  const Json totals = JsonArray(found.totals, [&](const Total& total) {
    Json group = Json::object();
    for (size_t i = 0; i < total.group.size(); ++i) group[options.by.at(i)] = total.group[i];
    return Json{
        {"group", group}, {"column", total.column}, {"source", total.source}, {"copy", total.copy}};
  });
  const bool whole = options.where.MatchesAll();
  return {{"compared", WhatIsCompared(options)},
          {"agrees", found.agrees},
          {"version", found.version},
          {"started", FormatTimestamp(found.started / kSecond * kSecond)},
          {"ended", FormatTimestamp(found.ended / kSecond * kSecond)},
          {"source", found.source},
          {"where", whole ? Json() : Json(Redact(ToSql(options.where)))},
          {"source_rows", found.source_rows},
          {"copy_rows", found.copy_rows},
          {"erased_rows", found.erased},
          {"missing", found.missing},
          {"extra", found.extra},
          {"changed", found.changed},
          {"totals", totals},
          {"repaired_version", found.repaired_version}};
}

std::string DescribeVerification(const Json& record) {
  const auto given = [&](const char* name) { return !record.value(name, Json()).is_null(); };
  std::string text = Format(
      "{}{} {} at version {}", record.value("compared", ""), given("where") ? " of some rows" : "",
      record.value("agrees", false) ? "agree" : "DIFFER", record.value("version", int64_t{0}));
  if (given("repaired_version"))
    text += ", repaired in version " + Dump(record["repaired_version"]);
  return text;
}

void ForgetTotals(Json& record) {
  if (!record.is_object()) return;
  record["totals"] = Json::array();
  if (!record["where"].is_null()) record["where"] = "an erasure has removed this condition";
}

Result<Verification> VerifyAndRecord(const TableJob& job, const VerifyOptions& options, bool served,
                                     const Context& context) {
  const TableName& table = job.settings.name;
  HistoryEntry entry(job.state_folder, table, served, /*full=*/false,
                     options.repair ? "repair" : "verify");
  auto found = VerifyTable(job, options, context);
  if (!found) {
    entry.FinishEvent(std::unexpected(found.error()), "", context);
    return found;
  }
  const Json record = VerificationRecord(*found, options);
  const Status kept =
      VerifiedFolder(job.state_folder, table)
          ->Put(kLastVerificationFile, Dump({{"format", kVerificationFormat}, {"result", record}}));
  if (!kept) context.progress->Note("a tag will lack this result: " + kept.error().message);
  entry.FinishEvent(found->repaired_version.value_or(found->version), DescribeVerification(record),
                    context);
  return found;
}

Json LastVerification(const std::string& state_folder, const TableName& table) {
  Json record;
  ForEachJsonLine(VerifiedFolder(state_folder, table)->Read(kLastVerificationFile).value_or(""),
                  kVerificationFormat, [&](Json& line) { record = line["result"]; });
  return record.is_object() ? record : Json();
}

}  // namespace spile::app
