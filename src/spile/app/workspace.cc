#include "spile/app/workspace.h"

#include <mutex>

#include "spile/app/as_of.h"
#include "spile/app/guarded_destination.h"
#include "spile/strategy/change_documents.h"
#include "spile/strategy/chooser.h"

namespace spile::app {
namespace {

Status CheckWriteMethod(const TableJob& job) {
  if (!NeedsMerge(job.settings) || job.destination->Merges()) return {};
  if (job.settings.write == Write::kHistory) {
    return Fail(ErrorKind::kUsage,
                "{} has `write: history`, which a folder of Parquet or CSV files cannot keep; give "
                "it `write: append`, or use a Delta or database destination",
                job.settings.name.ToString());
  }
  return Fail(ErrorKind::kUsage,
              "{} needs a merge, which a folder of Parquet or CSV files cannot do; give it `write: "
              "append`, copy it in full each time, or use a Delta or database destination",
              job.settings.name.ToString());
}

}  // namespace

TableName ParseTableName(const std::string& name) {
  const size_t dot = name.find('.');
  return {name.substr(0, dot), name.substr(dot + 1)};
}

Workspace Workspace::At(AsOf as_of) const {
  Workspace past(project_);
  past.as_of_ = std::move(as_of);
  return past;
}

Result<std::shared_ptr<Source>> Workspace::MakeSource(const std::string& name, Retest retest,
                                                      LimitShare share) {
  SPILE_ASSIGN(auto settings, project_.Source(name));
  http::Settings& connection = settings.connection;
  connection.retest_logon = retest;
  connection.connections = share.Of(connection.connections);
  if (connection.connections_at) {
    connection.connections_at = [share, whole = connection.connections_at](Micros now) {
      return share.Of(whole(now));
    };
  }
  SPILE_ASSIGN(auto source, settings.make(connection));
  PrepareState();
  return source;
}

Result<std::shared_ptr<Source>> Workspace::OpenSource(const std::string& name, LimitShare share) {
  auto& source = sources_[name];
  if (source == nullptr) {
    SPILE_ASSIGN(source, MakeSource(name, Retest::kNever, share));
  }
  return source;
}

Result<std::shared_ptr<Source>> Workspace::OpenSourceToRetest(const std::string& name,
                                                              Retest retest) {
  return MakeSource(name, retest, {});
}

Result<std::shared_ptr<Destination>> Workspace::OpenDestination(const std::string& name) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto& destination = destinations_[name];
  if (destination == nullptr) {
    SPILE_ASSIGN(destination, OpenDestinationToRetest(name, Retest::kNever));
    if (as_of_) destination = ViewAsOf(destination, *as_of_);
  }
  return destination;
}

Result<std::shared_ptr<Destination>> Workspace::OpenDestinationToRetest(const std::string& name,
                                                                        Retest retest) {
  SPILE_ASSIGN(const auto settings, project_.Destination(name));
  SPILE_ASSIGN(auto destination, settings.make());
  if (!settings.user) return destination;
  PrepareState();
  return GuardLogon(destination, {name, *settings.user, settings.password, retest},
                    project_.SharedStateFolder());
}

Result<std::shared_ptr<Destination>> Workspace::DestinationOf(const TableName& table) {
  SPILE_ASSIGN(const std::string name, project_.DestinationOf(table));
  return OpenDestination(name);
}

Result<TableJob> Workspace::LocalJob(const TableName& table) {
  TableJob job{.state_folder = project_.StateFolder()};
  SPILE_ASSIGN(job.settings, project_.Table(table));
  SPILE_ASSIGN(job.destination, DestinationOf(table));
  return job;
}

Result<TableJob> Workspace::Job(const TableName& table) {
  SPILE_ASSIGN(TableJob job, LocalJob(table));
  SPILE_TRY(CheckWriteMethod(job));
  SPILE_ASSIGN(const std::string source, project_.SourceOf(table));
  SPILE_ASSIGN(job.source, OpenSource(source));
  auto& logs = change_logs_[source];
  if (!logs) logs = std::make_shared<ChangeLogs>();
  job.change_logs = logs;
  return job;
}

Result<std::vector<TableJob>> Workspace::Jobs(const Names& selectors) {
  SPILE_ASSIGN(const std::vector<TableName> tables, project_.Select(selectors));
  if (tables.empty()) {
    return Fail(ErrorKind::kUsage, "the project has no tables yet; add one under 'jobs'");
  }
  std::vector<TableJob> jobs;
  for (const TableName& table : tables) {
    SPILE_ASSIGN(jobs.emplace_back(), Job(table));
  }
  return jobs;
}

Result<TableName> Workspace::OneTable(const std::string& selector) const {
  SPILE_ASSIGN(const std::vector<TableName> tables, project_.Select({selector}));
  if (selector.contains('.') && tables.size() == 1) return tables.front();
  return Fail(ErrorKind::kUsage, "name one table, such as {}", tables.front().ToString());
}

std::string Workspace::PrepareState() {
  // Where the folder cannot be written, whatever needs it will say so.
  const auto state = LocalStorage(project_.SharedStateFolder());
  if (!state->Stat(".gitignore")) std::ignore = state->PutIfAbsent(".gitignore", "*\n");
  return project_.StateFolder();
}

}  // namespace spile::app
