#include "spile/app/run/table_checks.h"

#include "spile/app/run/table_loop.h"
#include "spile/read/lookup.h"
#include "spile/strategy/chooser.h"

namespace spile::app {
namespace {

Result<std::string> CheckTable(const TableJob& job, const Context& context) {
  SPILE_TRY(job.settings.mask.CheckKey());
  SPILE_ASSIGN(const Projection projection, OpenProjection(job.settings, *job.source, context));
  SPILE_ASSIGN(const auto strategy, ChooseStrategy(job.settings).make(job, projection, context));
  const Description& object = projection.description();
  std::string found =
      Format("{} columns of {}", FormatCount(std::ssize(projection.columns)), object.name);
  if (object.capabilities.costs_quota) return found + "; no row was read, to spare the quota";
  if (!object.subscription.empty())
    return found + "; no row was read, since that starts an extraction";
  context.progress->Step("reading a row");
  // A filter that spile applies itself might make it read the whole table.
  const bool filters = projection.object->CanPushDown(projection.where);
  const Lookup first{.columns = projection.columns,
                     .where = filters ? job.settings.where : Condition(),
                     .limit = 1};
  SPILE_TRY(LookUpRows(*projection.object, first, [](const Batch&) { return Status(); }, context));
  SPILE_TRY(strategy->CheckValues(context));
  return found;
}

}  // namespace

Outcomes<std::string> CheckTables(Workspace& workspace, const std::string& source,
                                  Observer& observer, const std::stop_token& stop) {
  const project::Project& project = workspace.project();
  Outcomes<std::string> outcomes;
  std::vector<TableJob> jobs;
  for (const TableName& table : project.Tables()) {
    if (project.SourceOf(table).value_or("") != source) continue;
    if (auto job = workspace.Job(table)) {
      jobs.push_back(*std::move(job));
    } else {
      observer.End(table, std::unexpected(job.error()));
      outcomes.push_back({table, std::unexpected(job.error())});
    }
  }
  outcomes.append_range(ForEachTable<std::string>(jobs, observer, stop, CheckTable));
  return outcomes;
}

Names MissingAuthorizations(const Outcomes<std::string>& checked) {
  Names missing;
  for (const auto& [table, result, duration] : checked) {
    const Diagnosis* diagnosis = result ? nullptr : result.error().diagnosis.get();
    if (diagnosis == nullptr || diagnosis->code != kNotAuthorized) continue;
    const std::string& request = diagnosis->request;
    const size_t root = request.find(kGatewayPath);
    const std::string_view path = std::string_view(request).substr(0, request.find_first_of("?("));
    // Gateway's own message names neither the object nor the service.
    AddMissing(missing, Names{root == std::string::npos
                                  ? Redact(result.error().message)
                                  : Format("S_SERVICE for {}, and what that service checks itself",
                                           path.substr(root, path.rfind('/') - root))});
  }
  return missing;
}

}  // namespace spile::app
