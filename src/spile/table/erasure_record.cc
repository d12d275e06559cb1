#include "spile/table/erasure_record.h"

#include <algorithm>
#include <ranges>

#include <arrow/record_batch.h>

#include "spile/core/calendar.h"
#include "spile/core/remedy.h"
#include "spile/mask/masked_object.h"
#include "spile/table/drift.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

constexpr char kKeyHashColumn[] = "key_hash";

Result<std::optional<ErasedKeys>> KeysOfRecord(const TableJob& job, const Table& record,
                                               const Context& context) {
  if (!record.version()) return std::nullopt;
  if (record.position() == "") SPILE_TRY(record.CheckIntact(context));
  SPILE_ASSIGN(auto erased, ErasedKeys::FromJson(record.position().value_or("")));
  if (!erased) return erased;
  SPILE_TRY(record.CheckIntact(context));
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, record.rows()));
  SPILE_ASSIGN(const std::string rows, record.Relation({}, *database, context));
  const auto collect = [&](const Batch& batch) -> Status {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      erased->hashes.insert(CellText(*batch->column(0), row).value_or(""));
    }
    return {};
  };
  SPILE_TRY(database->Query(Format("SELECT {} FROM {}", kKeyHashColumn, rows), collect, context));
  return erased;
}

/// Gives the columns of `erased` the names that the source now has for them.
Status BindErasedKeys(const TableJob& job, const Projection& projection, ErasedKeys& erased) {
  const StoredSettings settings = SettingsOf(job, projection);
  const StoredMasks masks = MasksOf(*projection.object);
  for (ErasedKey& key : erased.keys) {
    for (ErasedColumn& column : key) {
      const auto now = FindColumn(projection.description().columns, column.source);
      const std::string form = now ? FormOf(*(*now)->type, (*now)->name, settings, masks) : "gone";
      if (form != column.form) {
        return Fail(ErrorKind::kData,
                    "erased rows are recognised by {} as {}, which is now {}, so they would come "
                    "back. Undo that; or remove {}, reload the table and erase them again",
                    column.source, column.form, form,
                    ErasureRecordOf(job.settings.name).ToString());
      }
      column.source = (*now)->name;
    }
  }
  return {};
}

}  // namespace

TableName ErasureRecordOf(const TableName& table) { return {table.job, table.table + "_erased"}; }

Result<std::optional<ErasedKeys>> ReadErasedKeys(const TableJob& job, const Context& context) {
  const TableName name = ErasureRecordOf(job.settings.name);
  SPILE_ASSIGN(const auto record, job.destination->Open(name, context));
  auto erased = KeysOfRecord(job, *record, context);
  if (erased) return erased;
  // A reload does not mend the record, so the error loses its remedy.
  return Fail(erased.error().kind, "cannot read {}, which keeps erased rows out: {}",
              name.ToString(), erased.error().message);
}

Status RecordErasure(const TableJob& job, const ErasedKeys& erased, const Names& added,
                     const Context& context) {
  const TableName name = ErasureRecordOf(job.settings.name);
  SPILE_ASSIGN(const auto record, job.destination->Open(name, context));
  SPILE_ASSIGN(const auto stored, ErasedKeys::FromJson(record->position().value_or("")));
  if (record->version() && !stored) {
    return Fail(ErrorKind::kUsage,
                "the record of erasures is to be {}, and another table has that name. Rename that "
                "one; nothing was erased",
                name.ToString());
  }
  if (stored &&
      (stored->salt != erased.salt ||
       !std::ranges::equal(stored->keys, erased.keys | std::views::take(stored->keys.size())))) {
    return Fail(ErrorKind::kConflict, "another erasure came first. Run this one again");
  }
  if (stored && added.empty()) return {};
  const std::string now = FormatTimestamp(erased.latest);
  std::vector<Key> rows;
  rows.reserve(added.size());
  for (const std::string& hash : added) rows.push_back({now, hash});
  const std::vector<Column> columns = {{"erased_at", TimestampType()},
                                       {kKeyHashColumn, arrow::utf8()}};
  SPILE_ASSIGN(const Batch batch, BatchOfKeys(columns, rows));
  PartSeries series(record->Staging(), batch->schema());
  SPILE_TRY(series.Write(batch));
  Commit commit{.schema = batch->schema(), .position = erased.ToJson(/*with_hashes=*/false)};
  SPILE_ASSIGN(commit.parts, series.Take());
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, batch->num_rows()));
  SPILE_TRY(record->Write(commit, *database, context));
  return {};
}

Status LeaveOutErased(const TableJob& job, bool reload, Position& position, Projection& projection,
                      const Context& context) {
  // A position that a run has stored knows whether there is a record, which spares the look.
  if (position.settings && position.erasures == 0) return {};
  SPILE_ASSIGN(auto erased, ReadErasedKeys(job, context));
  if (erased) {
    SPILE_TRY(BindErasedKeys(job, projection, *erased));
    projection.erased = std::make_shared<ErasedKeys>(*std::move(erased));
    position.erasures = std::max<int64_t>(position.erasures, 1);
    return {};
  }
  if (position.erasures == 0) return {};
  const std::string gone = Format("{} is gone, which kept erased rows out",
                                  ErasureRecordOf(job.settings.name).ToString());
  if (!reload) {
    return Fail(ErrorKind::kData, Remedy::kReload, "{}. Put it back, or copy those rows again",
                gone);
  }
  context.progress->Note(gone + ", so they are copied again");
  position.erasures = position.erased_in_source = 0;
  return {};
}

}  // namespace spile
