#include "spile/erasure/holder.h"

#include <algorithm>
#include <array>
#include <map>

#include <arrow/type.h>

#include "spile/commit/renaming.h"
#include "spile/core/remedy.h"
#include "spile/destination/versioned_table.h"
#include "spile/mask/masker.h"
#include "spile/table/children.h"
#include "spile/table/drift.h"

namespace spile {
namespace {

/// Tells each holder how the job's table stored its columns: at the same tag, or else at last.
void AddSettings(const TableSettings& job, std::vector<Holder>& holders) {
  std::map<std::string, Position> positions;
  for (const Holder& holder : holders) {
    if (holder.kind != Holder::Kind::kTable) continue;
    positions[holder.tag] =
        Position::FromJson(holder.table->position()).value_or(std::nullopt).value_or(Position{});
  }
  // For a table that no run has given its settings yet.
  StoredSettings declared{.type_mapping = NameOfMapping(job.object.type_mapping)};
  for (const auto& [source, name] : job.rename) declared.sources[name] = source;
  for (const auto& [source, type] : job.object.types) declared.types[source] = TypeName(*type);
  for (Holder& holder : holders) {
    const Position& position = positions.at(positions.contains(holder.tag) ? holder.tag : "");
    holder.settings = position.settings.value_or(declared);
    holder.masks = position.masks;
  }
}

/// The latest versions, of which the job's own table is the last.
Result<std::vector<Holder>> OpenLatest(const TableJob& job, const Context& context) {
  const TableName& name = job.settings.name;
  SPILE_ASSIGN(auto table, job.destination->Open(name, context));
  if (!table->version()) {
    return Fail(ErrorKind::kNotFound, Remedy::kRun, "it has not been copied yet; copy it first");
  }
  std::vector<Holder> holders;
  // The position would not name a child whose list is no longer copied.
  SPILE_ASSIGN(const std::vector<TableName> all, job.destination->List(context));
  for (const TableName& other : all) {
    if (other.job != name.job || !other.table.starts_with(name.table + "_")) continue;
    SPILE_ASSIGN(auto opened, job.destination->Open(other, context));
    const bool deleted = other == name.Deleted() && opened->version() &&
                         FindField(*opened->schema(), kDeletedAtColumn);
    if (!deleted && !IsChildOf(*opened, name)) continue;
    holders.push_back(
        {deleted ? Holder::Kind::kDeleted : Holder::Kind::kChild, other, "", std::move(opened)});
  }
  holders.push_back({Holder::Kind::kTable, name, "", std::move(table)});
  return holders;
}

Result<std::vector<Holder>> OpenTagged(const Holder& latest, const Context& context) {
  const VersionedTable* versioned = VersionedTable::Of(*latest.table);
  SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(*latest.table));
  std::vector<Holder> holders;
  for (const Tag& tag : tags) {
    auto table = versioned->At({tag.name}, context);
    if (!table) return WithContext(latest.name.ToString(), table.error());
    SPILE_TRY((*table)->CheckIntact(context));
    holders.push_back({latest.kind, latest.name, tag.name, *std::move(table)});
  }
  return holders;
}

}  // namespace

std::string Holder::Describe() const {
  return name.ToString() + (tag.empty() ? "" : " at the tag " + tag);
}

std::vector<Column> Holder::ColumnsFrom(const std::string& source) const {
  std::vector<Column> columns;
  for (const auto& field : table->schema()->fields()) {
    const std::string& own = field->name();
    const std::string suffix = "_" + Split(TypeName(*field->type()), '(').front();
    const auto is_source = [&](const std::string& column) {
      return EqualsIgnoringCase(SourceOf(settings.sources, column), source);
    };
    if (is_source(own) || (kind == Kind::kDeleted && own.ends_with(suffix) &&
                           is_source(own.substr(0, own.size() - suffix.size())))) {
      columns.push_back({own, field->type()});
    }
  }
  return columns;
}

Names Holder::NamesFor(const ErasedKey& key) const {
  Names names;
  for (const auto& [source, form] : key) {
    const std::vector<Column> columns = ColumnsFrom(source);
    const auto found = std::ranges::find(columns, form, [&](const Column& column) {
      return FormOf(*column.type, source, settings, masks);
    });
    names.push_back(found == columns.end() ? "" : found->name);
  }
  return names;
}

Result<Condition> Holder::Masked(Condition test, const MaskSettings& declared) const {
  using enum Condition::Op;
  if (!masks.contains(test.column)) return test;
  const std::string& stored_mask = masks.at(test.column);
  if (stored_mask == "blank" ||
      !std::ranges::contains(std::array{kEqual, kNotEqual, kIsNull, kIsNotNull}, test.op)) {
    return Fail(ErrorKind::kUsage, "{} is masked, so {}", test.column,
                stored_mask == "blank" ? "it holds no value; test another column"
                                       : "it can only be tested with = and IN");
  }
  if (test.value.empty() || (test.value.size() == KeyedHash::kDigits && ParseHex(test.value)))
    return test;
  if (declared.key) {
    SPILE_ASSIGN(const KeyedHash hash,
                 declared.key().transform([](const Secret& key) { return KeyedHash(key); }));
    if (StoredHash(hash) == stored_mask) {
      const std::string clear = std::exchange(test.value, std::string(KeyedHash::kDigits, ' '));
      hash.Write(clear, test.value.data());
      test.unquoted = false;
      return test;
    }
  }
  return Fail(ErrorKind::kUsage,
              "{} was hashed under another `mask_key`; give that key, or the hash as the value",
              test.column);
}

Result<std::vector<Holder>> OpenHolders(const TableJob& job, const Context& context) {
  SPILE_ASSIGN(std::vector<Holder> latest, OpenLatest(job, context));
  std::vector<Holder> holders;
  for (const Holder& holder : latest) {
    SPILE_TRY(holder.table->CheckWritable());
    SPILE_TRY(holder.table->CheckIntact(context));
    SPILE_ASSIGN(std::vector<Holder> tagged, OpenTagged(holder, context));
    std::ranges::move(tagged, std::back_inserter(holders));
  }
  std::ranges::move(latest, std::back_inserter(holders));
  AddSettings(job.settings, holders);
  return holders;
}

}  // namespace spile
