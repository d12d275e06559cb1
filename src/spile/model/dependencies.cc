#include "spile/model/dependencies.h"

#include <algorithm>
#include <set>

#include "spile/catalog/true_amount.h"

namespace spile::model {
namespace {

bool NeedsCurrencies(const TableSpec& table) {
  return UsesTrueAmount(table.where) ||
         std::ranges::any_of(table.columns, UsesTrueAmount, &ColumnSpec::value) ||
         std::ranges::any_of(table.joins, UsesTrueAmount, &JoinSpec::on);
}

/// `JOB.` of `JOB.TABLE`; empty for an input.
std::string OwnerOf(const std::string& source) {
  return Lower(source.substr(0, source.rfind('.') + 1));
}

}  // namespace

std::string FullName(const Definition& model, const TableSpec& table) {
  return model.name + "." + table.name;
}

Result<std::string> ResolveSource(std::string_view name, const Names& known) {
  std::string advice = DidYouMean(name, known);
  for (const std::string& candidate : known) {
    if (EqualsIgnoringCase(candidate, name)) return candidate;
    if (EqualsIgnoringCase(AliasOf(candidate), AliasOf(name))) {
      advice = Format("; did you mean {}?", candidate);
    }
  }
  return Fail(ErrorKind::kUsage, "there is no table or input {}{}", Abbreviate(name), advice);
}

std::vector<NamedSource> NamedSources(const TableSpec& table, const Names& known) {
  std::vector<NamedSource> sources = {{PrimaryAlias(table), table.from}};
  for (const JoinSpec& join : table.joins) sources.push_back({join.alias, join.table});
  for (auto& [alias, name] : sources) {
    if (!Contains(known, name)) name = ResolveSource(name, known).value_or(name);
  }
  return sources;
}

bool UsesTrueAmount(std::string_view sql) { return Lower(sql).contains(kTrueAmount); }

Result<std::string> CurrenciesOf(const Definition& model, const Names& known) {
  if (!model.currencies.empty()) return ResolveSource(model.currencies, known);
  Names copies = known;
  std::erase_if(copies, [](const std::string& name) { return Lower(AliasOf(name)) != "tcurx"; });
  if (copies.empty()) return Fail(ErrorKind::kUsage, "true_amount needs SAP's table TCURX");
  if (copies.size() == 1) return copies.front();
  std::set<std::string> owners = {""};
  for (const TableSpec& table : model.tables) {
    for (const NamedSource& source : NamedSources(table, {})) owners.insert(OwnerOf(source.name));
  }
  Names near = copies;
  std::erase_if(near, [&](const std::string& name) { return !owners.contains(OwnerOf(name)); });
  if (near.size() == 1) return near.front();
  return Fail(ErrorKind::kUsage, "true_amount could read any of {}", Join(copies, ", "));
}

Names NeedsOf(const Definition& model, const TableSpec& table, const Names& known) {
  Names wanted = NamesIn(NamedSources(table, known));
  if (NeedsCurrencies(table)) wanted.push_back(CurrenciesOf(model, known).value_or(""));
  for (const Relationship& relationship : table.relationships) {
    if (relationship.enforce && !EqualsIgnoringCase(relationship.table, table.name)) {
      wanted.push_back(model.name + "." + relationship.table);
    }
  }
  Names needs;
  for (const std::string& name : wanted) {
    if (const auto found = ResolveSource(name, known)) AddMissing(needs, Names{*found});
  }
  return needs;
}

Names InOrderOfNeed(const Names& wanted, const std::function<Names(const std::string&)>& needs) {
  Names ordered;
  std::set<std::string> seen;
  const std::function<void(const std::string&)> visit = [&](const std::string& name) {
    if (!seen.insert(name).second) return;
    std::ranges::for_each(needs(name), visit);
    ordered.push_back(name);
  };
  std::ranges::for_each(wanted, visit);
  return ordered;
}

}  // namespace spile::model
