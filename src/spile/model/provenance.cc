#include "spile/model/provenance.h"

namespace spile::model {

std::string Provenance::NameOf(const std::string& field) const {
  for (const auto& [from, to] : renames) {
    if (EqualsIgnoringCase(from, field)) return to;
  }
  return field;
}

void Provenance::AssumeCommonAmounts() {
  const bool purchasing = Lower(object).starts_with("ek");
  const std::vector<std::pair<StoredAmount, Names>> common = {
      {purchasing ? StoredAmount{"EKKO", "WAERS"} : StoredAmount{"", "WAERK"},
       {"NETWR", "NETPR", "BRTWR", "EFFWR", "MWSBK", "MWSBP", "WAVWR", "KWERT", "KZWI1", "KZWI2",
        "KZWI3", "KZWI4", "KZWI5", "KZWI6"}},
      {{"T001", "WAERS"}, {"DMBTR", "MWSTS", "HSL", "HSLVT", "SALK3", "STPRS", "VERPR"}},
      {{"BKPF", "WAERS"}, {"WRBTR", "WMWST"}},
      {{"RBKP", "WAERS"}, {"RMWWR"}},
      {{"", "RWCUR"}, {"WSL"}},
      {{"", "RTCUR"}, {"TSL", "TSLVT"}},
      {{"", "RKCUR"}, {"KSL"}},
      {{"", "UWAER"}, {"UMSA1"}}};
  for (const auto& [amount, fields] : common) {
    for (const std::string& field : fields) amounts[NameOf(field)] = amount;
  }
}

}  // namespace spile::model
