#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sandbox/abap/change_log.h"
#include "sandbox/finance/master_data.h"

namespace sandbox::finance {

/// Purchase orders. A `header` is a row of EKKO, an `item` of EKPO and a `schedule` line of EKET.
class Purchasing {
 public:
  /// Adds the tables to `database`.
  Purchasing(abap::Database& database, Release release);

  const std::shared_ptr<abap::Store>& Headers() const { return headers_; }
  const std::shared_ptr<abap::Store>& Items() const { return items_; }
  const std::shared_ptr<abap::Store>& Schedules() const { return schedules_; }

  /// Gives the order's schedule lines.
  std::vector<int> Create(const Partner& vendor, Random& random, abap::ChangeLog& log, Ticks at);
  /// Gives the order to another purchasing group.
  void ChangeHeader(int header, abap::ChangeLog& log, Ticks at);
  /// Raises the price. Only with `dated` does EKPO-AEDAT tell of it.
  void ChangeItem(int item, bool dated, abap::ChangeLog& log, Ticks at);
  /// Sets the deletion indicator, or with `physically` removes the item and its schedule lines.
  void DeleteItem(int item, bool physically, abap::ChangeLog& log, Ticks at);
  /// Books the receipt of the whole quantity, without a trace.
  void Receive(int schedule);

 private:
  /// Sets a field, and gives the entry that records it.
  static abap::ChangeDocument::Entry Update(abap::Store& store, int row, const std::string& field,
                                            const std::string& text);
  void Record(const std::string& order, std::vector<abap::ChangeDocument::Entry> entries,
              abap::ChangeLog& log, Ticks at);
  void Stamp(int header, Ticks at);

  std::shared_ptr<abap::Store> headers_, items_, schedules_;
  int64_t last_number_ = 4'500'000'000;
};

}  // namespace sandbox::finance
