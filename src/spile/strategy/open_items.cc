#include "spile/strategy/open_items.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/commit/rows.h"
#include "spile/core/calendar.h"
#include "spile/mask/masked_object.h"
#include "spile/read/staged_read.h"
#include "spile/source/key_lookup.h"
#include "spile/sql/parse.h"
#include "spile/strategy/chooser.h"
#include "spile/table/erased_keys.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// A clearing may be dated so much before the day on which it was entered.
constexpr Micros kMaxBackdating = 10 * kDay;

/// Those of `names` that the table copies, as its source spells them.
Names CopiedAmong(const Names& names, const Projection& projection) {
  return Except(projection.columns, Except(projection.columns, names));
}

/// The rows of a list that count, with the columns that it shares with the table, in the table's
/// types and under its names.
Result<Projection> OpenList(const TableJob& job, const OpenItems& items, const ItemList& list,
                            const Projection& table, Micros last_read, const Context& context) {
  TableSettings settings{.object = {.name = list.table}};
  if (!list.where.empty()) {
    SPILE_ASSIGN(settings.where, sql::ParseCondition(list.where));
  }
  SPILE_ASSIGN(Projection listed, OpenProjection(settings, *job.source, context));
  // The list is staged, and holds the same values. What the table blanks cannot be compared.
  settings.mask = BorrowMasks(job.settings.mask, listed.description());
  SPILE_ASSIGN(listed, OpenProjection(settings, *job.source, context, listed.object));
  Names wanted = items.item;
  wanted.append_range(items.columns);
  for (const auto& [name, mask] : job.settings.mask.columns) {
    if (mask == Mask::kBlank) wanted = Except(wanted, {name});
  }
  const Names shared = CopiedAmong(CopiedAmong(wanted, table), listed);
  for (const std::string& name : shared) {
    const Type& type = FindColumn(table.description().columns, name).value()->type;
    if (!type->Equals(FindColumn(listed.description().columns, name).value()->type)) {
      settings.object.types[name] = type;
    }
  }
  // A cleared item's date is a part of its list's key, and so text there.
  if (!list.cleared_on.empty()) settings.object.types.erase(list.cleared_on);
  if (!settings.object.types.empty()) {
    SPILE_ASSIGN(listed, OpenProjection(settings, *job.source, context));
  }
  SPILE_TRY(SelectColumns(listed.description().columns, items.item));
  std::vector<Condition> tests = {listed.where};
  for (const Condition& test : Conjuncts(table.where)) {
    if (const auto bound = Bind(test, listed.description().columns);
        bound && Except(ColumnsOf(test), items.item).empty()) {
      tests.push_back(*bound);
    }
  }
  if (!list.cleared_on.empty()) {
    SPILE_ASSIGN(const Column* date, FindColumn(listed.description().columns, list.cleared_on));
    const std::string day = FormatDate(DayOf(last_read - kMaxBackdating));
    tests.push_back({Condition::Op::kGreaterEqual, date->name,
                     date->type->id() == arrow::Type::STRING ? ReplaceAll(day, "-", "") : day});
  }
  listed.where = AllOf(std::move(tests));
  listed.columns = Except(shared, {list.cleared_on});
  listed.renames = table.renames;
  // Otherwise an erased item would be found missing in each run.
  if (table.erased && Except(table.erased->Columns(), listed.columns).empty()) {
    listed.erased = table.erased;
  }
  return listed;
}

/// Collects the documents on which lists and a table differ.
class ItemComparison {
 public:
  ItemComparison(const TableJob& job, const OpenItems& items, const Projection& projection,
                 sql::Database& database, const Context& context)
      : job_(job),
        item_(projection.NamesOf(CopiedAmong(items.item, projection))),
        document_(projection.NamesOf(CopiedAmong(items.document, projection))),
        database_(database),
        context_(context),
        listed_(database),
        differing_(database) {}

  /// `copy` is a relation of the table's present rows.
  Status Begin(std::string copy) {
    copy_ = std::move(copy);
    SPILE_TRY(listed_.Fill(Select(item_, copy_) + " LIMIT 0", context_));
    return differing_.Fill(Select(document_, copy_) + " LIMIT 0", context_);
  }

  Status Compare(const Projection& list, bool lists_open_items, const Stage& stage) {
    // The list's own key tells its repeats.
    Projection read = list;
    AddMissing(read.columns, list.key());
    SPILE_ASSIGN(const Staged staged,
                 StageAll(read, stage, RandomUuid(), job_.source->Connections(), context_));
    if (staged.parts.empty()) return {};
    SPILE_ASSIGN(const std::string theirs, PartsRelation(*stage.parts(), staged.parts));
    if (lists_open_items) SPILE_TRY(Insert(listed_, Select(item_, theirs)));
    return Insert(differing_,
                  Format("{} l ANTI JOIN {} c ON {}", Select(document_, "(FROM " + theirs + ")"),
                         copy_, sql::SameValues("l", "c", list.NamesOf(list.columns))));
  }

  /// Also takes the items that are `open` in the copy, and that no list has as open.
  Result<std::vector<Key>> Documents(const Condition& open) {
    const std::string ours = Format("(FROM {} WHERE {})", copy_, ToSql(open));
    SPILE_TRY(Insert(differing_, Format("{} c ANTI JOIN {} l ON {}", Select(document_, ours),
                                        listed_.name(), sql::SameValues("c", "l", item_))));
    return database_.Rows(Format("SELECT DISTINCT * FROM {} ORDER BY ALL", differing_.name()),
                          context_);
  }

 private:
  static std::string Select(const Names& columns, const std::string& relation) {
    return Format("SELECT {} FROM {}", sql::Identifiers(columns), relation);
  }

  Status Insert(const sql::TemporaryTable& into, const std::string& select) {
    return database_.Execute(Format("INSERT INTO {} {}", into.name(), select), context_);
  }

  const TableJob& job_;
  Names item_;
  Names document_;
  sql::Database& database_;
  const Context& context_;
  std::string copy_;
  sql::TemporaryTable listed_;
  sql::TemporaryTable differing_;
};

}  // namespace

Result<Condition> OpenItemsCondition(const OpenItems& items, const Description& table) {
  SPILE_ASSIGN(const Condition open, sql::ParseCondition(items.where));
  return Bind(open, table.columns);
}

bool CopiesOpenItemData(const OpenItems& items, const Projection& projection) {
  return !CopiedAmong(items.columns, projection).empty();
}

Result<std::vector<Condition>> ChangedOpenItems(const TableJob& job, const OpenItems& items,
                                                const Projection& projection, const Table& table,
                                                Micros last_read, const Context& context) {
  context.progress->Step("comparing open items");
  SPILE_ASSIGN(const Condition open, OpenItemsCondition(items, projection.description()));
  Names needed = ColumnsOf(open);
  AddMissing(needed, items.item);
  SPILE_TRY(RefuseMasked(*projection.object, needed, "open items are told by its clear values"));
  if (const Names lacking = Except(needed, projection.columns); !lacking.empty()) {
    return Fail(ErrorKind::kUsage, "`columns` lacks {}", Join(lacking, ", "));
  }
  AddMissing(needed, items.columns);
  AddMissing(needed, projection.key());
  Names columns = projection.NamesOf(CopiedAmong(needed, projection));
  const bool versions = table.schema()->GetFieldByName(kLoadedAtColumn) != nullptr;
  if (versions) columns.emplace_back(kLoadedAtColumn);

  SPILE_ASSIGN(const auto database, OpenDuckDb(job, table.rows(), std::ssize(columns)));
  SPILE_ASSIGN(std::string copy, table.Relation({.columns = columns}, *database, context));
  if (versions) {
    copy = Format(
        "(FROM {} QUALIFY row_number() OVER (PARTITION BY {} ORDER BY {} DESC NULLS LAST) = 1)",
        copy, sql::Identifiers(projection.NamesOf(projection.key())), kLoadedAtColumn);
  }
  ItemComparison comparison(job, items, projection, *database, context);
  SPILE_TRY(comparison.Begin(copy));
  const Stage stage = ScratchStage(job, "open-items");
  for (const ItemList& list : items.lists) {
    const Status compared = OpenList(job, items, list, projection, last_read, context)
                                .and_then([&](const Projection& listed) {
                                  return comparison.Compare(listed, list.cleared_on.empty(), stage);
                                });
    SPILE_TRY(stage.Discard());
    if (!compared) return WithContext(list.table, compared.error());
  }
  SPILE_ASSIGN(const auto documents, comparison.Documents(projection.InTable(open).value()));
  return ValueConditions(projection.capabilities(), CopiedAmong(items.document, projection),
                         documents);
}

}  // namespace spile
