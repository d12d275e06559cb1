#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sandbox/abap/database.h"
#include "sandbox/finance/layouts.h"

namespace sandbox::finance {

struct Account {
  std::string_view number, text;
  std::string_view type = "S";  ///< D or K where it reconciles customers or vendors.
  bool open_items = false;      ///< Its items are cleared.
  bool line_items = false;      ///< Its items are listed in BSID, BSIK or BSIS.

  bool IsInBalanceSheet() const { return number < "004"; }
};

inline constexpr Account kBank{"0011001000", "Bank", "S", false, true};
inline constexpr Account kReceivables{"0012100000", "Receivables", "D", true, true};
inline constexpr Account kInputTax{"0012600000", "Input tax"};
inline constexpr Account kPayables{"0021100000", "Payables", "K", true, true};
inline constexpr Account kOutputTax{"0022000000", "Output tax"};
inline constexpr Account kAccruals{"0024000000", "Accrued expenses", "S", true, true};
inline constexpr Account kRevenue{"0041000000", "Revenue"};
inline constexpr Account kExpenses{"0065000000", "Operating expenses"};

inline constexpr std::string_view kChart = "YCOA";
inline constexpr std::string_view kPaymentTerms = "NT30";

/// The account that holds the open items of an account type: D, K or S.
const Account& OpenItemAccount(std::string_view type);
std::string_view LocalCurrency(std::string_view company);
/// The first two digits of the numbers that a document type takes.
std::string_view NumberRange(std::string_view document_type);

/// A customer or a vendor. It deals with one company code, in one currency.
struct Partner {
  std::string number, company, currency;

  /// An amount of the company code's, in the partner's currency. Both are in minor units.
  int64_t FromLocal(int64_t amount) const { return currency == "JPY" ? amount * 8 / 5 : amount; }
};

/// The rate that a document in this currency shows.
std::string_view ExchangeRate(std::string_view currency);

struct Partners {
  std::vector<Partner> customers, vendors;
};

/// Adds company codes, accounts, document types and vendors, and opens KNA1's customers for
/// posting.
Partners AddMasterData(abap::Database& database, Release release, int customers, int vendors);

}  // namespace sandbox::finance
