#include "spile/core/certificates.h"

#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/store.h>
#include <unistd.h>

namespace spile {
namespace {

/// The certificates of a PEM or DER file, as PEM.
std::string ReadCertificates(const std::string& path) {
  const std::unique_ptr<OSSL_STORE_CTX, decltype(&OSSL_STORE_close)> store(
      OSSL_STORE_open(path.c_str(), nullptr, nullptr, nullptr, nullptr), OSSL_STORE_close);
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
  if (store) OSSL_STORE_expect(store.get(), OSSL_STORE_INFO_CERT);
  while (OSSL_STORE_INFO* item = store ? OSSL_STORE_load(store.get()) : nullptr) {
    if (X509* certificate = OSSL_STORE_INFO_get0_CERT(item)) {
      PEM_write_bio_X509(pem.get(), certificate);
    }
    OSSL_STORE_INFO_free(item);
  }
  ERR_clear_error();
  char* bytes = nullptr;
  const auto size = BIO_get_mem_data(pem.get(), &bytes);
  return size > 0 ? std::string(bytes, size) : "";
}

}  // namespace

std::string SystemCertificatesFile() {
  const char* chosen = std::getenv("SSL_CERT_FILE");
  for (const char* path :
       {chosen, "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (path != nullptr && access(path, R_OK) == 0) return path;
  }
  return "";
}

Result<std::string> TrustedCertificates(const std::string& ca_file) {
  const std::string own = ca_file.empty() ? "" : ReadCertificates(ca_file);
  if (!ca_file.empty() && own.empty()) {
    return Fail(ErrorKind::kUsage, "ca_file {} holds no certificate in PEM or DER form", ca_file);
  }
  return own + (std::ostringstream() << std::ifstream(SystemCertificatesFile()).rdbuf()).str();
}

}  // namespace spile
