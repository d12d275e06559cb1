#include "spile/importer/session.h"

#include <algorithm>

namespace spile::importer {
namespace {

constexpr int64_t kMaxExpansionMebibytes = 512;

}  // namespace

bool Session::Spend(int64_t weight, const Value& where) {
  if (status_) status_ = context_.Check();
  spent_ += weight;
  if (status_ && spent_ > kMaxExpansionMebibytes << 20) {
    Stop("{}: with its loops and expressions, the export expands past the limit of {} MiB",
         where.Place(), kMaxExpansionMebibytes);
  }
  return status_.has_value();
}

std::optional<Value> Session::Argument(const std::string& name, bool structured) {
  asked_.insert(name);
  const auto found = request_.arguments.find(name);
  if (found == request_.arguments.end()) return std::nullopt;
  if (!structured) return Value::Text(found->second);
  auto parsed = ParseJson(found->second, "--param " + name, kMaxExpansionMebibytes << 20);
  if (!parsed) Stop("{}", parsed.error().message);
  return std::move(parsed).value_or(Value());
}

Status Session::Finish() {
  SPILE_TRY(status_);
  for (const auto& [index, reason] : superseded_) {
    Entry& entry = report.entries[index];
    if (entry.outcome != Outcome::kNotTranslated) continue;
    entry.outcome = Outcome::kNotNeeded;
    entry.details = {reason};
  }
  for (const auto& [name, value] : request_.arguments) {
    if (asked_.contains(name)) continue;
    return Fail(ErrorKind::kUsage, "the export leaves no parameter or Lookup '{}' open{}",
                Abbreviate(name), DidYouMean(name, Names(asked_.begin(), asked_.end())));
  }
  return {};
}

Value Session::Parameter(const Value& declaration, const Value& given, const std::string& owner) {
  const std::string& name = declaration.key;
  const std::string type = Lower(declaration["type"].text);
  const bool secure = type.starts_with("secure");
  if (!secure) {
    const bool structured = Contains(Names{"array", "object", "int", "bool"}, type);
    if (const auto argument = Argument(name, structured)) return argument->Named(name);
    if (given.kind != Value::Kind::kNull) return given.Named(name);
  }
  const std::string what =
      Format("the {}parameter {}{}{}", secure ? "secure " : "", Abbreviate(name),
             owner.empty() ? "" : " of " + Abbreviate(owner), secure ? "" : ", which has no value");
  const std::string file = declaration.file ? *declaration.file : "";
  return Value::Text(unknowns.Setting(file + "\n" + owner, owner,
                                      {.what = what, .label = name, .parameter = !secure}))
      .Named(name);
}

size_t Session::EntryFor(const Value& definition, Entry entry) {
  const auto [found, fresh] =
      entries_.try_emplace(definition.children.get(), report.entries.size());
  if (fresh) {
    entry.pipeline = unknowns.Show(entry.pipeline);
    entry.name = unknowns.Show(entry.name);
    entry.type = unknowns.Show(entry.type);
    entry.place = definition.Place();
    report.entries.push_back(std::move(entry));
  }
  return found->second;
}

void Session::Record(size_t entry, Outcome outcome, const Names& details) {
  Entry& recorded = report.entries[entry];
  if (outcome == Outcome::kNotNeeded && recorded.outcome != outcome) return;
  if (recorded.outcome == Outcome::kNotNeeded && recorded.outcome != outcome) {
    recorded.details.clear();
  }
  recorded.outcome = std::max(recorded.outcome, outcome);
  for (const std::string& detail : details) {
    AddMissing(recorded.details, Names{unknowns.Show(detail)});
  }
}

}  // namespace spile::importer
