#pragma once

#include <cstdint>
#include <string>

#include "spile/core/secret.h"
#include "spile/settings/keys.h"

namespace spile {

/// How a bucket or container is reached. It holds one way to log on.
struct StoreAccess {
  enum class Service { kS3, kAzure };

  Service service = Service::kS3;
  std::string root;    ///< The start of `Store::path`, up to the bucket's first folder.
  std::string bucket;  ///< In Azure the container, in OneLake the workspace.

  std::string endpoint;     ///< A URL without a trailing slash.
  bool path_style = false;  ///< Whether S3's bucket goes into the path, not the host name.
  bool loopback = false;    ///< No proxy applies.
  std::string ca_file;
  bool insecure_http = false;
  int64_t cache_mb = 4096;
  int64_t cache_bytes = cache_mb << 20;

  bool platform = false;  ///< Asks the environment and the cloud's metadata service who we are.

  std::string region;
  std::string access_key_id;
  Secret secret_access_key;
  Secret session_token;

  std::string account;
  Secret account_key;
  Secret sas_token;  ///< Without `?`.
  std::string authority_url;
  std::string tenant_id;
  std::string client_id;
  Secret client_secret;

  settings::KeyList CommonKeys() {
    using enum settings::Access;
    settings::KeyList keys;
    keys.Text("endpoint", endpoint)
        .SecretWithin(settings::SecretsInPlace)
        .Console(kRoute, "Endpoint")
        .Folded()
        .Help(
            "The URL of another S3 store or of a private endpoint. For Azure, that of the Blob "
            "service.");
    keys.Boolean("insecure_http", insecure_http)
        .Console(kRoute, "Secrets over plain HTTP")
        .Folded()
        .Options({"Only to this machine", "Allow"})
        .Help("Allows an `http://` endpoint on another machine.");
    keys.Path("ca_file", ca_file)
        .Help("Certificates to trust besides the system's, in PEM or DER.");
    keys.Integer("cache_mb", cache_mb, 0, int64_t{1} << 30)
        .Console(kTuning, "Cache in MB")
        .Folded()
        .Help("The size of the local cache of the store's files.");
    keys.Choice("auth", platform, {"keys", "platform"})
        .Console(kRoute)
        .Options({"Keys"})
        .Help("`platform` uses the identity that the vendor's SDK finds on this machine.");
    return keys;
  }

  settings::KeyList S3Keys() {
    using enum settings::Access;
    settings::KeyList keys;
    keys.Text("region", region)
        .Default("us-east-1")
        .MadeOf("-_")
        .Console(kRoute, "Region")
        .Help("Of an S3 bucket.");
    keys.Text("access_key_id", access_key_id)
        .When("auth", {"keys"})
        .MadeOf("-_.@+:$")
        .Console(kRoute, "Access key ID")
        .Help("For S3.");
    Credential(keys, "secret_access_key", secret_access_key)
        .Console(kSecret, "Secret access key")
        .Help("For S3.");
    Credential(keys, "session_token", session_token).Help("For S3, if the keys are temporary.");
    return keys;
  }

  settings::KeyList AzureKeys() {
    using enum settings::Access;
    settings::KeyList keys;
    keys.Text("account", account)
        .MadeOf("")
        .SecretWithin(settings::SecretsInPlace)
        .Console(kRoute, "Account")
        .Help("The Azure storage account, unless `path` names it.");
    Credential(keys, "account_key", account_key).Console(kSecret, "Account key").Help("For Azure.");
    Credential(keys, "sas_token", sas_token)
        .Console(kSecret, "SAS token")
        .Help("For Azure, in place of a key.");
    keys.Text("tenant_id", tenant_id)
        .Required()
        .With("client_secret")
        .MadeOf(".-")
        .Console(kRoute, "Tenant ID")
        .Folded()
        .Help("Of an Azure service principal.");
    keys.Text("client_id", client_id)
        .Required()
        .With("client_secret")
        .MadeOf(".-")
        .Console(kRoute, "Client ID")
        .Folded()
        .Help("Of an Azure service principal.");
    Credential(keys, "client_secret", client_secret)
        .Console(kSecret, "Client secret")
        .Folded()
        .Help("Of an Azure service principal.");
    keys.Text("authority_url", authority_url)
        .With("client_secret")
        .Console(kRoute)
        .Help("Where the service principal logs on, if not in the public cloud.");
    return keys;
  }

  /// Adds a secret that goes into a header, and that `auth: platform` replaces.
  static settings::Key& Credential(settings::KeyList& keys, std::string_view name, Secret& target);
};

}  // namespace spile
