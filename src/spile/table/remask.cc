#include "spile/table/remask.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/cell.h"
#include "spile/mask/masked_object.h"
#include "spile/mask/masker.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// A column whose mask differs. Either side is empty if it has none.
struct MaskChange {
  std::string name;
  std::string from;
  std::string to;

  bool WasClear() const { return from.empty() || from == kUnknownMask; }

  /// Whether the stored values do not tell the new ones.
  bool LosesValues() const { return !WasClear() && to != "blank"; }

  std::string ToString() const {
    const auto kind = [](const std::string& mask) { return Split(mask, ' ').front(); };
    if (WasClear()) return Format("its column {} is now masked", name);
    if (to.empty()) return Format("its column {} is no longer masked", name);
    if (kind(from) == kind(to)) return "its source's `mask_key` changed";
    return Format("its mask on {} changed from {} to {}", name, kind(from), kind(to));
  }
};

std::vector<MaskChange> MaskChanges(StoredMasks from, StoredMasks to) {
  for (const auto& [name, mask] : to) from.try_emplace(name);
  std::vector<MaskChange> changes;
  for (const auto& [name, mask] : from) {
    if (mask != to[name]) changes.push_back({name, mask, to[name]});
  }
  return changes;
}

/// `_deleted` keeps values of another type beside their column, as in `Amount_string`.
std::string SourceOfStored(const arrow::Field& field, const arrow::Schema& schema,
                           const ColumnSources& sources) {
  const std::string& name = field.name();
  const std::string suffix = "_" + Split(TypeName(*field.type()), '(').front();
  const std::string stem = name.substr(0, name.size() - std::min(name.size(), suffix.size()));
  const bool beside = name.ends_with(suffix) && schema.GetFieldByName(stem) &&
                      schema.GetFieldByName(kDeletedAtColumn);
  return SourceOf(sources, beside ? stem : name);
}

Result<Masker> MaskerOf(const Remask& remask, const std::vector<Column>& columns,
                        const TableJob& job) {
  std::vector<ColumnMask> masks;
  std::optional<KeyedHash> hash;
  for (const MaskChange& change : MaskChanges(remask.from, remask.to)) {
    auto found = FindMasked(columns, change.name, Mask::kBlank);
    // `_rescued` may still hold values of a column that the table lacks.
    ColumnMask& mask = masks.emplace_back(found.value_or(ColumnMask{change.name}));
    if (!change.WasClear() || change.to == "blank" || !job.settings.mask.key) continue;
    SPILE_ASSIGN(const Secret key, job.settings.mask.key());
    hash.emplace(key);
    // The key may have changed once more since the table took these masks.
    if (StoredHash(*hash) == change.to) mask.mask = Mask::kHash;
    mask.spares_hashes = change.from == kUnknownMask;
  }
  return Masker(std::move(masks), std::move(hash));
}

}  // namespace

void CompareMasks(const TableJob& job, const Projection& projection, const Position& position,
                  Drift& drift) {
  Names key = projection.key();
  for (const std::string& name : position.source.key) {
    key.push_back(SourceOf(drift.before.sources, name));
  }
  for (const MaskChange& change : MaskChanges(position.masks, MasksOf(*projection.object))) {
    AddMissing(drift.changes, Names{change.ToString()});
    drift.remasks = true;
    const bool in_key = Contains(key, change.name);
    drift.remasks_key = drift.remasks_key || in_key;
    const auto found = FindMasked(projection.description().columns, change.name, Mask::kBlank);
    if (!found) continue;
    const bool in_list =
        FindColumn(projection.description().columns, found->column).value()->type->id() ==
        arrow::Type::LIST;
    const bool in_children = !position.children.empty() && (in_key || in_list);
    const bool unmasks_member = change.LosesValues() && !found->members.empty();
    if (in_children || unmasks_member || (in_key && !change.WasClear())) {
      AddMissing(drift.conflicts, Names{change.ToString()});
    }
  }
  const TableSettings& settings = job.settings;
  drift.remasks_in_place =
      drift.remasks && (settings.write != Write::kMerge || settings.KeepsHistory());
}

Status Remask::Apply(const TableJob& job, Table& table, const Context& context) const {
  context.progress->Step("masking the stored rows");
  SPILE_TRY(table.Salvage(context));
  const Schema stored = table.schema();
  const auto source_name = [&](const arrow::Field& field) {
    return SourceOfStored(field, *stored, sources);
  };
  std::vector<Column> columns;
  for (const auto& field : stored->fields())
    columns.push_back({source_name(*field), field->type()});
  SPILE_ASSIGN(const Masker masker, MaskerOf(*this, columns, job));
  SPILE_ASSIGN(const Schema masked, masker.SchemaAfter(stored, source_name));

  arrow::FieldVector fields = masked->fields();
  Names with_values;
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool emptied = std::ranges::any_of(masker.masks(), [&](const ColumnMask& mask) {
      return mask.mask == Mask::kBlank && mask.members.empty() && mask.column == columns[i].name;
    });
    const auto retyped = emptied && types ? types->GetFieldByName(columns[i].name) : nullptr;
    if (retyped) fields[i] = fields[i]->WithType(retyped->type());
    if (!retyped) with_values.push_back(fields[i]->name());
  }
  Commit commit{Commit::Kind::kReplace, arrow::schema(fields), {}, {}, position};

  SPILE_ASSIGN(const auto database, OpenDuckDb(job, table.rows(), stored->num_fields()));
  SPILE_ASSIGN(const std::string relation, table.Relation({}, *database, context));
  PartSeries series(table.Staging(), commit.schema);
  const auto stage = [&](Batch rows) -> Status {
    SPILE_ASSIGN(rows, Conform(rows, stored));
    SPILE_ASSIGN(rows, masker.Apply(rows, source_name));
    SPILE_ASSIGN(rows, KeepColumns(rows, with_values));
    SPILE_ASSIGN(rows, Conform(rows, commit.schema));
    return series.Write(rows);
  };
  SPILE_TRY(database->Query("FROM " + relation, stage, context));
  SPILE_ASSIGN(commit.parts, series.Take());
  SPILE_TRY(table.Write(commit, *database, context));
  return {};
}

}  // namespace spile
