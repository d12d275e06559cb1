#include "spile/table/open_table.h"

#include "spile/commit/history_table.h"
#include "spile/table/position.h"

namespace spile {

Result<std::unique_ptr<Table>> OpenCurrent(const TableJob& job, const Context& context) {
  return OpenCurrent(job, job.settings.name, std::nullopt, context);
}

Result<std::unique_ptr<Table>> OpenCurrent(const TableJob& job, const TableName& name,
                                           std::optional<Micros> time, const Context& context) {
  SPILE_ASSIGN(auto stored, job.destination->Open(name, context));
  HistoryOptions options{.wanted = job.settings.write == Write::kHistory, .time = time};
  if (options.wanted) {
    const auto position = Position::FromJson(stored->position()).value_or(std::nullopt);
    if (position) options.read_at = position->read_at;
  }
  return HistoryTable::Wrap(std::move(stored), options, context);
}

}  // namespace spile
