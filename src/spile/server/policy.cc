#include "spile/server/policy.h"

#include <algorithm>

#include <sys/stat.h>

#include "spile/project/secret_parts.h"
#include "spile/worker/body.h"

namespace spile::server {
namespace {

const Names kSecretKeys = {"password",          "client_secret", "api_key",     "proxy",
                           "secret_access_key", "session_token", "account_key", "sas_token"};

/// These tune a connection, and have no say in where it leads.
const Names kTuningKeys = {"timezone", "timeout",     "retries",    "page_size",
                           "format",   "limits",      "language",   "window",
                           "reader",   "compression", "delimiter",  "quote",
                           "escape",   "header",      "null_value", "line_end"};

const Names kRouteKeys = {
    "type",      "url",           "client",      "params",        "auth",          "user",
    "token_url", "client_id",     "scope",       "insecure_http", "via",           "function",
    "ashost",    "sysnr",         "mshost",      "msserv",        "sysid",         "group",
    "saprouter", "realm",         "environment", "api",           "path",          "endpoint",
    "region",    "access_key_id", "account",     "tenant_id",     "authority_url", "host",
    "port",      "database",      "sslmode",     "warehouse",     "role"};

const Names kKnownKeys = [] {
  Names all = kSecretKeys;
  all.append_range(kTuningKeys);
  all.append_range(kRouteKeys);
  return all;
}();

std::unexpected<Error> OnlyInFiles(std::string_view what) {
  return Fail(ErrorKind::kRefused, "the console does not accept {}; write that in a project file",
              what);
}

std::string ValueOf(const Node& map, std::string_view key) {
  const Node* node = map.Find(key);
  return node != nullptr ? node->text : "";
}

Status RefuseReferences(const Node& node) {
  if (node.text.contains("${")) return OnlyInFiles("a ${...} reference");
  if (node.key == "<<") return OnlyInFiles("the key <<");
  for (const Node& child : node.children) SPILE_TRY(RefuseReferences(child));
  return {};
}

bool IsWord(std::string_view text, std::string_view signs) {
  return std::ranges::all_of(Lower(text), [&](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || signs.contains(c);
  });
}

/// It would lie in a file that is meant for git, and be sent back.
Status RefuseWrittenSecrets(const Node& entry) {
  Node holder{.kind = Node::Kind::kMap, .children = {entry}};
  if (!project::BlankWrittenSecrets(holder, "", &project::SecretPart::certain)) return {};
  return OnlyInFiles(Format("a password within '{}'", entry.key));
}

Status CheckLocalPath(const std::string& path, bool database, const std::string& folder) {
  const std::string lower = Lower(path);
  std::string place = folder;
  bool inside = !path.starts_with('/') && !lower.starts_with("spile.") && IsWord(path, "/_-. ");
  for (const std::string& part : Split(path, '/')) {
    struct stat file{};
    place += "/" + part;
    const bool link = lstat(place.c_str(), &file) == 0 && S_ISLNK(file.st_mode);
    inside = inside && !link && !part.starts_with('.') && Trim(part) == part;
  }
  if (!inside) return OnlyInFiles("a local path other than a plain one within the project");
  // DuckDB opens a CSV, JSON or Parquet file as if it were a database.
  if (database && !lower.ends_with(".duckdb")) {
    return OnlyInFiles("a DuckDB file whose name does not end in .duckdb");
  }
  return {};
}

/// Without a password or over a socket file, PostgreSQL would admit the machine's own account.
Status CheckDatabase(const Node& definition) {
  const std::string host = ValueOf(definition, "host");
  if (definition.Find("password") == nullptr) return OnlyInFiles("a database without a password");
  if (!IsWord(host, ".-_:") || (host.empty() && definition.Find("account") == nullptr)) {
    return OnlyInFiles("a 'host' other than one name or address");
  }
  return {};
}

Status CheckConnection(const Node& definition, const std::string& folder) {
  for (const Node& entry : definition.children) {
    if (IsPlainKey(entry.key)) {
      SPILE_TRY(RefuseReferences(entry));
      SPILE_TRY(RefuseWrittenSecrets(entry));
    } else if (!IsSecretKey(entry.key)) {
      const std::string advice = DidYouMean(entry.key, kKnownKeys);
      if (!advice.empty())
        return Fail(ErrorKind::kRefused, "the console does not accept '{}'{}",
                    Abbreviate(entry.key), advice);
      return OnlyInFiles(Format("'{}'", Abbreviate(entry.key)));
    } else if (entry.text.contains("${env:") || entry.text.contains("${file:")) {
      // It would be taken as the password itself, and a wrong one can lock the user.
      return OnlyInFiles("a ${...} reference");
    } else if (!entry.children.empty() || entry.text.find_first_of("\r\n") != std::string::npos) {
      return Fail(ErrorKind::kUsage, "'{}' must be one line of text", entry.key);
    } else if (entry.text.starts_with("\xEF\xBB\xBF")) {
      // Its file would be read without the mark, and so perhaps as no password at all.
      return Fail(ErrorKind::kUsage, "'{}' begins with a byte order mark; type it again",
                  entry.key);
    }
  }
  const std::string auth = Lower(Trim(ValueOf(definition, "auth")));
  if (!Contains(Names{"", "basic", "oauth", "keys"}, auth)) {
    return OnlyInFiles(Format("`auth: {}`", Abbreviate(auth)));
  }
  const std::string type = Lower(Trim(ValueOf(definition, "type")));
  if (type == "postgres" || type == "snowflake") return CheckDatabase(definition);
  const std::string path = ValueOf(definition, "path");
  if (path.contains("://") && type != "duckdb") return {};
  return CheckLocalPath(path, type == "duckdb", folder);
}

}  // namespace

bool IsConnection(std::string_view kind) { return kind == "sources" || kind == "destinations"; }

bool IsSecretKey(std::string_view key) { return Contains(kSecretKeys, key); }

bool IsPlainKey(std::string_view key) {
  return Contains(kTuningKeys, key) || Contains(kRouteKeys, key);
}

Status CheckAllowed(std::string_view kind, const Node& definition, const std::string& folder) {
  if (definition.kind != Node::Kind::kMap) {
    return Fail(ErrorKind::kUsage, "'definition' must be an object");
  }
  if (IsConnection(kind)) return CheckConnection(definition, folder);
  if (definition.Child("inputs") != nullptr) return OnlyInFiles("a model's 'inputs'");
  if (kind == "jobs") {
    for (const Node& entry : definition.children) SPILE_TRY(RefuseWrittenSecrets(entry));
  }
  return RefuseReferences(definition);
}

std::optional<std::string> ChangeOfRoute(const Node& before, const Node& after) {
  // A proxy is itself a secret, so it is only ever given anew.
  if (after.Find("proxy") != nullptr) return "proxy";
  const auto text = [](const Node* node) {
    return node != nullptr ? app::Dump(worker::ToJson(*node)) : "";
  };
  for (const std::string& key : kRouteKeys) {
    if (text(before.Find(key)) != text(after.Find(key))) return key;
  }
  return std::nullopt;
}

}  // namespace spile::server
