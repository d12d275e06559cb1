#include "spile/worker/status_task.h"

namespace spile::app {
namespace {

std::string Word(std::optional<int64_t> number) { return number ? std::to_string(*number) : ""; }

Frame EncodeTable(const TableStatus& status) {
  Frame frame = {status.table.ToString(),  Word(status.state.version),
                 Word(status.state.rows),  Word(status.state.unfinished_rows),
                 Word(status.as_of),       status.last_run ? HistoryLine(0, *status.last_run) : "",
                 Word(status.state.cut_at)};
  frame.append_range(status.problems);
  return frame;
}

TableStatus DecodeTable(const Frame& frame) {
  return {.table = ParseTableName(frame[0]),
          .state = {.version = ParseInteger(frame[1]),
                    .rows = ParseInteger(frame[2]).value_or(0),
                    .unfinished_rows = ParseInteger(frame[3]).value_or(0),
                    .cut_at = ParseInteger(frame[6])},
          .as_of = ParseInteger(frame[4]),
          .last_run =
              ParseHistoryLine(frame[5]).transform([](const auto& line) { return line.second; }),
          .problems = {frame.begin() + 7, frame.end()}};
}

}  // namespace

std::vector<TableStatus> StatusFromChild(const Edition& edition, const Names& tables,
                                         const std::stop_token& stop) {
  // A remote table takes a few requests.
  project::SqlLimits limits = edition.settings.query;
  limits.time += std::ssize(tables) * 2 * kSecond;
  std::vector<TableStatus> statuses;
  const auto hear = [&](const Frame& frame) {
    statuses.push_back(DecodeTable(frame));
    return Status();
  };
  const auto watch = [&, began = Ticks()](int64_t bytes) {
    return CheckLimits(limits, "query_limits", Ticks() - began, bytes);
  };
  const Status read = RunInChild(edition, {kStatusOrder, Join(tables, ",")}, {hear, watch, stop});
  if (read || stop.stop_requested()) return statuses;
  for (const std::string& table : tables) {
    statuses.push_back({.table = ParseTableName(table), .problems = {read.error().message}});
  }
  return statuses;
}

Status DoStatus(Workspace& workspace, const Frame& order, Parent& parent,
                const std::stop_token& stop) {
  SPILE_ASSIGN(const auto statuses,
               StatusOfTables(workspace, Split(order[1], ','), std::nullopt, {stop}));
  for (const TableStatus& status : statuses) parent.Tell(EncodeTable(status));
  return {};
}

}  // namespace spile::app
