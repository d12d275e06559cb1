#pragma once

#include <functional>

#include "spile/source/odata/choice.h"
#include "spile/source/odata/sample.h"

namespace spile::odata {

/// Finds out whether a test may be left out of a filter. A service may have a default for a column
/// that no filter names, such as the current year; a read without the test then has fewer rows.
/// What a default hides changes with the date, so nothing found here is remembered.
class DefaultSelection {
 public:
  using FilterFor = std::function<std::string(const Condition&)>;

  /// Reads a scan in every way that may bring more of its rows, as past a cap.
  using ReadAll = std::function<Status(const Scan&, const PageSink&, const Context&)>;

  /// Only rows that match `wanted` count. The scan of `sample` reads its columns.
  DefaultSelection(const Sample& sample, Condition wanted, FilterFor filter_for,
                   const ReadAll& read_all, const Context& context)
      : sample_(sample),
        wanted_(std::move(wanted)),
        filter_for_(std::move(filter_for)),
        read_all_(read_all),
        context_(context) {}

  /// Adds `tests`, which are on the same columns, to `choice` if rows are hidden without them.
  /// Fails if rows are lost either way.
  Status Lift(const std::vector<Condition>& tests, Choice& choice);

  /// Whether the service failed at every filter that was tried.
  bool refused() const { return refused_; }

 private:
  /// What the reads of a choice gave.
  struct Found {
    RowSet rows;
    bool exact = true;  ///< Each read had only rows that match its filter.
  };

  Result<Found> Gather(const Choice& choice, bool thorough);
  Result<bool> Reaches(const Choice& choice, RowSet found, const RowSet& known);
  Result<bool> RunsAsRange(const Condition& test, const Choice& choice, const RowSet& known);

  const Sample& sample_;
  Condition wanted_;
  FilterFor filter_for_;
  const ReadAll& read_all_;
  const Context& context_;
  bool refused_ = true;
};

}  // namespace spile::odata
