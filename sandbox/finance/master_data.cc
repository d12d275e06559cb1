#include "sandbox/finance/master_data.h"

#include <algorithm>
#include <array>

#include "sandbox/base/text.h"
#include "sandbox/data/values.h"

namespace sandbox::finance {
namespace {

constexpr std::string_view kSetUpOn = "20200102";

struct CompanyCode {
  std::string_view code, name, city, country;
};

constexpr std::array<CompanyCode, 2> kCompanyCodes{
    {{"1010", "Sandbox Pumpen GmbH", "Dresden", "DE"},
     {"1710", "Sandbox Pumps Inc.", "Boise", "US"}}};

struct DocumentType {
  std::string_view name, range, account_types;
};

constexpr std::array<DocumentType, 7> kDocumentTypes{{{"AB", "01", "ADKMS"},
                                                      {"DR", "18", "ADMS"},
                                                      {"DZ", "14", "DS"},
                                                      {"KR", "19", "AKMS"},
                                                      {"KZ", "15", "KS"},
                                                      {"SA", "01", "ADKMS"},
                                                      {"ZP", "20", "ADKMS"}}};

Partner PartnerOf(std::string number, int id) {
  const std::string company = id % 10 == 7 ? "1710" : "1010";
  return {std::move(number), company, std::string(id % 10 == 3 ? "JPY" : LocalCurrency(company))};
}

void AddAccounts(abap::Database& database, Release release) {
  const auto chart = database.AddStore(LayoutOf("SKA1", release));
  const auto texts = database.AddStore(LayoutOf("SKAT", release));
  const auto in_company = database.AddStore(LayoutOf("SKB1", release));
  for (const Account& account :
       {kBank, kReceivables, kInputTax, kPayables, kOutputTax, kAccruals, kRevenue, kExpenses}) {
    const bool reconciles = account.type != "S";
    chart->Insert({{"KTOPL", kChart},
                   {"SAKNR", account.number},
                   {"SAKAN", account.number.substr(2)},
                   {"XBILK", account.IsInBalanceSheet() ? "X" : ""},
                   {"GVTYP", account.IsInBalanceSheet() ? "" : "X"},
                   {"ERDAT", kSetUpOn}});
    texts->Insert({{"SPRAS", "E"},
                   {"KTOPL", kChart},
                   {"SAKNR", account.number},
                   {"TXT20", account.text},
                   {"TXT50", account.text}});
    for (const CompanyCode& company : kCompanyCodes) {
      in_company->Insert({{"BUKRS", company.code},
                          {"SAKNR", account.number},
                          {"ERDAT", kSetUpOn},
                          {"WAERS", LocalCurrency(company.code)},
                          {"MITKZ", reconciles ? account.type : ""},
                          {"XOPVW", account.open_items && !reconciles ? "X" : ""},
                          {"XKRES", account.line_items && !reconciles ? "X" : ""}});
    }
  }
}

void AddCustomizing(abap::Database& database, Release release) {
  const auto companies = database.AddStore(LayoutOf("T001", release));
  for (const CompanyCode& company : kCompanyCodes) {
    companies->Insert({{"BUKRS", company.code},
                       {"BUTXT", company.name},
                       {"ORT01", company.city},
                       {"LAND1", company.country},
                       {"WAERS", LocalCurrency(company.code)},
                       {"SPRAS", "E"},
                       {"KTOPL", kChart},
                       {"PERIV", "K4"}});
  }
  const auto types = database.AddStore(LayoutOf("T003", release));
  for (const DocumentType& type : kDocumentTypes) {
    types->Insert({{"BLART", type.name}, {"NUMKR", type.range}, {"KOARS", type.account_types}});
  }
}

void OpenForPosting(abap::Store& store, std::string_view field, const Partner& partner,
                    const Account& account) {
  store.Insert({{field, partner.number},
                {"BUKRS", partner.company},
                {"ERDAT", kSetUpOn},
                {"ZUAWA", "001"},
                {"AKONT", account.number},
                {"ZTERM", kPaymentTerms}});
}

}  // namespace

const Account& OpenItemAccount(std::string_view type) {
  if (type == "D") return kReceivables;
  return type == "K" ? kPayables : kAccruals;
}

std::string_view LocalCurrency(std::string_view company) {
  return company == "1710" ? "USD" : "EUR";
}

std::string_view NumberRange(std::string_view document_type) {
  return std::ranges::find(kDocumentTypes, document_type, &DocumentType::name)->range;
}

std::string_view ExchangeRate(std::string_view currency) {
  return currency == "JPY" ? "0.62500" : "1.00000";  // The yen is quoted by the hundred.
}

Partners AddMasterData(abap::Database& database, Release release, int customers, int vendors) {
  AddCustomizing(database, release);
  AddAccounts(database, release);

  Partners partners;
  const auto debtors = database.AddStore(LayoutOf("KNB1", release));
  for (int id = 0; id < customers; ++id) {
    partners.customers.push_back(PartnerOf(CustomerNumber(id), id));
    OpenForPosting(*debtors, "KUNNR", partners.customers.back(), kReceivables);
  }
  const auto addresses = database.AddStore(LayoutOf("LFA1", release));
  const auto creditors = database.AddStore(LayoutOf("LFB1", release));
  for (int id = 0; id < vendors; ++id) {
    const Partner& vendor =
        partners.vendors.emplace_back(PartnerOf(Format("{:010}", 100'000 + id), id));
    const Row address{.id = id};
    addresses->Insert({{"LIFNR", vendor.number},
                       {"LAND1", Country(address)},
                       {"NAME1", CustomerName(address)},
                       {"ORT01", City(address)},
                       {"PSTLZ", PostalCode(address)},
                       {"STRAS", Street(address)},
                       {"ERDAT", kSetUpOn},
                       {"KTOKK", "0001"},
                       {"SPRAS", "E"}});
    OpenForPosting(*creditors, "LIFNR", vendor, kPayables);
  }
  return partners;
}

}  // namespace sandbox::finance
