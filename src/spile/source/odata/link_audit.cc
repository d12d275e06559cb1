#include "spile/source/odata/link_audit.h"

#include <algorithm>
#include <map>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/source/key_not_unique.h"
#include "spile/source/odata/changes.h"
#include "spile/source/odata/link_chain.h"
#include "spile/source/odata/stored_link.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

Fingerprints Identities(const arrow::RecordBatch& rows, const Layout& layout) {
  return FingerprintsOf(rows, layout.key.empty() ? layout.schema->field_names() : layout.key);
}

void Extend(LinkTrail& trail, uint64_t print) {
  constexpr uint64_t kOddMultiplier = 0x9E37'79B9'7F4A'7C15;
  trail.digest = (trail.digest + print) * kOddMultiplier;
  ++trail.rows;
}

/// Follows a chain from its start for as long as `visit` asks for more.
Status Retrace(const Scan& scan, const Options& asked,
               const std::function<bool(const arrow::RecordBatch&)>& visit,
               const Context& context) {
  LinkChain chain;
  for (std::string target = scan.endpoint->Target(scan.resource(), scan.selected, asked);
       !target.empty();) {
    const FetchOptions how{.like = chain.previous(), .prefer = scan.PagePreference()};
    SPILE_ASSIGN(Reply reply, scan.endpoint->Fetch(target, scan.layout, how, context));
    SPILE_TRY(chain.Advance(reply));
    SPILE_TRY(DropTombstones(reply));
    target = visit(*reply.rows) ? reply.next : "";
  }
  return {};
}

std::set<uint64_t> Repeated(Fingerprints prints) {
  std::ranges::sort(prints);
  std::set<uint64_t> repeated;
  for (size_t i = 1; i < prints.size(); ++i) {
    if (prints[i] == prints[i - 1]) repeated.insert(prints[i]);
  }
  return repeated;
}

/// Tells rows that a service sends again from rows that share a key, by their other columns. A row
/// may also change between two pages, so it must differ in two reads running.
Status CheckRepeats(const Scan& scan, const Options& asked, std::set<uint64_t> doubtful,
                    const Context& context) {
  Key shared;
  for (int read = 0; read < 2 && !doubtful.empty(); ++read) {
    std::map<Key, Int128> contents;
    std::set<uint64_t> differing;
    const auto compare = [&](const arrow::RecordBatch& rows) {
      const KeyColumns keys(rows, scan.layout.key);
      const KeyColumns cells(rows, scan.layout.schema->field_names());
      for (int64_t row = 0; row < rows.num_rows(); ++row) {
        const auto print = static_cast<uint64_t>(keys.Hash(row));
        if (!doubtful.contains(print)) continue;
        const Int128 content = cells.Hash(row);
        if (contents.emplace(keys.At(row), content).first->second == content) continue;
        differing.insert(print);
        shared = keys.At(row);
      }
      return true;
    };
    SPILE_TRY(Retrace(scan, asked, compare, context));
    doubtful = std::move(differing);
  }
  if (doubtful.empty()) return {};
  return KeyNotUnique(scan.layout.key, shared);
}

}  // namespace

LinkTrail LinkTrail::From(const nlohmann::json& checkpoint) {
  if (!checkpoint.contains("link")) return {};
  return {checkpoint["link"], checkpoint.value("rows", int64_t{0}),
          checkpoint.value("digest", uint64_t{1})};
}

std::string LinkTrail::Checkpoint(std::string_view first) const {
  if (link.empty()) return "";
  return nlohmann::json{{"link", StoredLink(link, first)}, {"rows", rows}, {"digest", digest}}
      .dump();
}

void LinkTrail::Pass(const Reply& page, const Layout& layout) {
  link = page.next;
  if (link.empty()) return;
  for (const uint64_t print : Identities(*page.rows, layout)) Extend(*this, print);
}

Result<bool> AuditLinks(const Scan& scan, const Options& asked, const LinkTrail& trail,
                        bool counted, const Context& context) {
  // ODP pages through a finished extraction, and would make another for a second read.
  if (scan.resource().Find(kChangeMode) != nullptr) return true;
  const bool seeks_repeats = !counted && !scan.layout.key.empty();
  LinkTrail again;
  Fingerprints all;
  const auto follow = [&](const arrow::RecordBatch& rows) {
    for (const uint64_t print : Identities(rows, scan.layout)) {
      if (again.rows < trail.rows) Extend(again, print);
      if (seeks_repeats) all.push_back(print);
    }
    return seeks_repeats || again.rows < trail.rows;
  };
  Status retraced = Retrace(scan.KeysOnly(), asked, follow, context);
  if (!retraced && again.rows == 0 && Declined(retraced.error())) {
    retraced = Retrace(scan, asked, follow, context);
  }
  SPILE_TRY(retraced);
  SPILE_TRY(CheckRepeats(scan, asked, Repeated(std::move(all)), context));
  return again.digest == trail.digest;
}

}  // namespace spile::odata
