#include "spile/source/odata/choice.h"

#include <algorithm>
#include <utility>

#include "spile/source/odata/trial.h"

namespace spile::odata {

bool Choice::Split(size_t index) {
  // Beyond this, reading everything is likely gentler than a read for each value.
  constexpr size_t kMaxVariants = 100;
  if (!IsList(tests[index]) || Variants().size() * tests[index].operands.size() > kMaxVariants) {
    return false;
  }
  split.insert(index);
  return true;
}

Choice Choice::With(const std::vector<Condition>& more) const {
  Choice narrower = *this;
  narrower.tests.append_range(more);
  return narrower;
}

std::vector<std::vector<Condition>> Choice::Variants() const {
  std::vector<std::vector<Condition>> variants = {tests};
  for (const size_t index : split) {
    for (std::vector<Condition>& variant : std::exchange(variants, {})) {
      for (const Condition& value : tests[index].operands) {
        variant[index] = value;
        if (!std::ranges::contains(variants, variant)) variants.push_back(variant);
      }
    }
  }
  return variants;
}

}  // namespace spile::odata
