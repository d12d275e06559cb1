#include "spile/table/source_identity.h"

#include "spile/core/calendar.h"
#include "spile/core/credentials.h"

namespace spile {

SourceIdentity IdentityOf(const TableJob& job, const Projection& projection) {
  Names filter = {projection.where.MatchesAll() ? "" : ToSql(projection.where),
                  WithoutCredentials(job.settings.object.query, {"&"})};
  for (const auto& [name, value] : job.settings.object.parameters) {
    filter.push_back(WithoutCredentials(name + "=" + Quote(value), {}));
  }
  const auto& from = job.settings.object.from;
  if (from) filter.push_back("from " + FormatTimestamp(*from));
  std::erase(filter, "");
  return {WithoutCredentials(job.source->Identity(), {"&"}), projection.description().name,
          Join(filter, ", "), projection.NamesOf(projection.key()), job.source->SystemId()};
}

std::string DescribeChange(std::string_view what, std::string_view from, std::string_view to) {
  if (Conceals(from, to)) return "";
  // A reference that gives a part of the new value may have given another in the old one.
  if (IsDigest(from) || IsDigest(Conceal(to))) return Format("its {} changed", what);
  return Format("its {} changed from {} to {}", what, from.empty() ? "none" : Abbreviate(from),
                to.empty() ? "none" : Abbreviate(to));
}

std::string WhyOtherSystem(const SourceIdentity& old, const SourceIdentity& now) {
  return old.system_id.empty() || now.system_id.empty()
             ? DescribeChange("system or client", old.system, now.system)
             : DescribeChange("system or client", old.system_id, now.system_id);
}

std::string WhySourceChanged(const SourceIdentity& old, const SourceIdentity& now) {
  for (const std::string& reason :
       {WhyOtherSystem(old, now), DescribeChange("object", old.object, now.object),
        DescribeChange("filter", old.filter, now.filter),
        DescribeChange("key", Join(old.key, ", "), Join(now.key, ", "))}) {
    if (!reason.empty()) return reason;
  }
  return "";
}

}  // namespace spile
