#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "spile/core/calendar.h"
#include "sync/simulation/company.h"

namespace spile::simulation {

/// The current rows that a history has had after each run. `Model` has held those against the
/// source, so a history that still shows each as of its time equals what the source then held.
class Past {
 public:
  struct Version {
    Micros from = 0;
    Micros to = 0;
    Row row;
  };
  using Versions = std::map<std::pair<int64_t, std::string>, std::vector<Version>>;

  static Version VersionOf(const Row& stored, const Row& values) {
    const auto time = [&](const char* column) { return ParseTimestamp(stored.at(column)).micros; };
    return {time("_valid_from"), stored.contains("_valid_to") ? time("_valid_to") : kOpen, values};
  }

  void Judge(Versions history) {
    const Micros before = states_.empty() ? kOpen : states_.back().first;
    Micros latest = 0;
    for (auto& [id, versions] : history) {
      std::ranges::sort(versions, {}, &Version::from);
      const Version* last = nullptr;
      for (const Version& version : versions) {
        Require(version.from < version.to && (last == nullptr || last->to <= version.from),
                "versions of order {} overlap", id.first);
        Require(last == nullptr || last->to < version.from || version.from <= before ||
                    last->row != version.row,
                "order {} has a new version that is like its last", id.first);
        latest = std::max(latest, version.to == kOpen ? version.from : version.to);
        last = &version;
      }
    }
    // A new column is filled in the versions that are current, so those may have gained values.
    const auto holds = [](const auto& now, const auto& then) {
      return now.first == then.first && std::ranges::includes(now.second, then.second);
    };
    for (const auto& [time, state] : states_) {
      Require(std::ranges::equal(AsOf(history, time), state, holds),
              "the history no longer shows what it held at {}", FormatTimestamp(time));
    }
    states_.emplace_back(latest, AsOf(history, latest));
  }

 private:
  using State = std::map<Versions::key_type, Row>;

  static constexpr Micros kOpen = INT64_MAX;

  static State AsOf(const Versions& history, Micros time) {
    State state;
    for (const auto& [id, versions] : history) {
      for (const Version& version : versions) {
        if (version.from <= time && time < version.to) state[id] = version.row;
      }
    }
    return state;
  }

  std::vector<std::pair<Micros, State>> states_;
};

}  // namespace spile::simulation
