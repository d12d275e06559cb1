#include "spile/source/odata/links.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/core/credentials.h"
#include "spile/core/remedy.h"
#include "spile/core/secret.h"
#include "spile/http/url.h"
#include "spile/source/errors.h"

namespace spile::odata {
namespace {

/// Stands for the path of the first request.
constexpr std::string_view kSamePath = "/";

struct LinkParts {
  explicit LinkParts(std::string_view link)
      : path(link.substr(0, link.find('?'))),
        query(link.substr(std::min(path.size() + 1, link.size()))) {}

  /// The decoded value of the field `name`.
  std::optional<std::string> Find(std::string_view name) const {
    for (const auto& [own_name, value] : http::ParseQuery(query)) {
      if (EqualsIgnoringCase(own_name, name)) return value;
    }
    return std::nullopt;
  }

  std::string_view path;
  std::string_view query;
};

/// The parts of a field's value that are concealed one by one. Of a filter they are its constants,
/// since the tests that a service is trusted with change over time.
Names ConcealedParts(std::string_view name, const std::string& value) {
  if (name != "$filter") return {value};
  Names constants;
  const Names pieces = Split(value, '\'');
  for (size_t i = 1; i < pieces.size(); i += 2) constants.append_range(Split(pieces[i], '%'));
  // The longest first, since it may hold another.
  std::ranges::sort(constants, std::greater(), &std::string::size);
  return constants;
}

/// Keeps the escapes of `link`, but for the fields that it shares with `first`: of those, it drops
/// the credentials, and asks `rewrite` for another value.
template <typename Rewrite>
std::string Rewritten(std::string_view path, const LinkParts& link, const LinkParts& first,
                      const Rewrite& rewrite) {
  Names fields;
  for (const std::string& field : Split(link.query, '&')) {
    for (const auto& [name, value] : http::ParseQuery(ReplaceAll(field, "+", " "))) {
      const auto own = first.Find(name);
      if (own && IsCredential(name)) continue;
      const std::string other = own ? rewrite(value, ConcealedParts(name, *own)) : value;
      fields.push_back(other == value ? field
                                      : field.substr(0, field.find('=') + 1) + http::Encode(other));
    }
  }
  return std::string(path) + (fields.empty() ? "" : "?") + Join(fields, "&");
}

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

std::string StoredLink(std::string_view link, std::string_view first) {
  const LinkParts parts(link);
  const LinkParts own(first);
  const bool hidden_path = parts.path == own.path && Redact(parts.path) != parts.path;
  const auto conceal = [](std::string value, const Names& own_parts) {
    for (const std::string& part : own_parts) {
      if (Redact(part) != part) value = ReplaceAll(value, part, Digest(part));
    }
    return value;
  };
  return Rewritten(hidden_path ? kSamePath : parts.path, parts, own, conceal);
}

Result<std::string> RestoredLink(std::string_view stored, std::string_view first) {
  const LinkParts parts(stored);
  const LinkParts own(first);
  const auto reveal = [](std::string value, const Names& own_parts) {
    for (const std::string& part : std::views::reverse(own_parts)) {
      value = ReplaceAll(value, Digest(part), part);
    }
    return value;
  };
  std::string link = Rewritten(parts.path == kSamePath ? own.path : parts.path, parts, own, reveal);
  for (const auto& [name, value] : http::ParseQuery(LinkParts(link).query)) {
    if (!value.contains(kDigestLead) || own.Find(name).value_or("").contains(kDigestLead)) continue;
    return Fail(ErrorKind::kData, Remedy::kReload, "the stored link was for another {}; reload",
                Abbreviate(name));
  }
  http::Fields credentials = http::ParseQuery(own.query);
  std::erase_if(credentials, [](const auto& field) { return !IsCredential(field.first); });
  return http::WithParameters(std::move(link), credentials);
}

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
