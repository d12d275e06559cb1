#include "spile/catalog/system_functions.h"

#include <algorithm>

namespace spile {
namespace {

using Entries = std::vector<Catalog::Entry>;

class Bodies {
 public:
  Bodies(const SqlFunction& function, const Catalog& catalog, const BodyMaker& make)
      : function_(function), catalog_(catalog), make_(make) {}

  const std::string& FirstTable() const { return function_.reads.front().table; }

  /// Those of `system` if one is given. Of several, `job`'s own is the only one.
  Entries CopiesOf(const std::string& table, const std::optional<std::string>& system = {},
                   const std::string& job = "") const {
    Entries copies = catalog_.declared;
    std::erase_if(copies, [&](const Catalog::Entry& copy) {
      return !EqualsIgnoringCase(copy.name.table, table) || (system && copy.system != *system);
    });
    const auto own = std::ranges::find_if(copies, [&](auto& it) { return it.name.job == job; });
    return own == copies.end() ? copies : Entries{*own};
  }

  /// For the one of `copies` of the first table. `system` is theirs, and may be empty.
  std::string OfOnly(const Entries& copies, const std::string& system = "") {
    if (copies.empty()) return NotCopied(FirstTable(), system);
    if (copies.size() > 1) {
      return SqlFunction::Failing(
          Format("several jobs copy {}, so write JOB.{}", FirstTable(), function_.name));
    }
    const auto [body, fresh] = by_job_.try_emplace(copies.front().name.job);
    if (fresh) body->second = Make(copies.front());
    return body->second;
  }

  /// For rows of any of `systems`, of which there is at least one.
  std::string Agreed(const Names& systems, const std::string& job = "") {
    Names bodies;
    for (const std::string& system : systems) {
      bodies.push_back(OfOnly(CopiesOf(FirstTable(), system, job), system));
    }
    if (bodies.size() == 1) return bodies.front();
    const auto equals_first = [&](const std::string& body) {
      return Format("({}) IS NOT DISTINCT FROM ({})", body, bodies.front());
    };
    return Format("CASE WHEN {} THEN {} ELSE {} END",
                  JoinEach(std::span(bodies).subspan(1), " AND ", equals_first), bodies.front(),
                  SqlFunction::Failing(Format(
                      "the systems {0} give different results for {1}; call each one's JOB.{1} on "
                      "its own table, and join the results with UNION ALL",
                      Join(systems, ", "), function_.name)));
  }

 private:
  std::string NotCopied(const std::string& table, const std::string& system) const {
    return SqlFunction::Failing(
        Format("{0} needs SAP's table {1}; add `{1}: {{}}` to a job's tables{2}", function_.name,
               table, system.empty() ? "" : ", from the source " + system));
  }

  /// A table that the job lacks may come from the one job of its system that has it.
  std::string Make(const Catalog::Entry& first) const {
    Entries chosen;
    for (const SqlFunction::Read& read : function_.reads) {
      const Entries copies = CopiesOf(read.table, first.system, first.name.job);
      if (copies.empty() && read.optional) continue;
      if (copies.size() != 1) return NotCopied(read.table, first.system);
      chosen.push_back(copies.front());
    }
    const auto body = make_(chosen);
    return body ? *body : SqlFunction::Failing(body.error().message);
  }

  const SqlFunction& function_;
  const Catalog& catalog_;
  const BodyMaker& make_;
  std::map<std::string, std::string> by_job_;
};

}  // namespace

std::map<std::string, std::string> BodiesByJob(const SqlFunction& function, const Catalog& catalog,
                                               const QueriedSystems& systems,
                                               const BodyMaker& make) {
  if (function.reads.empty()) {
    const auto body = make({});
    return {{"", body ? *body : SqlFunction::Failing(body.error().message)}};
  }
  Bodies bodies(function, catalog, make);
  const Entries copies = bodies.CopiesOf(bodies.FirstTable());
  std::map<std::string, std::string> by_job;
  by_job[""] = systems.all.empty() ? bodies.OfOnly(copies) : bodies.Agreed(systems.all);
  for (const Catalog::Entry& copy : copies) {
    by_job[copy.name.job] = systems.mixed.empty() || function.serves_other_systems
                                ? bodies.OfOnly({copy})
                                : bodies.Agreed(systems.mixed, copy.name.job);
  }
  for (const Catalog::Union& all : catalog.unions) {
    if (!EqualsIgnoringCase(all.name.table, bodies.FirstTable()) || all.Systems().empty()) continue;
    by_job[all.name.job] = bodies.Agreed(all.Systems());
  }
  return by_job;
}

}  // namespace spile
