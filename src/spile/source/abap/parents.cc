#include "spile/source/abap/parents.h"

namespace spile::abap {

std::vector<ParentLink> KnownParents(const Description& table) {
  struct Document {
    std::string header;
    Names key;
    Names items;
  };
  // Left out are tables that serve several headers, such as VBPA, and those whose rows come and go
  // while their header stays as it is, such as BSID, EKBE and MARC.
  static const std::vector<Document> documents = {
      {"BKPF", {"BUKRS", "BELNR", "GJAHR"}, {"BSEG", "BSET"}},
      {"COBK", {"KOKRS", "BELNR"}, {"COEP"}},
      {"EKKO", {"EBELN"}, {"EKPO", "EKET", "EKKN"}},
      {"KONH", {"KNUMH"}, {"KONP"}},
      {"LIKP", {"VBELN"}, {"LIPS"}},
      {"MKPF", {"MBLNR", "MJAHR"}, {"MSEG"}},
      {"RBKP", {"BELNR", "GJAHR"}, {"RSEG"}},
      {"VBAK", {"VBELN"}, {"VBAP", "VBEP", "VBKD"}},
      {"VBRK", {"VBELN"}, {"VBRP"}}};
  for (const auto& [header, key, items] : documents) {
    if (Contains(items, table.name) && SelectColumns(table.columns, key))
      return {{header, key, key}};
  }
  return {};
}

}  // namespace spile::abap
