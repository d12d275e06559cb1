#include "spile/destination/database/engine.h"

namespace spile::database {

Result<int64_t> QueryNumber(Session& session, const std::string& query, const Context& context) {
  SPILE_ASSIGN(const auto rows, session.Rows(query, context));
  if (rows.size() == 1) {
    if (const auto number = rows[0].front().and_then(ParseInteger)) return *number;
  }
  return Fail(ErrorKind::kMalformed, "{} did not return a number", Abbreviate(query));
}

Result<std::vector<sql::Row>> AllRows(Session& session, const Dialect& dialect,
                                      const std::string& query, const Context& context) {
  constexpr int kMaxTries = 3;  // Another writer may come between the two statements.
  for (int tries = 1;; ++tries) {
    SPILE_ASSIGN(auto rows, session.Rows(query, context));
    if (!dialect.traits().cuts_results) return rows;
    SPILE_ASSIGN(const int64_t count, CountRows(session, query, context));
    if (std::ssize(rows) == count) return rows;
    if (tries == kMaxTries) return CutShort(std::ssize(rows), count);
  }
}

Result<int64_t> CountRows(Session& session, const std::string& query, const Context& context) {
  return QueryNumber(session, Format("SELECT count(*) FROM ({}) AS q", query), context);
}

std::unexpected<Error> CutShort(int64_t received, int64_t expected) {
  return Fail(ErrorKind::kUnavailable,
              "the database's driver cut a result short: it gave {} of {} rows; run again, and "
              "upgrade the driver",
              FormatCount(received), FormatCount(expected));
}

Status ExecuteAll(Session& session, const Names& statements, const Context& context) {
  for (const std::string& statement : statements) SPILE_TRY(session.Execute(statement, context));
  return {};
}

}  // namespace spile::database
