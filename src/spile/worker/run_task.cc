#include "spile/worker/run_task.h"

#include "spile/app/reports/reports.h"
#include "spile/app/run/run.h"

namespace spile::app {
namespace {

class ToldProgress final : public Progress {
 public:
  ToldProgress(Parent& parent, std::string table) : parent_(parent), table_(std::move(table)) {}

  void Expect(int64_t rows) override { parent_.Tell({"expect", table_, std::to_string(rows)}); }
  void Advance(int64_t rows) override { parent_.Tell({"advance", table_, std::to_string(rows)}); }
  void Step(std::string_view what) override { parent_.Tell({"step", table_, Redact(what)}); }
  void Note(std::string_view text) override { parent_.Tell({"note", table_, Redact(text)}); }

 private:
  Parent& parent_;
  std::string table_;
};

class Reporter final : public Observer {
 public:
  explicit Reporter(Parent& parent) : parent_(parent) {}

  Progress& Begin(const TableName& table) override {
    parent_.Tell({"begin", table.ToString()});
    const std::scoped_lock lock(mutex_);
    return tables_.try_emplace(table, parent_, table.ToString()).first->second;
  }

  void End(const TableName& table, const Status& status) override {
    parent_.Tell(WithStatus({"finish", table.ToString()}, status));
  }

  template <typename T, typename Members>
  Status Conclude(const Result<Outcomes<T>>& outcomes, const Members& members) {
    if (!outcomes) return std::unexpected(outcomes.error());
    for (const Outcome<T>& outcome : *outcomes) {
      const Json result = outcome.result ? Json::Object(members(*outcome.result)) : Json();
      parent_.Tell(WithStatus({"outcome", outcome.table.ToString(), result.text()},
                              outcome.result.transform([](const T&) {})));
    }
    return {};
  }

 private:
  Parent& parent_;
  std::mutex mutex_;
  std::map<TableName, ToldProgress> tables_;
};

}  // namespace

Frame OrderOf(const RunRequest& request) {
  const Names flags = {request.full ? "full" : "", request.allow_mass_delete ? "mass" : "",
                       request.verify ? "verify" : "", request.rows ? "rows" : "",
                       request.repair ? "repair" : ""};
  return {kRunOrder, request.tables.empty() ? request.job : Join(request.tables, ","),
          Join(flags, ","), Join(request.sum, ","), Join(request.by, ",")};
}

Status DoRun(Workspace& workspace, const Frame& order, Parent& parent,
             const std::stop_token& stop) {
  const Names selectors = Split(order[1], ',');
  const auto set = [&](std::string_view flag) { return Contains(Split(order[2], ','), flag); };
  Reporter reporter(parent);
  workspace.MarkServed();
  if (!set("verify")) {
    const RunOptions options{.full = set("full"), .allow_mass_delete = set("mass")};
    return reporter.Conclude(Run(workspace, selectors, options, reporter, stop), ReportJson);
  }
  const VerifyOptions options{.rows = set("rows") || set("repair"),
                              .repair = set("repair"),
                              .allow_mass_delete = set("mass"),
                              .sum = Split(order[3], ','),
                              .by = Split(order[4], ',')};
  return reporter.Conclude(
      Verify(workspace, selectors, options, reporter, stop),
      [&](const Verification& found) { return VerificationJson(found, options.by); });
}

}  // namespace spile::app
