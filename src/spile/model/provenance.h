#pragma once

#include <map>
#include <optional>
#include <string>

#include "spile/core/stored_amount.h"
#include "spile/model/definition.h"

namespace spile::model {

/// Where the columns of one of a model's sources come from.
struct Provenance {
  std::optional<Definition> model;             ///< Of a model's table, for which the rest is empty.
  std::string object;                          ///< The SAP table that it is a copy of, if any.
  std::map<std::string, std::string> renames;  ///< By SAP's name.
  StoredAmounts amounts;

  /// The source's name for one of SAP's fields.
  std::string NameOf(const std::string& field) const;

  /// Guesses the amounts from SAP's common field names, for a source without a dictionary.
  void AssumeCommonAmounts();
};

}  // namespace spile::model
