#include "spile/destination/adbc/session.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

namespace spile::adbc {
namespace {

/// An ingest may cost seconds however small it is, so batches are gathered up to this size.
constexpr int64_t kBytesPerIngest = 128 << 20;

class AdbcSession final : public database::Session {
 public:
  AdbcSession(SessionSettings settings, std::unique_ptr<sql::DriverConnection> connection)
      : settings_(std::move(settings)), connection_(std::move(connection)) {}

  Status Execute(const std::string& statement, const Context& context) override {
    return connection_->Execute(statement, context);
  }

  Result<std::vector<sql::Row>> Rows(const std::string& query, const Context& context) override {
    std::vector<sql::Row> rows;
    SPILE_TRY(connection_->Query(query, sql::CollectRows(rows), context));
    return rows;
  }

  Status Load(const database::LoadTarget& target, const BatchSource& source,
              const Context& context) override {
    sql::DriverOptions options = {{"adbc.ingest.target_table", target.table},
                                  {"adbc.ingest.mode", "adbc.ingest.mode.append"}};
    options.append_range(settings_.ingest_options);
    std::vector<Batch> batches;
    int64_t bytes = 0;
    const auto flush = [&] {
      bytes = 0;
      if (batches.empty()) return Status();
      return connection_->Ingest(options, std::exchange(batches, {}), context);
    };
    SPILE_TRY(source([&](const Batch& batch) {
      if (batch->num_rows() > 0) batches.push_back(batch);
      bytes += arrow::util::TotalBufferSize(*batch);
      return bytes >= kBytesPerIngest ? flush() : Status();
    }));
    return flush();
  }

  Status Fetch(const std::string& query, const Schema& schema, const BatchSink& sink,
               const Context& context) override {
    const auto shape = [&](const Batch& batch) {
      return batch->num_rows() > 0 ? Conform(batch, schema).and_then(sink) : Status();
    };
    return connection_->Query(query, shape, context);
  }

 private:
  SessionSettings settings_;
  std::unique_ptr<sql::DriverConnection> connection_;
};

}  // namespace

Result<std::unique_ptr<database::Session>> OpenSession(
    std::unique_ptr<sql::DriverConnection> connection, const SessionSettings& settings,
    const Context& context) {
  auto session = std::make_unique<AdbcSession>(settings, std::move(connection));
  SPILE_TRY(ExecuteAll(*session, settings.first_statements, context));
  return session;
}

}  // namespace spile::adbc
