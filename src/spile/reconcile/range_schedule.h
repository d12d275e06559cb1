#pragma once

#include <vector>

#include "spile/source/source.h"
#include "spile/table/coverage.h"
#include "spile/table/table_settings.h"

namespace spile {

/// Whether runs can read a source's rows again at will.
bool CanCompare(const Description& object);

/// About how many rows a range of a table should have.
int64_t RowsPerRange(const TableSettings& settings, const Capabilities& source, int64_t table_rows);

/// Which ranges a run compares. It spreads them evenly over the period, and takes more if the next
/// run would be too late for them. Contacts nothing.
class RangeSchedule {
 public:
  RangeSchedule(const TableSettings& settings, const Coverage& coverage, int64_t table_rows);

  /// Whether a range of `rows` rows would be due, were the ranges that small.
  bool AnyDue(int64_t rows) const;

  /// Whether all rows are due and within the budget.
  bool AllDue() const;

  /// Whether the daily budget is too small for the ranges that are overdue.
  bool OverBudget() const;

  /// The indices of the ranges to compare, rising. If the budget is short, active ones come first.
  std::vector<size_t> Choose() const;

 private:
  Micros AgeOf(const ComparedRange& range) const;
  bool IsOverdue(const ComparedRange& range) const;

  const Coverage& coverage_;
  Micros period_;
  int64_t budget_;
  int64_t total_ = 0;
  int64_t paced_;  ///< The rows that the backlog stands for.
};

/// Records that a run has compared so many of a table's rows.
void RecordSpending(Coverage& coverage, int64_t rows, int64_t table_rows);

}  // namespace spile
