#include "spile/project/names.h"

#include "spile/project/table_reader.h"

namespace spile::project {

std::string TidyName(std::string_view wanted, std::string_view fallback) {
  const std::string name = SanitizeName(wanted).substr(0, 100);
  return name.empty() ? std::string(fallback) : name;
}

std::string TakeName(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int n = 2; taken.contains(Lower(name)) || taken.contains(Lower(name) + "_deleted"); ++n) {
    name = Format("{}_{}", wanted, n);
  }
  taken.insert({Lower(name), Lower(name) + "_deleted"});
  return name;
}

}  // namespace spile::project
