#include "spile/source/abap/read_table/column_groups.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace spile::abap {
namespace {

constexpr char kAdvice[] = "`reader: addon` can read it";

int WidthOf(const FieldList& fields) {
  int width = 0;
  for (const Field* field : fields) width += field->length;
  return width;
}

/// Whether the classic function cuts most values of this field.
bool IsUsuallyCut(const Field& field) {
  const StorageType storage = field.storage();
  return storage == StorageType::kBytes || storage == StorageType::kFloat ||
         storage == StorageType::kDecfloat || (field.IsStamp() && field.decimals > 0);
}

bool IsUnbounded(const Field& field) {
  return field.storage() == StorageType::kString || field.length == 0;
}

/// One text for a row's key, which stands in the first `width` columns.
void JoinKey(const Rows& rows, size_t width, size_t row, std::string& key) {
  key.clear();
  for (size_t i = 0; i < width; ++i) {
    const std::string_view cell = rows.columns[i][row];
    key.append(cell).append({static_cast<char>(0xFF)});  // No UTF-8 holds that byte.
  }
}

}  // namespace

/// One attempt at a page. The first group says which rows it has.
class ColumnGroups::Join {
 public:
  /// The incomplete rows by key, each with the reason.
  using Gaps = std::map<std::string, std::string>;

  Join(const ColumnGroups& groups, const Condition& where, int64_t limit, const Context& context)
      : groups_(groups), where_(where), limit_(limit), context_(context) {}

  /// Answers whether the rows are within the limit.
  Result<bool> Run() {
    for (const Group& group : groups_.groups_) {
      SPILE_ASSIGN(Rows rows, groups_.Select(group, where_, limit_ + 1, context_));
      if (std::cmp_greater(rows.size(), limit_)) return false;
      SPILE_TRY(Add(group.fields, std::move(rows)));
      if (First().size() == 0) return true;
    }
    for (const Field* field : classic_) {
      if (gaps_.empty()) SPILE_TRY(Repair(*field));
    }
    return !overfull_;
  }

  const Gaps& gaps() const { return gaps_; }

  /// Call it only if there are no gaps.
  Result<Batch> Finish() {
    const Layout& layout = groups_.scan_->layout;
    PageBuilder page(layout, static_cast<int64_t>(First().size()));
    for (size_t i = 0; i < layout.fields.size(); ++i) {
      SPILE_TRY(page.Set(i, cells_[layout.fields[i]]));
    }
    return page.Finish();
  }

 private:
  static constexpr size_t kAbsent = SIZE_MAX;

  const Rows& First() const { return reads_.front(); }

  std::string Describe(size_t row) const {
    Names names;
    Key key;
    for (size_t i = 0; i < key_width_; ++i) {
      names.push_back(groups_.key_.fields[i]->name);
      key.emplace_back(First().columns[i][row]);
    }
    return DescribeKey(names, key);
  }

  void AddGap(size_t row, const std::string& why) {
    std::string key;
    JoinKey(First(), key_width_, row, key);
    gaps_.emplace(key, Format("at {}, {}", Describe(row), why));
  }

  /// For each of `rows`, its place in the first group.
  Result<std::vector<size_t>> Match(const Rows& rows) {
    std::string key;
    index_.reserve(First().size());
    for (size_t row = index_.size(); row < First().size(); ++row) {
      JoinKey(First(), key_width_, row, key);
      if (index_.emplace(key, row).second) continue;
      return Fail(ErrorKind::kData,
                  "several rows have {}, so columns that are read apart cannot be joined; {}",
                  Describe(row), kAdvice);
    }
    std::vector<size_t> places(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      JoinKey(rows, key_width_, row, key);
      const auto found = index_.find(key);
      places[row] = found == index_.end() ? kAbsent : found->second;
    }
    return places;
  }

  Status Add(const FieldList& fields, Rows read) {
    const Rows& rows = reads_.emplace_back(std::move(read));
    if (!rows.delimited)
      classic_.insert(classic_.end(), fields.begin() + std::ssize(groups_.key_.fields),
                      fields.end());
    if (reads_.size() == 1) {
      for (size_t i = 0; i < fields.size(); ++i) cells_[fields[i]] = rows.columns[i];
      return {};
    }
    SPILE_ASSIGN(const std::vector<size_t> places, Match(rows));
    std::vector<size_t> sources(First().size(), kAbsent);
    for (size_t row = 0; row < places.size(); ++row) {
      if (places[row] != kAbsent) sources[places[row]] = row;
    }
    for (size_t row = 0; row < sources.size(); ++row) {
      if (sources[row] == kAbsent)
        AddGap(row, "the row comes with some columns but not with others");
    }
    for (size_t i = key_width_; i < fields.size(); ++i) {
      std::vector<std::string_view>& cells = cells_[fields[i]];
      cells.resize(sources.size());
      for (size_t row = 0; row < sources.size(); ++row) {
        if (sources[row] != kAbsent) cells[row] = rows.columns[i][sources[row]];
      }
    }
    return {};
  }

  Group Alone(const Field& field, bool delimited) const {
    Group group{groups_.key_.fields, delimited};
    group.fields.push_back(&field);
    return group;
  }

  Result<DamagedColumn::Found> Probe(const Field& field, const Condition& also, bool delimited) {
    SPILE_ASSIGN(const Rows rows, groups_.Select(Alone(field, delimited), AllOf({where_, also}),
                                                 limit_ + 1, context_));
    overfull_ = overfull_ || std::cmp_greater(rows.size(), limit_);
    SPILE_ASSIGN(const std::vector<size_t> places, Match(rows));
    DamagedColumn::Found found;
    for (size_t row = 0; row < places.size(); ++row) {
      if (places[row] != kAbsent) found.emplace_back(places[row], rows.columns.back()[row]);
    }
    return found;
  }

  Status Repair(const Field& field) {
    std::vector<std::string_view>& cells = cells_[&field];
    const StorageType storage = field.storage();
    std::vector<size_t> suspects;
    for (size_t row = 0; row < cells.size(); ++row) {
      if (MayBeCut(field, storage, cells[row])) suspects.push_back(row);
    }
    if (suspects.empty()) return {};
    SPILE_ASSIGN(const bool has_et_data,
                 groups_.function_->HasEtData(*groups_.scan_->definition, context_));
    if (has_et_data) {
      SPILE_ASSIGN(auto found, Probe(field, {}, true));
      std::vector<bool> repaired(cells.size());
      for (auto& [row, cell] : found) {
        cells[row] = First().Keep(std::move(cell));
        repaired[row] = true;
      }
      std::erase_if(suspects, [&](size_t row) { return repaired[row]; });
    } else {
      const auto probe = [&](const Condition& also) { return Probe(field, also, false); };
      SPILE_ASSIGN(suspects, Recover({field, cells, First(), probe}, suspects));
    }
    for (const size_t row : suspects) {
      AddGap(row, Format("column {} comes as '{}', because {} cuts its values; {}, or leave it out "
                         "of `columns`",
                         field.name, Abbreviate(cells[row]), groups_.function_->name(), kAdvice));
    }
    return {};
  }

  const ColumnGroups& groups_;
  const size_t key_width_ = groups_.key_.fields.size();
  const Condition& where_;
  const int64_t limit_;
  const Context& context_;

  std::deque<Rows> reads_;
  std::unordered_map<std::string, size_t> index_;
  /// In the first group's order.
  std::unordered_map<const Field*, std::vector<std::string_view>> cells_;
  FieldList classic_;  ///< Those that did not come through ET_DATA.
  Gaps gaps_;
  bool overfull_ = false;
};

Result<ColumnGroups> ColumnGroups::Make(TableFunction& function, const Scan& scan,
                                        const Context& context) {
  ColumnGroups made(function, scan);
  const int room = function.Width() - WidthOf(scan.key);
  const auto unreadable = [&](const Field* field) {
    return IsUnbounded(*field) || field->length > room;
  };
  const auto needs_et_data = [&](const Field* field) {
    return unreadable(field) || IsUsuallyCut(*field);
  };
  const bool key_needs_et_data =
      room < 0 ||
      std::ranges::any_of(
          scan.key, [](const Field* field) { return IsUnbounded(*field) || IsUsuallyCut(*field); });
  bool has_et_data = false;
  if (key_needs_et_data || std::ranges::any_of(scan.layout.fields, needs_et_data)) {
    SPILE_ASSIGN(has_et_data, function.HasEtData(*scan.definition, context));
  }
  made.key_ = {scan.key, key_needs_et_data && has_et_data};
  Group delimited{scan.key, true};
  for (const Field* field : scan.layout.fields) {
    if (std::ranges::contains(scan.key, field)) continue;
    if (has_et_data && (key_needs_et_data || needs_et_data(field))) {
      delimited.fields.push_back(field);
      continue;
    }
    if (unreadable(field)) {
      return Fail(ErrorKind::kUsage,
                  "{} cannot carry column {} ({}); {}, or leave it out of `columns`",
                  function.name(), field->name, field->type, kAdvice);
    }
    auto group = std::ranges::find_if(made.groups_, [&](const Group& open) {
      return WidthOf(open.fields) + field->length <= function.Width();
    });
    if (group == made.groups_.end()) group = made.groups_.insert(group, {scan.key});
    group->fields.push_back(field);
  }
  if (delimited.fields.size() > scan.key.size()) made.groups_.push_back(std::move(delimited));
  if (made.groups_.empty()) made.groups_.push_back(made.key_);
  return made;
}

Result<Rows> ColumnGroups::Select(const Group& group, const Condition& where, int64_t limit,
                                  const Context& context) const {
  SPILE_ASSIGN(
      Rows rows,
      function_->Select({scan_->definition, group.fields, where, limit, group.delimited}, context));
  for (size_t i = 0; i < key_.fields.size() && !rows.delimited; ++i) {
    const Field& field = *key_.fields[i];
    const StorageType storage = field.storage();
    for (const std::string_view cell : rows.columns[i]) {
      if (!MayBeCut(field, storage, cell)) continue;
      return Fail(ErrorKind::kData,
                  "key column {} comes as '{}', because {} cuts its values, and so could make two "
                  "keys one; {}",
                  field.name, Abbreviate(cell), function_->name(), kAdvice);
    }
  }
  return rows;
}

Result<std::vector<StoredKey>> ColumnGroups::Keys(const Condition& where, int64_t limit,
                                                  const Context& context) const {
  SPILE_ASSIGN(const Rows rows, Select(key_, where, limit, context));
  std::vector<StoredKey> keys(rows.size());
  for (const auto& column : rows.columns) {
    for (size_t row = 0; row < keys.size(); ++row) keys[row].emplace_back(column[row]);
  }
  return keys;
}

Result<std::optional<Batch>> ColumnGroups::Read(const Condition& where, int64_t limit,
                                                const Context& context) const {
  // A row may change or go between two calls. Only a gap that appears twice is an error.
  constexpr int kMaxAttempts = 3;
  Join::Gaps earlier;
  for (int attempt = 1;; ++attempt) {
    Join join(*this, where, limit, context);
    SPILE_ASSIGN(const bool fits, join.Run());
    if (!fits) return std::nullopt;
    if (join.gaps().empty()) return join.Finish();
    for (const auto& [key, why] : join.gaps()) {
      if (earlier.contains(key)) return Fail(ErrorKind::kData, "{}", why);
    }
    if (attempt == kMaxAttempts) return std::nullopt;  // A smaller range changes less.
    earlier = join.gaps();
  }
}

}  // namespace spile::abap
