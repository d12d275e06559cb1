#include <algorithm>
#include <map>

#include "spile/importer/datasets.h"

namespace spile::importer {
namespace {

/// A service's settings, from its own keys or its connection string. Callers ask for settings by
/// name, so they never see the secrets in that string.
class Connection {
 public:
  explicit Connection(Service& service) : options_(service.options) {
    options_.Take("encryptedCredential");
    const Value& given = options_.Take("connectionString");
    std::string text = given.children ? given["value"].text : given.text;
    const bool jdbc = text.starts_with("jdbc:");
    if (jdbc) {
      fields_["host"] = HostOf(text);
      text.erase(0, std::min(text.find('?'), text.size() - 1) + 1);
    }
    bool quoted = false;
    for (const std::string& field : Split(text, jdbc ? '&' : ';')) {
      const size_t equals = field.find('=');
      if (!quoted && equals != std::string::npos) {
        fields_.emplace(Lower(Trim(field.substr(0, equals))), Trim(field.substr(equals + 1)));
      }
      // A password in quotes may hold what looks like further settings.
      quoted = quoted != (std::ranges::count_if(field, IsQuote) % 2 == 1);
    }
  }

  /// The first of `names` that is set.
  std::string Get(const Names& names) {
    std::string found;
    for (const std::string& name : names) {
      const std::string own = options_.Text(name);
      if (found.empty()) found = own.empty() ? fields_[Lower(name)] : own;
    }
    return found;
  }

  /// Whether any of `names` is set, as text or as a secret.
  bool Has(const Names& names) {
    return std::ranges::count_if(names, [&](const std::string& name) {
             return !options_.Take(name).IsBlank() || !fields_[Lower(name)].empty();
           }) > 0;
  }

  static std::string HostOf(std::string_view url) {
    if (!url.contains("://")) return "";
    url.remove_prefix(url.find("://") + 3);
    url = url.substr(0, url.find_first_of("/?"));
    return std::string(url.substr(url.rfind('@') + 1));
  }

 private:
  static bool IsQuote(char c) { return c == '"' || c == '\''; }

  Options& options_;
  std::map<std::string, std::string> fields_;
};

void ReadServicePrincipal(Service& service, Connection& connection, Yaml& settings,
                          ActivityContext& context) {
  const std::string client = connection.Get({"servicePrincipalId"});
  context.SetNeeded(settings, "tenant_id", connection.Get({"tenant"}), service);
  context.SetNeeded(settings, "client_id", client, service);
  if (Lower(connection.Get({"servicePrincipalCredentialType"})).contains("cert")) {
    context.Note("spile logs on to Azure by a client secret, not by a certificate.");
  }
  service.options.Take("servicePrincipalKey");
  const bool old_style = service.options.Take("servicePrincipalCredential").IsBlank();
  context.SetSecret(settings, "client_secret",
                    old_style ? "servicePrincipalKey" : "servicePrincipalCredential", service,
                    client);
}

void UsePlatformIdentity(Yaml& settings, ActivityContext& context) {
  settings.Set("auth", "platform").Remark("the managed identity of the machine that runs spile");
  context.Note(
      "The factory's own identity wrote here. Grant that of spile's machine the same access.");
}

StoreRoot ReadAzureStore(Service& service, const std::string& container, Yaml& settings,
                         ActivityContext& context) {
  Connection connection(service);
  std::string url =
      connection.Get({"url", "serviceEndpoint", "BlobEndpoint", "containerUri", "sasUri"});
  url = url.substr(0, url.find('?'));
  std::string host = Connection::HostOf(url);
  std::string account = connection.Get({"AccountName"});
  const std::string suffix = connection.Get({"EndpointSuffix"});
  if (url.empty() && !account.empty() && !suffix.empty()) host = account + ".blob." + suffix;
  const bool hosted = host.contains(".dfs.") || host.contains(".blob.");
  const std::string root = hosted ? Format("abfss://{}@{}", container, host) : "az://" + container;
  if (!hosted) context.SetNeeded(settings, "account", account, service);
  if (!hosted && !host.empty()) context.SetNeeded(settings, "endpoint", url, service);

  service.options.Ignore({"authenticationType", "accountKind"});
  const Value& all = service.options.all();
  if (connection.Has({"servicePrincipalId"})) {
    ReadServicePrincipal(service, connection, settings, context);
  } else if (connection.Has({"sasUri", "sasToken", "SharedAccessSignature"})) {
    context.SetSecret(settings, "sas_token", "sasToken", service, host);
  } else if (connection.Has({"accountKey"}) || all.Has("connectionString") ||
             all.Has("encryptedCredential") || url.empty()) {
    context.SetSecret(settings, "account_key", "accountKey", service, host + account);
  } else {
    UsePlatformIdentity(settings, context);
  }
  return {root, root};
}

StoreRoot ReadS3Store(Service& service, const std::string& bucket, Yaml& settings,
                      ActivityContext& context) {
  Connection connection(service);
  const std::string url = connection.Get({"serviceUrl"});
  service.options.Ignore({"authenticationType", "forcePathStyle"});
  context.SetNeeded(settings, url.empty() ? "region" : "endpoint", url, service);
  context.SetSecret(settings, "access_key_id", "accessKeyId", service, url);
  context.SetSecret(settings, "secret_access_key", "secretAccessKey", service, url);
  if (connection.Has({"sessionToken"})) {
    context.SetSecret(settings, "session_token", "sessionToken", service, url);
  }
  return {"s3://" + bucket, "s3://" + bucket};
}

/// The lakehouse's root in OneLake.
std::string ReadLakehouse(Service& service, Yaml& settings, ActivityContext& context) {
  Connection connection(service);
  const auto id = [&](const std::string& key) {
    const std::string given = connection.Get({key});
    // Fabric's git export writes zeros for the item's own workspace, and an ID of its own making.
    const bool real = connection.Get({"workspaceId"}).find_first_not_of("0-") != std::string::npos;
    return real && !given.empty()
               ? given
               : context.VariableFor(service, key, ", as its URL in Fabric shows it");
  };
  const std::string workspace = id("workspaceId");
  const std::string root =
      Format("abfss://{}@onelake.dfs.fabric.microsoft.com/{}", workspace, id("artifactId"));
  service.options.Ignore({"rootFolder"});
  if (Lower(connection.Get({"authenticationType"})).contains("managedidentity")) {
    UsePlatformIdentity(settings, context);
  } else {
    ReadServicePrincipal(service, connection, settings, context);
  }
  return root;
}

void ReadPostgres(Service& service, Yaml& settings, ActivityContext& context) {
  Connection connection(service);
  const std::string host = connection.Get({"server", "host"});
  const std::string user = connection.Get({"username", "uid", "user id"});
  context.SetNeeded(settings, "host", host, service);
  context.SetIfGiven(settings, "port", connection.Get({"port"}));
  context.SetNeeded(settings, "database", connection.Get({"database"}), service);
  context.SetNeeded(settings, "user", user, service);
  context.SetSecret(settings, "password", "password", service, user + "@" + host);
  service.options.Ignore({"authenticationType"});
  static const Names kModes = {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"};
  const std::string given = ReplaceAll(Lower(connection.Get({"sslMode"})), "-", "");
  for (size_t i = 0; i + 1 < kModes.size(); ++i) {
    if (given != std::to_string(i) && given != ReplaceAll(kModes[i], "-", "")) continue;
    settings.Set("sslmode", kModes[i] == "allow" ? "prefer" : kModes[i])
        .Disable()
        .Remark("as before; less safe than the default");
    context.Note(
        "spile verifies PostgreSQL's certificate. Uncomment `sslmode` to connect as before.");
  }
}

void ReadSnowflake(Service& service, Yaml& settings, ActivityContext& context) {
  Connection connection(service);
  std::string account = connection.Get({"accountIdentifier", "host"});
  account = account.substr(0, Lower(account).find(".snowflakecomputing."));
  const std::string user = connection.Get({"user"});
  context.SetNeeded(settings, "account", account, service);
  context.SetNeeded(settings, "user", user, service);
  const std::string method = Lower(connection.Get({"authenticationType"}));
  if (method.empty() || method == "basic") {
    context.SetSecret(settings, "password", "password", service, user + account);
  } else {
    if (method != "keypair")
      context.Note("spile logs on to Snowflake by a key pair, not by Entra ID.");
    context.SetSecret(settings, "private_key_file", "privateKey", service, user);
    if (connection.Has({"privateKeyPassphrase"})) {
      context.SetSecret(settings, "private_key_password", "privateKeyPassphrase", service, user);
    }
  }
  context.SetNeeded(settings, "database", connection.Get({"database", "db"}), service);
  context.SetNeeded(settings, "warehouse", connection.Get({"warehouse"}), service);
  context.SetIfGiven(settings, "role", connection.Get({"role"}));
}

}  // namespace

std::optional<StoreRoot> ReadStoreService(Service& service, const Value& location, Yaml& settings,
                                          ActivityContext& context) {
  const std::string kind =
      Lower(location["type"].text.empty() ? service.type : location["type"].text);
  std::string container(
      Trim(location["fileSystem"].text + location["container"].text + location["bucketName"].text));
  const bool azure = kind.starts_with("azureblob");
  const bool local = kind.starts_with("fileserver");
  if (kind.starts_with("lakehouse")) {
    const std::string root = ReadLakehouse(service, settings, context) + "/Files";
    return StoreRoot{root, root};
  }
  if (!azure && !local && !kind.starts_with("amazons3") && !HasUnknowns(location.text)) {
    return std::nullopt;
  }
  std::string host = service.options.Text("host");
  if (local && host.starts_with('/')) {
    while (host.ends_with('/')) host.pop_back();
    return StoreRoot{host, host};
  }
  const bool nothing_known = service.type.empty() && (container.empty() || IsUnknown(container));
  if (local || nothing_known || HasUnknowns(location.text)) {
    if (!local) {
      settings.Set("account_key", Yaml::Env("AZURE_STORAGE_KEY"))
          .Disable()
          .Remark("a path in the cloud needs a logon");
    }
    return StoreRoot{context.VariableFor(service, "path", ": a local folder, or a store's URL"),
                     service.name + (container.empty() ? "" : "/" + container),
                     /*takes_folders=*/false};
  }
  if (container.empty()) container = context.VariableFor(service, azure ? "container" : "bucket");
  return azure ? ReadAzureStore(service, container, settings, context)
               : ReadS3Store(service, container, settings, context);
}

std::optional<DestinationDraft> ReadTableService(Service& service, std::string_view dataset_type,
                                                 ActivityContext& context) {
  DestinationDraft destination{.name = service.name};
  Yaml& settings = destination.settings;
  if (dataset_type == "lakehousetable") {
    settings.Set("type", "delta");
    settings.Set("path", "");
    destination.root =
        context.ProjectText("lakehouse", ReadLakehouse(service, settings, context) + "/Tables");
    context.Note("The job's name is the table's schema, so the lakehouse needs schemas enabled.");
  } else if (dataset_type.contains("postgresql")) {
    settings.Set("type", "postgres");
    ReadPostgres(service, settings, context);
  } else if (dataset_type.starts_with("snowflake")) {
    settings.Set("type", "snowflake");
    ReadSnowflake(service, settings, context);
  } else {
    return std::nullopt;
  }
  return destination;
}

}  // namespace spile::importer
