#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sync/simulation/past.h"
#include "sync/simulation/scenario.h"

// What a table must hold after a commit, given what it held before and what the source holds.
namespace spile::simulation {

using Rows = std::vector<Row>;

/// A table and its `_deleted` one, with the columns' names as they are stored.
struct Contents {
  Names columns;
  Rows rows;
  Rows deleted;
  Rows versions;  ///< Of a history, whose `rows` are the current ones without their times.
};

/// What a commit promises, by the number of an order.
struct Promise {
  /// Its rows are as in the source.
  std::function<bool(int64_t)> current;

  /// It has had only one state since the oldest read that the commit may hold.
  std::function<bool(int64_t)> settled;

  bool finds_deletes = false;  ///< No settled row remains that the source lacks.
  bool allows_mass_delete = false;
};

/// How the table differs from the source, in keys.
struct Differences {
  int64_t missing = 0;
  int64_t extra = 0;
  int64_t changed = 0;

  bool Agrees(bool may_have_extra) const {
    return missing + changed == 0 && (may_have_extra || extra == 0);
  }
};

inline bool IsMassDelete(int64_t lost, int64_t of) {
  return lost > 0 && (lost == of || (lost > 20 && lost * 10 > of));
}

class Model {
 public:
  using Id = std::pair<int64_t, std::string>;  ///< An order's number, and perhaps an item's.
  using State = std::map<Id, Row>;

  explicit Model(const Scenario& scenario) : scenario_(scenario) {}

  const Contents& contents() const { return contents_; }

  /// Begins a new table.
  void Forget() {
    contents_ = {};
    names_.clear();
    stored_.clear();
    past_ = {};
  }

  /// The source's rows that belong in the table.
  State Wanted() const {
    State wanted;
    for (const auto& [key, row] : scenario_.data().rows) {
      if (scenario_.Matches(row)) wanted[IdOf(row)] = Plain(row);
    }
    return wanted;
  }

  /// Requires that each key stands in the table's `rows` as it does in one of the `states`.
  void RequireAmong(const Rows& rows, std::span<const State> states, std::string_view claim) const {
    const Names copied = scenario_.Copied();
    const Versions stored = ByKey(rows);
    std::set<Id> ids;
    for (const auto& [id, versions] : stored) ids.insert(id);
    for (const auto& [id, row] : states.back()) ids.insert(id);
    for (const Id& id : ids) {
      const Rows& held = Find(stored, id);
      const auto agrees = [&](const State& state) {
        if (!state.contains(id)) return held.empty() || scenario_.table.KeepsHistory();
        return !held.empty() && Agree(held.back(), state.at(id), copied);
      };
      Require(std::ranges::any_of(states, agrees) && (scenario_.appends() || held.size() <= 1),
              "order {} {} belies {}\n table:  {}\n source: {}", id.first, id.second, claim,
              Show(held), states.back().contains(id) ? Show({states.back().at(id)}) : "none");
    }
  }

  Differences Compare() const {
    const Names copied = scenario_.Copied();
    const std::map<Id, Row> wanted = Wanted();
    Differences found;
    for (const auto& [id, row] : wanted) {
      if (!stored_.contains(id)) {
        ++found.missing;
      } else if (!Agree(stored_.at(id).back(), row, copied)) {
        ++found.changed;
      }
    }
    found.extra = std::ssize(stored_) - (std::ssize(wanted) - found.missing);
    return found;
  }

  /// Checks the table after a commit, and takes it as the start of the next.
  void Judge(Contents contents, const Promise& promise) {
    const Names copied = scenario_.Copied();
    NameColumns(copied);
    CheckColumns(contents.columns);
    const Versions before = std::exchange(stored_, ByKey(contents.rows));
    const std::map<Id, Row> wanted = Wanted();
    std::set<Id> ids;
    for (const auto& [id, rows] : before) ids.insert(id);
    for (const auto& [id, rows] : stored_) ids.insert(id);
    for (const auto& [id, row] : wanted) ids.insert(id);
    const Versions states = States();
    int64_t lost = 0;
    for (const Id& id : ids) {
      const Case one{id,
                     Find(before, id),
                     Find(stored_, id),
                     wanted.contains(id) ? &wanted.at(id) : nullptr,
                     promise.settled(id.first),
                     copied};
      CheckValues(one, Find(states, id), promise);
      if (scenario_.appends()) {
        CheckVersions(one);
      } else if (scenario_.table.deletes == Deletes::kKeep) {
        CheckKept(one);
      }
      if (one.now.empty() && !one.old.empty()) ++lost;
    }
    Require(promise.allows_mass_delete || !IsMassDelete(lost, std::ssize(contents_.rows)),
            "{} of {} rows were deleted unasked", lost, contents_.rows.size());
    CheckDeleted(contents.deleted, before, promise);
    JudgeHistory(contents.versions);
    contents_ = std::move(contents);
  }

  /// Requires that a history still shows all that it has shown, each as of its time.
  void JudgeHistory(const Rows& versions) {
    Past::Versions by_key;
    for (const Row& stored : versions) {
      Row row = FromStored(stored);
      by_key[IdOf(row)].push_back(Past::VersionOf(stored, row));
    }
    if (scenario_.writes_history()) past_.Judge(std::move(by_key));
  }

 private:
  using Versions = std::map<Id, Rows>;  ///< Oldest first, by the source's column names.

  /// One key before and after the commit.
  struct Case {
    Id id;
    const Rows& old;
    const Rows& now;
    const Row* wanted;  ///< Null if the source has no such row for the table.
    bool settled;
    const Names& copied;

    void Require(bool holds, std::string_view rule) const {
      if (holds) return;
      simulation::Require(false, "order {} {}: {}\n before: {}\n after:  {}\n source: {}", id.first,
                          id.second, rule, Show(old), Show(now), wanted ? Show({*wanted}) : "none");
    }
  };

  static std::string Show(const Rows& rows) {
    std::string text;
    for (const Row& row : rows) {
      text += "{";
      for (const auto& [column, cell] : row) text += Format(" {}={}", column, cell);
      text += " }";
    }
    return text;
  }

  static const Rows& Find(const Versions& versions, const Id& id) {
    static const Rows none;
    const auto found = versions.find(id);
    return found == versions.end() ? none : found->second;
  }

  static Id IdOf(const Row& row) {
    return {std::stoll(row.at("Order")), row.contains("Item") ? row.at("Item") : ""};
  }

  /// Gives numbers the one form that they have under every `types`.
  static Row Plain(Row row) {
    for (const char* column : {"Order", "Amount"}) {
      if (row.contains(column)) row[column] = Format("{}", std::stod(row[column]));
    }
    return row;
  }

  static bool Agree(const Row& left, const Row& right, const Names& columns) {
    return fake::KeyOf(left, columns) == fake::KeyOf(right, columns);
  }

  /// Whether `whole` has every value of `part`.
  static bool Holds(const Row& whole, const Row& part) {
    return std::ranges::includes(whole, part);
  }

  /// Every state that each row of the source has ever had.
  Versions States() const {
    Versions states;
    for (const auto& record : scenario_.data().log) {
      states[IdOf(record.row)].push_back(Plain(record.row));
    }
    return states;
  }

  /// A table that keeps history also keeps its old columns, which give way to new names.
  void NameColumns(const Names& copied) {
    const auto& renames = scenario_.table.rename;
    std::map<std::string, std::string> names;
    for (const std::string& column : copied) {
      names[column] = renames.contains(column) ? renames.at(column) : column;
    }
    const auto uses = [](const auto& map, const std::string& name) {
      return std::ranges::any_of(map, [&](const auto& entry) { return entry.second == name; });
    };
    for (auto [column, name] : names_) {
      if (names.contains(column) || !scenario_.table.HoldsOldValues()) continue;
      if (uses(names, name)) {
        while (uses(names, name) || uses(names_, name)) name += "_old";
      }
      names[column] = name;
    }
    names_ = std::move(names);
  }

  void CheckColumns(const Names& stored) const {
    std::set<std::string> wanted = {kRescuedColumn};
    for (const auto& [column, name] : names_) wanted.insert(name);
    if (scenario_.appends()) wanted.insert("_loaded_at");
    Require(wanted == std::set(stored.begin(), stored.end()), "the columns are {}, not {}",
            Join(stored, ","), Join(Names(wanted.begin(), wanted.end()), ","));
  }

  /// A stored row by the source's names. In `_deleted`, other types lie beside their column.
  Row FromStored(const Row& stored) const {
    Row row;
    for (const auto& [column, name] : names_) {
      for (const char* suffix : {"", "_string", "_bigint", "_decimal"}) {
        if (const auto cell = stored.find(name + suffix); cell != stored.end()) {
          row.emplace(column, cell->second);
        }
      }
    }
    return Plain(std::move(row));
  }

  Versions ByKey(Rows rows) const {
    std::ranges::stable_sort(rows, {}, [](const Row& row) {
      return row.contains("_loaded_at") ? ParseTimestamp(row.at("_loaded_at")).micros : 0;
    });
    Versions versions;
    for (const Row& stored : rows) {
      Row row = FromStored(stored);
      versions[IdOf(row)].push_back(std::move(row));
    }
    return versions;
  }

  void CheckValues(const Case& one, const Rows& states, const Promise& promise) const {
    one.Require(scenario_.appends() || one.now.size() <= 1, "its key repeats");
    if (one.wanted != nullptr && promise.current(one.id.first)) {
      one.Require(!one.now.empty() && Agree(one.now.back(), *one.wanted, one.copied),
                  "it is not current");
    }
    if (one.wanted == nullptr && one.settled) {
      one.Require(one.now.empty() || !promise.finds_deletes || scenario_.table.KeepsHistory(),
                  "it should be gone");
    }
    if (one.now.empty() || (!one.old.empty() && Holds(one.old.back(), one.now.back())) ||
        scenario_.table.KeepsHistory()) {
      return;
    }
    const auto is_source = [&](const Row& state) {
      return Agree(state, one.now.back(), one.copied);
    };
    one.Require(std::ranges::any_of(states, is_source), "the source never held that");
  }

  void CheckVersions(const Case& one) const {
    one.Require(one.now.size() >= one.old.size(), "a version is lost");
    for (size_t i = 0; i < one.now.size(); ++i) {
      one.Require(i >= one.old.size() || Holds(one.now[i], one.old[i]), "a version has changed");
      one.Require(i == 0 || i < one.old.size() || one.now[i] != one.now[i - 1],
                  "a version repeats");
    }
    // A feed tells of every version, and a read only of the latest.
    if (!one.settled || scenario_.follows_feed()) return;
    const bool known = one.wanted == nullptr ||
                       (!one.old.empty() && Agree(one.old.back(), *one.wanted, one.copied));
    one.Require(one.now.size() <= one.old.size() + (known ? 0 : 1), "it has a surplus version");
  }

  void CheckKept(const Case& one) const {
    one.Require(one.old.empty() || !one.now.empty(), "it was not kept");
    if (one.wanted == nullptr && one.settled && !scenario_.follows_feed()) {
      one.Require(one.now == one.old, "a kept row has changed");
    }
    if (one.old.empty() || scenario_.writes_history()) return;
    Names retired;
    for (const auto& [column, name] : names_) {
      if (!Contains(one.copied, column)) retired.push_back(column);
    }
    one.Require(Agree(one.old[0], one.now[0], retired), "a retired column has lost its value");
  }

  void CheckDeleted(const Rows& deleted, const Versions& before, const Promise& promise) const {
    Require(deleted.size() >= contents_.deleted.size(), "_deleted has lost rows");
    const bool moves =
        scenario_.table.write == Write::kMerge && scenario_.table.deletes == Deletes::kMove;
    if (!moves) return;
    const Versions saved = ByKey(deleted);
    for (const auto& [id, old] : before) {
      if (stored_.contains(id) || !promise.settled(id.first)) continue;
      for (Row row : old) {
        std::erase_if(row, [&](const auto& cell) { return !names_.contains(cell.first); });
        const auto is_it = [&](const Row& other) { return Holds(other, row); };
        Require(std::ranges::any_of(Find(saved, id), is_it), "_deleted lacks {}; it has {}",
                Show({row}), Show(Find(saved, id)));
      }
    }
  }

  const Scenario& scenario_;
  Contents contents_;
  std::map<std::string, std::string> names_;  ///< The table's name for each source column.
  Versions stored_;
  Past past_;
};

}  // namespace spile::simulation
