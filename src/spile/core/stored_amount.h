#pragma once

#include <map>
#include <string>

namespace spile {

/// A column of money as SAP's tables store it: its digits count the currency's smallest unit,
/// wherever the column puts its point.
struct StoredAmount {
  std::string currency_table;  ///< Where the dictionary says that its currency is. May be empty.
  std::string currency_field;
  int decimals = 2;  ///< Of the column in SAP.
};

/// By column.
using StoredAmounts = std::map<std::string, StoredAmount>;

}  // namespace spile
