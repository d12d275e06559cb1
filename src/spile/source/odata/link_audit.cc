#include "spile/source/odata/link_audit.h"

#include <map>
#include <set>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/source/key_not_unique.h"
#include "spile/source/odata/stored_link.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

void Extend(LinkProgress& progress, uint64_t hash) {
  constexpr uint64_t kOddMultiplier = 0x9E37'79B9'7F4A'7C15;
  progress.digest = (progress.digest + hash) * kOddMultiplier;
  ++progress.rows;
}

/// Follows a chain from its start for as long as `visit` answers true.
Status ReadAgain(const Scan& scan, const Options& asked,
                 const std::function<Result<bool>(Reply&)>& visit) {
  return scan.endpoint().Follow(scan.Target(asked), scan.layout, {.prefer = scan.PagePreference()},
                                visit, *scan.context);
}

std::set<uint64_t> Repeated(Hashes hashes) {
  std::ranges::sort(hashes);
  std::set<uint64_t> repeated;
  for (size_t i = 1; i < hashes.size(); ++i) {
    if (hashes[i] == hashes[i - 1]) repeated.insert(hashes[i]);
  }
  return repeated;
}

/// Fails if a repeated key belongs to rows that differ in other columns. A row may also change
/// between two pages, so it must differ in two reads in a row.
Status CheckRepeats(const Scan& scan, const Options& asked, std::set<uint64_t> repeated) {
  Key shared;
  for (int read = 0; read < 2 && !repeated.empty(); ++read) {
    std::map<Key, uint64_t> contents;
    std::set<uint64_t> differing;
    const auto compare = [&](const Reply& page) {
      const KeyColumns keys(*page.rows, scan.layout.key);
      const Hashes whole = HashRows(*page.rows);
      for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
        const auto hash = static_cast<uint64_t>(keys.Hash(row));
        if (!repeated.contains(hash)) continue;
        if (contents.emplace(keys.At(row), whole[row]).first->second == whole[row]) continue;
        differing.insert(hash);
        shared = keys.At(row);
      }
      return true;
    };
    SPILE_TRY(ReadAgain(scan, asked, compare));
    repeated = std::move(differing);
  }
  if (repeated.empty()) return {};
  return KeyNotUnique(scan.layout.key, shared);
}

}  // namespace

LinkProgress LinkProgress::From(const nlohmann::json& checkpoint) {
  if (!checkpoint.contains("link")) return {};
  return {checkpoint["link"], checkpoint.value("rows", int64_t{0}),
          checkpoint.value("digest", uint64_t{1})};
}

std::string LinkProgress::Checkpoint(std::string_view first) const {
  if (link.empty()) return "";
  return nlohmann::json{{"link", StoredLink(link, first)}, {"rows", rows}, {"digest", digest}}
      .dump();
}

void LinkProgress::Advance(const Reply& page, const Layout& layout) {
  link = page.next;
  if (link.empty()) return;
  for (const uint64_t hash : HashRows(*page.rows, layout.key)) Extend(*this, hash);
}

Result<bool> AuditLinks(const Scan& scan, const Options& asked, const LinkProgress& progress,
                        bool counted) {
  // ODP pages through a finished extraction, and would make another for a second read.
  if (scan.resource().IsOdp()) return true;
  const bool seeks_repeats = !counted && !scan.layout.key.empty();
  LinkProgress again;
  Hashes all;
  const auto follow = [&](const Reply& page) {
    for (const uint64_t hash : HashRows(*page.rows, scan.layout.key)) {
      if (again.rows < progress.rows) Extend(again, hash);
      if (seeks_repeats) all.push_back(hash);
    }
    return seeks_repeats || again.rows < progress.rows;
  };
  Status read = ReadAgain(scan.KeysOnly(), asked, follow);
  if (!read && again.rows == 0 && Declined(read.error())) {
    read = ReadAgain(scan, asked, follow);
  }
  SPILE_TRY(read);
  SPILE_TRY(CheckRepeats(scan, asked, Repeated(std::move(all))));
  return again.digest == progress.digest;
}

}  // namespace spile::odata
