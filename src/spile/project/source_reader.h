#pragma once

#include <variant>

#include "spile/project/reader.h"
#include "spile/source/abap/abap_source.h"
#include "spile/source/ariba/ariba_source.h"
#include "spile/source/odata/odata_source.h"

namespace spile::project {

using SourceSettings = std::variant<odata::Settings, abap::Settings, ariba::Settings>;

http::Settings& ConnectionOf(SourceSettings& settings);

/// What tells a source's system from others: its host and port.
std::string SystemOf(const Node& source, Reader& reader);

/// Reads the entry `source` of the map `sources`. In use, its limit on connections is the smallest
/// among the sources on its host and port.
Result<SourceSettings> ReadSource(const Node& source, const Node& sources,
                                  const std::string& folder, Pass pass);

// What the types of source share.

const Names& SourceKeys();

/// An empty secret is refused here, because SAP would count it as a wrong one.
Secret ReadCredential(const Node& source, std::string_view key, Reader& reader);

/// Client, logon, timeout and limits.
http::Settings ReadConnection(const Node& source, Reader& reader, bool always_oauth = false);

/// The same, with the URL and the way there.
http::Settings ReadHttp(const Node& source, Reader& reader, bool always_oauth = false);

}  // namespace spile::project
