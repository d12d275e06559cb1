#include "sandbox/finance/item_tables.h"

#include <array>
#include <utility>

#include "sandbox/base/text.h"

namespace sandbox::finance {
namespace {

using abap::Store;

struct ItemTable {
  const char *name, *text, *account_type;
  bool cleared;

  bool IsOfPartners() const { return *account_type != 'S'; }

  std::string Key() const {
    const char* partner = *account_type == 'D' ? "KUNNR" : "LIFNR";
    return Format("MANDT BUKRS {} AUGDT AUGBL ZUONR GJAHR BELNR BUZEI",
                  IsOfPartners() ? Format("{} UMSKS UMSKZ", partner) : "HKONT");
  }

  const char* Others() const {
    return IsOfPartners()
               ? "BUDAT BLDAT CPUDT WAERS XBLNR BLART MONAT BSCHL ZUMSK SHKZG GSBER MWSKZ DMBTR "
                 "WRBTR MWSTS WMWST SGTXT AUFNR SAKNR HKONT ZFBDT ZTERM ZBD1T ZBD2T ZBD3T ZBD1P "
                 "ZBD2P SKFBT SKNTO WSKTO ZLSCH ZLSPR HBKID REBZG REBZJ REBZZ MANSP MSCHL MADAT "
                 "MANST MABER XZAHL BSTAT REBZT XNEGP PRCTR AUGGJ"
               : "BUDAT BLDAT WAERS XBLNR BLART MONAT BSCHL SHKZG GSBER MWSKZ DMBTR WRBTR MWSTS "
                 "WMWST SGTXT AUFNR WERKS KOSTL ZFBDT XOPVW VALUT BSTAT PRCTR XNEGP AUGGJ";
  }
};

constexpr std::array<ItemTable, 6> kItemTables{{
    {"BSID", "Accounting: Secondary Index for Customers", "D", false},
    {"BSAD", "Accounting: Secondary Index for Customers (Cleared Items)", "D", true},
    {"BSIK", "Accounting: Secondary Index for Vendors", "K", false},
    {"BSAK", "Accounting: Secondary Index for Vendors (Cleared Items)", "K", true},
    {"BSIS", "Accounting: Secondary Index for G/L Accounts", "S", false},
    {"BSAS", "Accounting: Secondary Index for G/L Accounts (Cleared Items)", "S", true},
}};

/// The rows of BSEG that an item table shows. They are sorted anew at the first read after a
/// change.
struct ItemIndex {
  ItemTable table;
  std::shared_ptr<Store> lines;
  std::vector<size_t> key;
  std::vector<int> rows;
  uint64_t version = 0;

  const std::vector<int>& Rows() {
    if (std::exchange(version, lines->Version()) == lines->Version()) return rows;
    rows.clear();
    for (const int line : lines->Rows()) {
      if (lines->Get(line, "KOART") == table.account_type && lines->Get(line, "XKRES") == "X" &&
          lines->Get(line, "AUGBL").empty() != table.cleared) {
        rows.push_back(line);
      }
    }
    lines->Sort(rows, key);
    return rows;
  }
};

/// The field of BSEG that has this name, or else that of BKPF.
abap::Field ItemField(const std::shared_ptr<Store>& headers, const std::shared_ptr<Store>& lines,
                      const std::string& name) {
  const bool in_line = lines->Has(name);
  const Store& source = in_line ? *lines : *headers;
  const size_t position = source.Position(name);
  abap::Field field = source.Definition().fields[position];
  field.get = [=, initial = field.Initial()](const Row& row) {
    if (in_line) return lines->Get(row.id, position);
    const auto header = HeaderOf(*headers, *lines, row.id);
    return header ? headers->Get(*header, position) : initial;
  };
  return field;
}

}  // namespace

std::optional<int> HeaderOf(const Store& headers, const Store& lines, int line) {
  return headers.Find(
      {lines.Get(line, "BUKRS"), lines.Get(line, "BELNR"), lines.Get(line, "GJAHR")});
}

std::vector<abap::Table> ItemTables(const std::shared_ptr<Store>& headers,
                                    const std::shared_ptr<Store>& lines, Release release) {
  std::vector<abap::Table> tables;
  for (const ItemTable& kind : kItemTables) {
    abap::Table table{.name = kind.name, .text = kind.text};
    if (release != Release::kEcc) table.category = "VIEW";
    const auto index = std::make_shared<ItemIndex>(kind, lines);
    for (const std::string& name : Split(kind.Key(), ' ')) {
      table.fields.emplace_back(ItemField(headers, lines, name)).key = true;
      index->key.push_back(lines->Position(name));
    }
    for (const std::string& name : Split(kind.Others(), ' ')) {
      abap::Field& field = table.fields.emplace_back(ItemField(headers, lines, name));
      if (field.reference == "BKPF-WAERS") field.reference = table.name + "-WAERS";
    }
    table.size = [index] { return index->Rows().size(); };
    table.at = [index](size_t position) { return Row{.id = index->Rows()[position]}; };
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace sandbox::finance
