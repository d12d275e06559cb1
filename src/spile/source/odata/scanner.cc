#include "spile/source/odata/scanner.h"

namespace spile::odata {

ShortCut FastestShortCut() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) return ShortCut::kAvx2;
#endif
  return ShortCut::kPortable;
}

}  // namespace spile::odata
