#pragma once

#include <string>

#include "spile/http/settings.h"
#include "spile/importer/draft.h"

namespace spile::importer {

/// What an activity asks of SAP. Its text may have unknowns.
struct SapRead {
  SourceDraft source;
  std::string object;
  bool abap = false;
  std::string filter;  ///< In ABAP's syntax, or else in OData's and still encoded.
  Names columns;       ///< Of an ABAP table.
  http::Fields parameters;
  http::Fields
      options;  ///< OData's, less `$filter`. A table's row limits go as `$top` and `$skip`.
  bool count = false;
};

/// Empty if `dataset` is one of the SAP connectors that spile replaces; otherwise why it is not.
std::string WhyNotSap(const Dataset& dataset);

SapRead ReadSapDataset(Dataset& dataset, ActivityContext& context);

}  // namespace spile::importer
