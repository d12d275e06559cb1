#include <map>
#include <set>

#include <rapidcheck.h>

#include "commit/loads.h"

namespace spile {
namespace {

using namespace write_modes;

struct Change {
  std::string key;
  std::string value;
  bool deletes = false;

  std::string Row() const { return key + "|" + value; }
};

/// What loads mean, with no files and no SQL.
struct Model {
  std::multimap<std::string, std::string> rows;
  std::map<std::string, std::string> newest;
  bool has_times = false;  // Whether the table has `_loaded_at`.
  std::set<std::string> saved;

  std::string Apply(const Load& load, const std::vector<Change>& changes) {
    has_times = load.mode == kAppendVersions;
    if (!has_times) newest.clear();
    if (load.mode == kMerge) return Merge(load, changes);
    if (load.mode == kAppendVersions) return AppendVersions(load, changes);
    const int64_t before = std::ssize(rows);
    if (load.mode == kReplace) rows.clear();
    int inserted = 0;
    for (const Change& change : changes) {
      if (change.deletes) continue;
      rows.emplace(change.key, change.value);
      ++inserted;
    }
    return Format("+{} ~0 -{}", inserted, std::max<int64_t>(before - std::ssize(rows), 0));
  }

  std::string AppendVersions(const Load& load, std::vector<Change> changes) {
    std::erase_if(changes, [](const Change& change) { return change.deletes; });
    int inserted = 0;
    for (auto change = changes.begin(); change != changes.end(); ++change) {
      const bool last =
          !std::ranges::contains(change + 1, changes.end(), change->key, &Change::key);
      if (!load.feed && !last) continue;
      // Rows that came without a time may each be the newest.
      const bool known = newest.contains(change->key) ? newest[change->key] == change->value
                                                      : Contains(Rows(), change->Row());
      newest[change->key] = change->value;
      if (known) continue;
      rows.emplace(change->key, change->value);
      ++inserted;
    }
    return Format("+{} ~0 -0", inserted);
  }

  std::string Merge(const Load& load, const std::vector<Change>& changes) {
    const bool keep = load.deletes == Deletes::kKeep;
    std::map<std::string, std::string> after;
    if (!load.whole || keep) after.insert(rows.begin(), rows.end());
    for (const Change& change : changes) {
      if (!change.deletes) after[change.key] = change.value;
      if (change.deletes && !keep) after.erase(change.key);
    }
    int updated = 0;
    int deleted = 0;
    for (const auto& [key, value] : rows) {
      if (after.contains(key)) {
        updated += after[key] != value;
        continue;
      }
      ++deleted;
      if (load.deletes == Deletes::kMove) saved.insert(key + "|" + value);
    }
    const int64_t inserted = std::ssize(after) - std::ssize(rows) + deleted;
    rows = {after.begin(), after.end()};
    return Format("+{} ~{} -{}", inserted, updated, deleted);
  }

  Names Rows() const {
    Names all;
    for (const auto& [key, value] : rows) all.push_back(key + "|" + value);
    return Sorted(all);
  }

  bool KeysAreUnique() const {
    return std::ranges::all_of(rows, [&](const auto& row) { return rows.count(row.first) == 1; });
  }
};

template <typename T>
T OneOf(const std::vector<T>& choices) {
  return choices[*rc::gen::resize(100, rc::gen::inRange<size_t>(0, choices.size()))];
}

void ApplyRandomLoad(const LoadedLake& lake, Model& model) {
  const auto* const method = model.KeysAreUnique() && !model.has_times
                                 ? OneOf<const WriteMode*>({kMerge, kMerge, kMerge, kMerge, kMerge,
                                                            kReplace, kAppendVersions, kAppend})
                                 : OneOf<const WriteMode*>({kReplace, kAppendVersions});
  const bool whole = method == kReplace || OneOf<int>({0, 0, 1}) == 1;
  std::vector<Change> changes;
  std::vector<Names> parts(OneOf<int>({0, 1, 2, 3}));
  for (Names& part : parts) {
    const bool marked = !whole && OneOf<int>({0, 1}) == 1;
    for (int count = OneOf<int>({0, 1, 3, 6}); count > 0; --count) {
      const Change change{OneOf(Names{"~", "-1", "0", "7"}) + "|" + OneOf(Names{"~", "", "k"}),
                          OneOf(Names{"~", "a", "b"}), marked && OneOf<int>({0, 1}) == 1};
      if (whole && std::ranges::contains(changes, change.key, &Change::key)) continue;
      changes.push_back(change);
      part.push_back(marked ? Format("{}|{}", change.Row(), change.deletes) : change.Row());
    }
  }
  Load load = lake.Make(method, parts, whole);
  load.deletes = OneOf<Deletes>({Deletes::kMove, Deletes::kRemove, Deletes::kKeep});
  load.feed = OneOf<int>({0, 1}) == 1;
  load.allow_mass_delete = true;
  load.position = OneOf(Names{"p", "q"});
  RC_ASSERT(lake.Do(load) == model.Apply(load, changes));
  RC_ASSERT(lake.Open()->position() == load.position);
}

TEST(Apply, AgreesWithAModel) {
  // A case takes a dozen commits, so there are fewer cases than elsewhere.
  auto parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess /= 10;
  const auto property = [] {
    LoadedLake lake;
    lake.columns = "a integer; b string; v string";
    lake.key = {"a", "b"};
    Model model;
    for (int step = 0; step < 12; ++step) {
      ApplyRandomLoad(lake, model);
      if (OneOf<int>({0, 0, 0, 1}) == 1) Must(lake.Open()->Maintain({.retention = 0}, {}));
      RC_ASSERT(lake.Versions() == model.Rows());
    }
    RC_ASSERT(lake.Saved() == Names(model.saved.begin(), model.saved.end()));
    RC_ASSERT(lake.Strays().empty());
  };
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace
}  // namespace spile
