#include <nlohmann/json.hpp>

#include "spile/source/odata/scan.h"

namespace spile::odata {

NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::kUnproven, nullptr},
                                       {Verdict::kWrong, "wrong"},
                                       {Verdict::kSuperset, "loose"},
                                       {Verdict::kExact, "exact"}})

namespace {

constexpr int kVerdictsVersion = 1;

/// A service's code changes now and then. A fault may have been a fluke, and makes runs slower.
Micros Lifetime(Verdict verdict) { return verdict == Verdict::kWrong ? kDay : 7 * kDay; }

/// The entries of a file that still hold; none if it is missing, damaged or of another version.
nlohmann::json CurrentVerdicts(Storage& storage, const std::string& file) try {
  const auto stored = nlohmann::json::parse(storage.Read(file).value_or(""));
  auto current = nlohmann::json::object();
  if (stored.at("version") != kVerdictsVersion) return current;
  for (const auto& [name, entry] : stored.at("verdicts").items()) {
    const Micros at = entry.at("at");
    if (at <= Now() && at > Now() - Lifetime(entry.at("verdict"))) current[name] = entry;
  }
  return current;
} catch (const nlohmann::json::exception&) {
  return nlohmann::json::object();
}

}  // namespace

Verdicts::Verdicts(const std::string& state_folder, const std::string& subject)
    : file_(Format("{:016x}.json", std::hash<std::string>()(subject))) {
  if (state_folder.empty()) return;
  storage_ = LocalStorage(state_folder + "/proofs");
  const nlohmann::json current = CurrentVerdicts(*storage_, file_);
  for (const auto& [name, entry] : current.items()) verdicts_[name] = entry["verdict"];
}

std::optional<Verdict> Verdicts::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = verdicts_.find(name);
  return found == verdicts_.end() ? std::nullopt : std::optional(found->second);
}

void Verdicts::Set(const std::string& name, Verdict verdict) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(verdicts_[name], verdict) == verdict || !storage_) return;
  // Another table may read the same resource.
  nlohmann::json all = CurrentVerdicts(*storage_, file_);
  all[name] = {{"verdict", verdict}, {"at", Now()}};
  if (verdict == Verdict::kUnproven) all.erase(name);
  const nlohmann::json file = {{"version", kVerdictsVersion}, {"verdicts", all}};
  std::ignore =
      storage_->Put(file_, file.dump(1, ' ', false, nlohmann::json::error_handler_t::replace));
}

Result<Verdict> Verdicts::GetOrProve(const std::string& name,
                                     const std::function<Result<Verdict>()>& prove) {
  const std::scoped_lock lock(proving_);
  const Verdict known = Find(name).value_or(Verdict::kUnproven);
  if (known != Verdict::kUnproven) return known;
  SPILE_ASSIGN(const Verdict verdict, prove());
  Set(name, verdict);
  return verdict;
}

}  // namespace spile::odata
