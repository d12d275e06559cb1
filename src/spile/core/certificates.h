#pragma once

#include <string>

#include "spile/core/error.h"

// Whom TLS trusts. The libraries' own defaults lie where they were built, not where they run.
namespace spile {

/// `SSL_CERT_FILE`, or else the distribution's bundle. Empty if there is neither.
std::string SystemCertificatesFile();

/// The certificates of `ca_file`, which may be empty, and those of the system, as PEM.
Result<std::string> TrustedCertificates(const std::string& ca_file);

}  // namespace spile
