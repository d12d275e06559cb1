#include "spile/destination/postgres/connection.h"

#include <map>

#include <arpa/inet.h>
#include <libpq-fe.h>
#include <poll.h>

#include "spile/core/certificates.h"
#include "spile/core/error.h"

namespace spile::postgres {
namespace {

/// No file can have this path.
constexpr char kNoFile[] = "/dev/null/none";

bool IsThisMachine(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host.starts_with('/') || host == "::1" || EqualsIgnoringCase(host, "localhost");
}

/// libpq's connection string. It gives every option that libpq would otherwise take from a PG*
/// variable, a service file or the user's password file.
std::string ConnectionString(const Settings& settings) {
  std::string sslmode = settings.sslmode;
  if (sslmode.empty()) {
    sslmode = IsThisMachine(settings.host) && settings.ca_file.empty() ? "prefer" : "verify-full";
  }
  std::string certificates = settings.ca_file;
  if (certificates.empty() && sslmode.starts_with("verify"))
    certificates = SystemCertificatesFile();
  if (certificates.empty()) certificates = kNoFile;
  // Kerberos and OAuth would use credentials and hosts that the project does not name. A server
  // that ignores a password admits the machine's identity, which the console must not borrow.
  const std::string methods =
      Format("{}password,md5,scram-sha-256", settings.password.empty() ? "none," : "");
  std::map<std::string, std::string> options = {{"host", settings.host},
                                                {"port", std::to_string(settings.port)},
                                                {"dbname", settings.database},
                                                {"user", settings.user},
                                                {"password", settings.password.Reveal()},
                                                {"passfile", kNoFile},
                                                {"sslmode", sslmode},
                                                {"sslrootcert", certificates},
                                                {"sslcert", kNoFile},
                                                {"sslcrl", kNoFile},
                                                {"sslcertmode", "disable"},
                                                {"gssencmode", "disable"},
                                                {"require_auth", methods},
                                                {"min_protocol_version", "3.0"},
                                                {"max_protocol_version", "3.0"},
                                                {"client_encoding", "UTF8"},
                                                {"application_name", "spile"},
                                                {"keepalives_idle", "60"},
                                                {"keepalives_interval", "10"},
                                                {"keepalives_count", "6"}};
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> known(
      PQconninfoParse("", nullptr), PQconninfoFree);
  for (const auto* option = known.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    // libpq would look for a service with the empty name. A named one has nothing left to set.
    if (option->envvar == nullptr || option->keyword == std::string_view("service")) continue;
    options.emplace(option->keyword, option->compiled != nullptr ? option->compiled : "");
  }
  std::string text;
  for (const auto& [name, value] : options) {
    text += Format("{}='{}' ", name, ReplaceAll(ReplaceAll(value, "\\", "\\\\"), "'", "\\'"));
  }
  return text;
}

using Reply = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr int kOldestServer = 15;  // The first with MERGE.
constexpr int kPollMilliseconds = 50;
constexpr Micros kMaxConnect = 30 * kSecond;
constexpr Micros kMaxCancel = 2 * kSecond;

std::string OneLine(std::string_view message) {
  const auto trimmed = [](const std::string& line) { return std::string(Trim(line)); };
  return Abbreviate(Redact(JoinEach(Split(Trim(message), '\n'), " ", trimmed)), 600);
}

bool Ready(int socket, int events) {
  pollfd watched{socket, static_cast<short>(events)};
  return poll(&watched, 1, kPollMilliseconds) > 0;
}

/// Drives one of libpq's handshakes until it ends, is stopped or has taken `longest`.
template <typename Handle>
PostgresPollingStatusType Handshake(Handle* handle, PostgresPollingStatusType (*step)(Handle*),
                                    int (*socket)(const Handle*), Micros longest,
                                    const Context& context) {
  auto state = socket(handle) < 0 ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  for (const Micros end = Ticks() + longest; Ticks() < end && context.Check();) {
    if (state == PGRES_POLLING_OK || state == PGRES_POLLING_FAILED) break;
    if (Ready(socket(handle), state == PGRES_POLLING_READING ? POLLIN : POLLOUT))
      state = step(handle);
  }
  return state;
}

void Cancel(PGconn* connection) {
  const std::unique_ptr<PGcancelConn, decltype(&PQcancelFinish)> request(PQcancelCreate(connection),
                                                                         PQcancelFinish);
  if (PQcancelStart(request.get()) == 0) return;
  Handshake(request.get(), PQcancelPoll, PQcancelSocket, kMaxCancel, {});
}

std::unexpected<Error> NotConnected(PGconn* connection) {
  const std::string message = OneLine(PQerrorMessage(connection));
  // libpq gives no code for a failed logon.
  if (PQconnectionNeedsPassword(connection) != 0 || message.contains("authentication failed")) {
    return Fail(ErrorKind::kLogonRejected, "PostgreSQL: {}; check `user` and `password`", message);
  }
  return Fail(ErrorKind::kUnavailable, "PostgreSQL: {}{}", message,
              message.contains("SSL") || message.contains("certificate")
                  ? "; name the server's authority in `ca_file`, or choose another `sslmode`"
                  : "");
}

Error ErrorFromReply(const PGresult* reply) {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(reply, code);
    return OneLine(text != nullptr ? text : "");
  };
  const std::string state = field(PG_DIAG_SQLSTATE);
  std::string message = "PostgreSQL: " + field(PG_DIAG_MESSAGE_PRIMARY);
  for (const char code : {PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT}) {
    if (!field(code).empty()) message += " (" + field(code) + ")";
  }
  if (state == "42501") {
    return {ErrorKind::kRefused,
            message +
                "; spile's user needs CREATE and TEMPORARY on the database, or TEMPORARY and "
                "a schema of its own for each job, and must own its tables"};
  }
  // Other limits share the code, and the message may be in any language.
  if (state == "54000" && field(PG_DIAG_SOURCE_FILE) == "hio.c") {
    return {ErrorKind::kTooLarge, "PostgreSQL: " + field(PG_DIAG_MESSAGE_PRIMARY)};
  }
  if (state == "54011") return {ErrorKind::kData, message + "; copy fewer `columns`"};
  if (state == "55P03" || state == "40P01") {
    return {ErrorKind::kTryLater,
            message + "; another session holds the table, so try again later"};
  }
  if (state == "0A000" || state == "2BP01") {
    return {
        ErrorKind::kRefused,
        message +
            "; nothing was changed. Drop what depends on the table, run again, and recreate it"};
  }
  const bool lost = state.starts_with("08") || state.starts_with("57P");
  return {lost ? ErrorKind::kUnavailable : ErrorKind::kStorage, message};
}

std::vector<sql::Row> RowsIn(const PGresult* reply) {
  std::vector<sql::Row> rows(PQntuples(reply), sql::Row(PQnfields(reply)));
  for (int row = 0; row < PQntuples(reply); ++row) {
    for (int column = 0; column < PQnfields(reply); ++column) {
      if (PQgetisnull(reply, row, column) == 0) rows[row][column] = PQgetvalue(reply, row, column);
    }
  }
  return rows;
}

}  // namespace

Result<Connection> Connection::Open(const Settings& settings, const Context& context) {
  Handle handle(PQconnectStart(ConnectionString(settings).c_str()), PQfinish);
  PGconn* connection = handle.get();
  PQsetNoticeProcessor(connection, [](void*, const char*) {}, nullptr);
  const auto state = Handshake(connection, PQconnectPoll, PQsocket, kMaxConnect, context);
  SPILE_TRY(context.Check());
  if (state == PGRES_POLLING_FAILED) return NotConnected(connection);
  if (state != PGRES_POLLING_OK) {
    return Fail(ErrorKind::kUnavailable,
                "PostgreSQL at {}, port {}, did not answer within {}; check `host`, `port` and the "
                "firewall",
                settings.host, settings.port, FormatDuration(kMaxConnect));
  }
  if (const int major = PQserverVersion(connection) / 10'000; major < kOldestServer) {
    return Fail(ErrorKind::kRefused, "spile needs PostgreSQL {} or later, not {}", kOldestServer,
                major);
  }
  const char* encoding = PQparameterStatus(connection, "server_encoding");
  if (encoding != nullptr && encoding != std::string_view("UTF8")) {
    return Fail(ErrorKind::kRefused,
                "the database {} holds {}, which lacks characters that SAP has; use one created "
                "with ENCODING 'UTF8'",
                settings.database, encoding);
  }
  PQsetnonblocking(connection, 1);
  return Connection(std::move(handle));
}

bool Connection::IsIdle() const { return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE; }

std::unexpected<Error> Connection::Lost() const {
  return Fail(ErrorKind::kUnavailable, "the connection to PostgreSQL was lost: {}",
              OneLine(PQerrorMessage(handle_.get())));
}

/// Waits until there is more input, which it takes, or until more can be written.
Status Connection::Wait(bool to_write, const Context& context) {
  const int socket = PQsocket(handle_.get());
  if (socket < 0) return Lost();
  while (context.Check() && !Ready(socket, POLLIN | (to_write ? POLLOUT : 0))) {
  }
  if (!context.Check()) Cancel(handle_.get());
  SPILE_TRY(context.Check());
  return PQconsumeInput(handle_.get()) != 0 ? Status() : Lost();
}

Status Connection::Flush(const Context& context) {
  for (int left = 0; (left = PQflush(handle_.get())) != 0;) {
    if (left < 0) return Lost();
    SPILE_TRY(Wait(/*to_write=*/true, context));
  }
  return {};
}

/// Takes replies until the statements have ended, or one of them begins to copy.
Result<std::vector<sql::Row>> Connection::Results(const Context& context) {
  SPILE_TRY(Flush(context));
  Result<std::vector<sql::Row>> outcome;
  for (;;) {
    while (PQisBusy(handle_.get()) != 0) {
      // A server that ends the session says why first.
      const Status waited = Wait(/*to_write=*/false, context);
      if (!waited) return std::unexpected(outcome ? waited.error() : outcome.error());
    }
    const Reply reply(PQgetResult(handle_.get()), PQclear);
    const ExecStatusType status = PQresultStatus(reply.get());
    if (!reply || status == PGRES_COPY_IN || status == PGRES_COPY_OUT) return outcome;
    if (!outcome) continue;
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
      outcome = RowsIn(reply.get());
    } else if (PQresultErrorField(reply.get(), PG_DIAG_SQLSTATE) != nullptr) {
      outcome = std::unexpected(ErrorFromReply(reply.get()));
    } else {
      outcome = Lost();
    }
  }
}

Result<std::vector<sql::Row>> Connection::Run(const std::string& statements,
                                              const Context& context) {
  SPILE_TRY(context.Check());
  if (statements.contains('\0')) return Fail(ErrorKind::kData, "a name holds a NUL character");
  if (PQsendQuery(handle_.get(), statements.c_str()) == 0) return Lost();
  return Results(context);
}

Status Connection::CopyIn(const std::string& statement,
                          const std::function<Status(const BytesSink&)>& produce,
                          const Context& context) {
  SPILE_TRY(Run(statement, context));
  SPILE_TRY(produce([&](std::string_view bytes) -> Status {
    const int taken = PQputCopyData(handle_.get(), bytes.data(), static_cast<int>(bytes.size()));
    return taken == 1 ? Flush(context) : Lost();
  }));
  if (PQputCopyEnd(handle_.get(), nullptr) != 1) return Lost();
  SPILE_TRY(Results(context));
  return {};
}

Status Connection::CopyOut(const std::string& statement, const BytesSink& sink,
                           const Context& context) {
  SPILE_TRY(Run(statement, context));
  for (;;) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(handle_.get(), &bytes, /*async=*/1);
    const std::unique_ptr<char, decltype(&PQfreemem)> owner(bytes, PQfreemem);
    if (size == -1) break;
    if (size < 0) return Lost();
    SPILE_TRY(size == 0 ? Wait(/*to_write=*/false, context)
                        : sink({bytes, static_cast<size_t>(size)}));
  }
  SPILE_TRY(Results(context));
  return {};
}

}  // namespace spile::postgres
