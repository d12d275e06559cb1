#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/data/condition.h"
#include "sandbox/data/table.h"
#include "sandbox/odata/prerendered.h"

namespace sandbox::odata {

/// The back end's own address, which leaks into links as it does behind a proxy.
constexpr std::string_view kInternalOrigin = "http://sbxapp01.corp.invalid:8000";

enum class Dialect { kV2, kV4, kC4c };

enum class SetKind {
  kPlain,
  kView,      ///< A parameterised CDS view, read as `Name(P=...)/Set`.
  kFunction,  ///< A GET function import, which returns all of its rows at once.
};

/// A parameter of a view or function, which keeps the rows where `column op value`.
struct Argument {
  std::string name;
  std::string column;
  Operator op = Operator::kEq;
};

struct EntitySet {
  std::string name;
  Table table;
  std::string type = name + "Type";
  SetKind kind = SetKind::kPlain;
  std::vector<Argument> arguments;
  std::string items;              ///< The set behind `to_Item`, whose rows hold this one's key.
  std::optional<Entity> tracked;  ///< Whose changes it can report.
  const Prerendered* prerendered = nullptr;
};

/// A function of every ODP service, named after its data set. It returns one flag in a structure.
struct OdpFunction {
  const char *prefix, *type, *flag;
};

constexpr OdpFunction kSubscribedTo{"SubscribedTo", "SubscriptionExistsResult", "SubscribedFlag"};
constexpr OdpFunction kTerminateDeltas{"TerminateDeltasFor", "TerminateDeltasResult", "ResultFlag"};

struct Service {
  std::string name;
  std::string path;
  std::string description;
  Dialect dialect = Dialect::kV2;
  std::vector<EntitySet> sets;
  size_t default_page = 5000;  ///< Without $top.
  size_t max_page = 5000;
  bool has_clients = true;
  bool is_odp = false;  ///< Its first set is the data, and its second the delta tokens.
  std::string_view link_origin = kInternalOrigin;  ///< Empty for the one that the client used.

  bool IsV4() const { return dialect == Dialect::kV4; }

  /// Null if there is no such set.
  const EntitySet* Find(std::string_view set) const {
    const auto found = std::ranges::find(sets, set, &EntitySet::name);
    return found == sets.end() ? nullptr : &*found;
  }
};

}  // namespace sandbox::odata
