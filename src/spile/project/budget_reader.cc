#include "spile/project/budget_reader.h"

#include <cstdlib>

#include "spile/settings/map_reader.h"

namespace spile::project {

Result<int64_t> ParseMemory(std::string_view text) {
  const std::string size = Lower(ReplaceAll(text, " ", ""));
  const int shift = size.ends_with("gb") ? 30 : size.ends_with("mb") ? 20 : 0;
  const int64_t number = ParseInteger(size.substr(0, size.size() - 2)).value_or(0);
  if (shift > 0 && number > 0 && number < 1'000'000 && number << shift >= 128 << 20) {
    return number << shift;
  }
  return Fail(ErrorKind::kUsage, "it takes a size of at least 128MB, such as 512MB or 4GB");
}

KeyList BudgetKeys(Budget& budget) {
  KeyList keys;
  keys.Parsed("memory", budget.bytes, ParseMemory)
      .Help("Such as `4GB`. By default three quarters of what the machine or container has.");
  keys.Integer("threads", budget.threads, 1, 1024)
      .Help("For SQL and Parquet. By default one for each processor that spile may use.");
  return keys;
}

Result<Budget> ReadBudget(const Node& section, const std::string& folder) {
  Budget budget;
  Reader reader(folder, Pass::kUse);
  settings::MapReader{section, reader}.Read(BudgetKeys(budget));
  for (const auto& [key, variable] :
       {std::pair("memory", "SPILE_MEMORY"), std::pair("threads", "SPILE_THREADS")}) {
    const char* const text = std::getenv(variable);
    if (text == nullptr || *text == 0) continue;
    const Node value{.kind = Node::Kind::kText, .key = key, .text = text, .file = variable};
    const Node map{.kind = Node::Kind::kMap, .children = {value}};
    settings::MapReader{map, reader}.Read(BudgetKeys(budget));
  }
  return reader.Finish(budget);
}

}  // namespace spile::project
