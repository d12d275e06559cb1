#include "spile/erasure/erasure.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <arrow/type.h>

#include "spile/commit/history_table.h"
#include "spile/commit/renaming.h"
#include "spile/core/remedy.h"
#include "spile/erasure/partial_keys.h"
#include "spile/table/erasure_record.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// A bound condition with the source's names. Fails unless the table's masks allow its tests.
Result<Condition> InSourceNames(Condition condition, const Holder& own, const MaskSettings& masks) {
  for (Condition& operand : condition.operands) {
    SPILE_ASSIGN(operand, InSourceNames(std::move(operand), own, masks));
  }
  if (condition.IsJunction()) return condition;
  condition.column = SourceOf(own.settings.sources, condition.column);
  SPILE_TRY(own.Masked(condition, masks));
  return condition;
}

}  // namespace

Result<std::unique_ptr<Erasure>> Erasure::Plan(const TableJob& job,
                                               const std::optional<Condition>& where,
                                               bool keeps_out, const Context& context) {
  auto erasure = std::make_unique<Erasure>(job);
  erasure->keeps_out_ = keeps_out;
  SPILE_TRY(erasure->Open(where.has_value(), context));
  SPILE_TRY(erasure->Search(where.value_or(AnyOf({})), context));
  return erasure;
}

Status Erasure::Open(bool has_condition, const Context& context) {
  SPILE_ASSIGN(holders_, OpenHolders(job_, context));
  const Table& table = *holders_.back().table;
  SPILE_ASSIGN(const auto earlier, ReadErasedKeys(job_, context));
  if (!earlier && !has_condition) {
    return Fail(ErrorKind::kUsage, "nothing was erased from it before; name the rows with --where");
  }
  erased_ = earlier.value_or(ErasedKeys());
  SPILE_ASSIGN(const auto position,
               Position::FromJson(keeps_out_ ? table.position() : std::nullopt));
  if (keeps_out_ && !position) {
    return Fail(ErrorKind::kData, Remedy::kRun, "its key is not known yet; bring it up to date");
  }
  position_ = position.value_or(Position{});
  SPILE_ASSIGN(database_, OpenDuckDb(job_, table.rows(), table.schema()->num_fields()));
  return {};
}

Status Erasure::Search(const Condition& where, const Context& context) {
  const Holder& own = holders_.back();
  Names unfit = {kRescuedColumn, kLoadedAtColumn, kValidFromColumn, kValidToColumn};
  keyed_ = !position_.source.key.empty();
  // The source no longer sends these, so no row could be recognised by them.
  if (!keyed_) unfit.append_range(position_.retired);
  std::vector<Column> columns;
  for (const auto& field : own.table->schema()->fields()) {
    if (!Contains(unfit, field->name())) columns.push_back({field->name(), field->type()});
  }
  const auto bound = Bind(where, columns);
  if (!bound) return WithContext("--where", bound.error());
  const auto of_source = InSourceNames(*bound, own, job_.settings.mask);
  if (!of_source) return WithContext("--where", of_source.error());
  for (const Holder& holder : holders_) {
    matches_.emplace_back(holder, *of_source, own.masks, job_.settings.mask);
  }

  context.progress->Step("searching");
  columns_ = keyed_ ? position_.source.key : ColumnsOf(*bound);
  if (keeps_out_ && !ColumnsOf(*bound).empty()) SPILE_TRY(CollectKeys(context));
  for (Matches& matches : matches_) {
    SPILE_TRY(matches.Find(erased_, doubtful_, *database_, context));
    const Holder& holder = matches.holder();
    if (!matches.blind() || keys_ == 0 || holder.tag.empty() || holder.table->rows() == 0) continue;
    return Fail(ErrorKind::kData,
                "the rows cannot be found in {}, because {}. Nothing was changed. Save what you "
                "need of it, and run `spile tag {} --remove`",
                holder.Describe(), Join(matches.gaps(), ", and "), holder.tag);
  }
  return {};
}

Status Erasure::VisitKeys(const ErasedKey& key, const Context& context,
                          const std::function<void(const Matches::RowKey&)>& visit) const {
  for (const Matches& matches : matches_) {
    SPILE_TRY(matches.VisitKeys(key, visit, *database_, context));
  }
  return {};
}

Status Erasure::CollectKeys(const Context& context) {
  constexpr size_t kMaxExamples = 20;
  const Holder& own = holders_.back();
  ErasedKey key;
  for (const std::string& name : columns_) {
    const auto field = FindField(*own.table->schema(), name);
    if (!field) {
      return Fail(ErrorKind::kData, Remedy::kRun, "it lacks {} of its key; bring it up to date",
                  name);
    }
    const std::string source = SourceOf(own.settings.sources, name);
    key.push_back({source, FormOf(*field->type(), source, own.settings, own.masks)});
  }
  const size_t index = std::ranges::find(erased_.keys, key) - erased_.keys.begin();
  const bool is_new = index == erased_.keys.size();
  if (is_new) erased_.keys.push_back(key);
  std::set<Key> named;
  std::set<Key> matched;
  std::set<std::vector<bool>> shapes;
  SPILE_TRY(VisitKeys(key, context, [&](const Matches::RowKey& row) {
    if (row.partial && keyed_) shapes.insert(NullsOf(row.cells));
    if (row.matches) matched.insert(row.cells);
    if (row.matches && !row.shared) named.insert(row.cells);
  }));
  const WholeKeyScan scan = [&](const auto& visit) {
    return VisitKeys(key, context, [&](const Matches::RowKey& row) {
      if (!row.partial) visit(row.cells);
    });
  };
  SPILE_ASSIGN(const KeyLinks links, LinkKeys(std::move(matched), shapes, scan));
  named.insert_range(links.whole);
  const auto add = [&](const Key& cells) {
    const std::string hash = erased_.HashOf(index, cells);
    if (erased_.hashes.insert(hash).second) added_.push_back(hash);
  };
  std::ranges::for_each(named, add);
  std::ranges::for_each(links.partial, add);
  for (const Key& cells : links.doubtful) doubtful_.insert(erased_.HashOf(index, cells));
  std::erase_if(named, [&](const Key& cells) { return links.partial.contains(cells); });
  if (is_new && named.empty()) erased_.keys.pop_back();
  keys_ = std::ssize(named);
  examples_.assign_range(named | std::views::take(kMaxExamples));
  std::ranges::sort(added_);  // The order of the keys would tell something of them.
  return {};
}

Result<std::optional<std::string>> Erasure::PositionAfter(const Matches& matches) const {
  const Holder& holder = matches.holder();
  auto stored = holder.table->position();
  if (holder.kind != Holder::Kind::kTable || !keeps_out_ || !stored) return stored;
  SPILE_ASSIGN(auto position, Position::FromJson(stored));
  Names key;
  for (const std::string& name : position->source.key) {
    key.push_back(SourceOf(holder.settings.sources, name));
  }
  erased_.RemoveFrom(*position, key);
  if (holder.tag.empty()) {
    ++position->erasures;  // So no load that was planned before can be resumed.
    position->erased_in_source += matches.current_rows();
  }
  // A commit vouches for the rows, and only a run can do that after another program's.
  if (holder.table->edited()) {
    position->coverage.ForgetDigests();
    position->coverage.ForgetComparisons();
  }
  position->coverage.held.reset();
  if (holder.table->overwritten()) position->bookmarks.clear();
  return position->ToJson();
}

bool Erasure::IsNew() const { return keeps_out_ ? !added_.empty() : matches_.back().rows() > 0; }

Status Erasure::Remove(const Context& context) {
  context.progress->Step("erasing");
  if (IsNew()) erased_.latest = context.clock->Now();
  if (keeps_out_) SPILE_TRY(RecordErasure(job_, erased_, added_, context));
  for (const Matches& matches : matches_) {
    SPILE_ASSIGN(const auto position, PositionAfter(matches));
    SPILE_TRY(matches.Remove(job_.destination->Merges(), position, *database_, context));
  }
  return {};
}

}  // namespace spile
