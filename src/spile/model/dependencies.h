#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "spile/core/error.h"
#include "spile/model/definition.h"

// What a model's tables read. `known` names all that the model could read, its own tables included.
namespace spile::model {

/// `MODEL.TABLE`.
std::string FullName(const Definition& model, const TableSpec& table);

/// `name` as `known` spells it. The error suggests what may have been meant.
Result<std::string> ResolveSource(std::string_view name, const Names& known);

struct NamedSource {
  std::string alias;
  std::string name;  ///< As `known` spells it, if it does.
};

/// The table's `from`, and then its joins.
std::vector<NamedSource> NamedSources(const TableSpec& table, const Names& known);

bool UsesTrueAmount(std::string_view sql);

/// The copy of TCURX that `true_amount` reads.
Result<std::string> CurrenciesOf(const Definition& model, const Names& known);

/// What building `table` reads: its sources, any TCURX, and the other tables of its enforced
/// relationships. Names that are not known are left out.
Names NeedsOf(const Definition& model, const TableSpec& table, const Names& known);

/// `wanted` and their dependencies, dependencies first. A cycle is cut where it closes.
Names InOrderOfNeed(const Names& wanted, const std::function<Names(const std::string&)>& needs);

}  // namespace spile::model
