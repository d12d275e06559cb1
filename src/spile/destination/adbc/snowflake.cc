#include <cerrno>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <openssl/decoder.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "spile/core/error.h"
#include "spile/core/secret.h"
#include "spile/destination/adbc/adbc_destination.h"
#include "spile/destination/adbc/session.h"
#include "spile/destination/database/database_destination.h"

namespace spile::adbc {
namespace {

/// The RSA key of a PEM or DER file, in PKCS#1 or PKCS#8 and perhaps encrypted, as plain PKCS#8
/// PEM. Fails with `kUsage`.
Result<Secret> ReadPrivateKey(const std::string& path, const Secret& password) {
  using Stream = std::unique_ptr<BIO, decltype(&BIO_free)>;
  const Stream file(BIO_new_file(path.c_str(), "rb"), BIO_free);
  if (!file) {
    const std::string reason = std::generic_category().message(errno);
    ERR_clear_error();
    return Fail(ErrorKind::kUsage, "cannot read the private_key_file {}: {}", path, reason);
  }
  EVP_PKEY* decoded = nullptr;
  const std::unique_ptr<OSSL_DECODER_CTX, decltype(&OSSL_DECODER_CTX_free)> decoder(
      OSSL_DECODER_CTX_new_for_pkey(&decoded, nullptr, nullptr, "RSA", EVP_PKEY_KEYPAIR, nullptr,
                                    nullptr),
      OSSL_DECODER_CTX_free);
  const std::string& phrase = password.Reveal();
  OSSL_DECODER_CTX_set_passphrase(
      decoder.get(), reinterpret_cast<const unsigned char*>(phrase.data()), phrase.size());
  OSSL_DECODER_from_bio(decoder.get(), file.get());
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(decoded, EVP_PKEY_free);
  const Stream pem(BIO_new(BIO_s_mem()), BIO_free);
  const bool written = key && PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0,
                                                       nullptr, nullptr) == 1;
  ERR_clear_error();
  if (!written) {
    return Fail(ErrorKind::kUsage, "{} holds no RSA private key, or `private_key_password` is {}",
                path, password.empty() ? "missing" : "wrong");
  }
  char* text = nullptr;
  const auto size = BIO_get_mem_data(pem.get(), &text);
  return Secret(std::string(text, size));
}

/// Undoes the defaults of an account or user that would change what statements mean.
constexpr char kAlterSession[] =
    "ALTER SESSION SET AUTOCOMMIT = TRUE, TIMEZONE = 'UTC', DATE_INPUT_FORMAT = 'AUTO', "
    "TIMESTAMP_INPUT_FORMAT = 'AUTO', QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE, "
    "ROWS_PER_RESULTSET = 0, LOCK_TIMEOUT = 1800";

/// No logon is tried for this long after a rejection, since a few rejections lock the user.
constexpr Micros kRejectionLasts = 5 * kMinute;

class SnowflakeDialect final : public database::Dialect {
 public:
  SnowflakeDialect()
      : Dialect({.product = "Snowflake",
                 .names = Case::kUpper,
                 .longest_name = 255,
                 .backslash_escapes = true,
                 .ddl_commits = true,
                 .skips_equal_updates = true,
                 .locks_tables = true,
                 .cuts_results = true}) {}

  /// Types are as wide as they can be, which costs no space and spares most later changes.
  std::string TypeOf(const arrow::DataType& type) const override {
    if (IsExactNumber(type)) return Format("NUMBER(38,{})", ScaleOf(type));
    if (arrow::is_floating(type.id())) return "FLOAT";
    if (type.num_fields() > 0) return "VARIANT";
    if (type.id() == arrow::Type::TIMESTAMP) return "TIMESTAMP_LTZ";
    return type.id() == arrow::Type::STRING ? "TEXT" : TypeName(type);
  }

  std::string Describe(const database::Address& address) const override {
    return Format(
        "SELECT t.comment, c.column_name, CASE WHEN c.data_type = 'NUMBER' THEN 'NUMBER(' || "
        "c.numeric_precision || ',' || c.numeric_scale || ')' ELSE c.data_type END, c.comment FROM "
        "information_schema.columns AS c JOIN information_schema.tables AS t ON t.table_schema = "
        "c.table_schema AND t.table_name = c.table_name WHERE c.table_schema = {0} AND "
        "t.table_schema = {0} AND c.table_name = {1} ORDER BY c.ordinal_position",
        Literal(address.schema), Literal(address.table));
  }

  std::string StagedTypeOf(const arrow::DataType& type) const override {
    return type.num_fields() > 0 || type.id() == arrow::Type::STRING ? "TEXT COLLATE ''"
                                                                     : TypeOf(type);
  }

  std::string Stored(const std::string& value, const arrow::DataType& type) const override {
    return type.num_fields() > 0 ? Format("PARSE_JSON({})", value) : value;
  }

  std::string Fetched(const std::string& value, const arrow::DataType& type) const override {
    return type.num_fields() > 0 ? Format("TO_JSON({})", value) : value;
  }

  /// An account's default collation could make two keys one.
  Names Create(const std::string& table, const std::string& columns,
               std::string_view comment) const override {
    return {Format("CREATE TABLE {} ({}) DEFAULT_DDL_COLLATION = '' COMMENT = {}", table, columns,
                   Literal(comment))};
  }

  /// The driver ingests through a temporary stage in the current schema.
  Names Enter(const std::string& schema) const override {
    return {"USE SCHEMA " + SchemaSql(schema)};
  }
};

Error ExplainSnowflake(std::string_view said) {
  const std::string message = Abbreviate(Redact(Trim(said)), 600);
  if (message.contains("dlopen") || message.contains("dlsym")) {
    return {
        ErrorKind::kUsage,
        Format(
            "cannot load Snowflake's ADBC driver; run `dbc install snowflake`, or give its path as "
            "`driver`. {}",
            message)};
  }
  // Wrong password, user disabled, user locked, wrong key, wrong or expired token.
  for (const char* code : {"390100", "390101", "390102", "390144", "394400"}) {
    if (!message.contains(code)) continue;
    return {ErrorKind::kLogonRejected,
            Format("Snowflake: {}; check `user`, and its key, token or password", message)};
  }
  if (message.contains("Insufficient privileges")) {
    return {ErrorKind::kRefused,
            Format("Snowflake: {}; spile's role needs USAGE on the warehouse and the database, and "
                   "CREATE SCHEMA or a schema of its own for each job",
                   message)};
  }
  return {ErrorKind::kStorage, "Snowflake: " + message};
}

Result<sql::DriverOptions> LogonOptions(const SnowflakeSettings& settings) {
  const std::string prefix = "adbc.snowflake.sql.";
  const std::string client = prefix + "client_option.";
  sql::DriverOptions options = {{"username", settings.user},
                                {prefix + "account", settings.account},
                                {prefix + "db", settings.database},
                                {prefix + "warehouse", settings.warehouse},
                                {prefix + "role", settings.role},
                                {client + "disable_telemetry", "true"},
                                {client + "login_timeout", "30s"},
                                // Otherwise numbers come as doubles, and the year 9999 overflows.
                                {client + "use_high_precision", "true"},
                                {client + "max_timestamp_precision", "microseconds"}};
  std::erase_if(options, [](const auto& option) { return option.second.empty(); });
  if (!settings.token.empty()) options.emplace_back(client + "auth_token", settings.token.Reveal());
  if (!settings.workload_identity.empty()) {
    options.emplace_back(prefix + "auth_type", "auth_wif");
    options.emplace_back(client + "identity_provider", Upper(settings.workload_identity));
    return options;
  }
  if (!settings.token.empty()) {
    options.emplace_back(prefix + "auth_type", "auth_pat");
    return options;
  }
  if (settings.private_key_file.empty()) {
    options.emplace_back(prefix + "auth_type", "auth_snowflake");
    options.emplace_back("password", settings.password.Reveal());
    return options;
  }
  SPILE_ASSIGN(const Secret key,
               ReadPrivateKey(settings.private_key_file, settings.private_key_password));
  options.emplace_back(prefix + "auth_type", "auth_jwt");
  options.emplace_back(client + "jwt_private_key_pkcs8_value", key.Reveal());
  return options;
}

class SnowflakeEngine final : public database::Engine {
 public:
  SnowflakeEngine(std::string account, std::string database, sql::Driver driver)
      : account_(std::move(account)), database_(std::move(database)), driver_(std::move(driver)) {}

  std::string Identity() const override { return Format("snowflake://{}/{}", account_, database_); }
  std::string DatabaseName() const override { return database_; }
  const database::Dialect& dialect() const override { return dialect_; }

  Result<std::unique_ptr<database::Session>> Connect(database::Access /*access*/,
                                                     const Context& context) override {
    const std::scoped_lock one_logon_at_a_time(mutex_);
    if (rejection_ && Ticks() - rejected_at_ < kRejectionLasts) return std::unexpected(*rejection_);
    SPILE_TRY(context.Check());
    auto session = Open().and_then([&](auto connection) {
      return OpenSession(std::move(connection), {{kAlterSession}}, context);
    });
    if (!session && session.error().kind == ErrorKind::kLogonRejected) {
      rejection_ = session.error();
      rejected_at_ = Ticks();
    }
    return session;
  }

  Result<Names> Purge(const database::Address& /*table*/, const Context& /*context*/) override {
    return Names{"Snowflake's Time Travel, Fail-safe and clones"};
  }

 private:
  /// Without a path, tries the manifest that `dbc` writes, and then the library's own name.
  Result<std::unique_ptr<sql::DriverConnection>> Open() const {
    if (!driver_.library.empty()) return sql::DriverConnection::Open(driver_);
    auto opened = sql::DriverConnection::Open({"snowflake", driver_.options, driver_.explain});
    if (opened || opened.error().kind != ErrorKind::kUsage) return opened;
    return sql::DriverConnection::Open({"adbc_driver_snowflake", driver_.options, driver_.explain});
  }

  std::string account_;
  std::string database_;
  sql::Driver driver_;
  SnowflakeDialect dialect_;
  std::mutex mutex_;
  std::optional<Error> rejection_;
  Micros rejected_at_ = 0;
};

}  // namespace

void StopSnowflakeProbes() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true", /*overwrite=*/0);
}

Result<std::shared_ptr<Destination>> MakeDestination(const SnowflakeSettings& settings) {
  SPILE_ASSIGN(sql::DriverOptions options, LogonOptions(settings));
  auto engine = std::make_shared<SnowflakeEngine>(
      settings.account, settings.database,
      sql::Driver{settings.driver, std::move(options), ExplainSnowflake});
  return database::MakeDestination(std::move(engine), settings.placement);
}

}  // namespace spile::adbc
