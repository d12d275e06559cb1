#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spile/core/cell.h"
#include "spile/core/clock.h"
#include "spile/stage/checksum.h"

namespace spile {

/// The keys after those of the range before it, in the source's order.
struct ComparedRange {
  std::optional<Key> up_to;  ///< Nothing for the last.
  int64_t rows = 0;          ///< As last counted; exact while there is a digest.
  std::optional<Micros> compared_at;
  std::string digest;   ///< The source's, of the rows that the table holds. May be empty.
  bool active = false;  ///< A run has written to it since it was compared.
};

/// Which ranges a run is to compare.
enum class Urgency {
  kScheduled,  ///< Those that are due.
  kAll,        ///< All that the daily budget allows.
  kAllNow,     ///< All, whatever the budget: the table is known to differ.
};

/// When each of a table's rows was last compared with its source. Times are by this machine's
/// clock.
struct Coverage {
  std::vector<ComparedRange> ranges;  ///< None if nothing is known.
  bool comparable = true;             ///< False if the source cannot be read again at will.

  std::optional<Micros> clock;         ///< When the latest run was planned,
  std::optional<Micros> source_clock;  ///< and what the source's clock then showed.
  Micros interval = 0;                 ///< How long that was after the run before.

  Urgency urgency = Urgency::kScheduled;
  double backlog = 0;  ///< The share of the rows that an even pace would have compared by now.
  std::vector<std::pair<Micros, int64_t>> spent;  ///< When how many rows were compared, for a day.

  int64_t missed = 0;  ///< Changes that only a comparison has found, since the last whole read.
  std::optional<Micros> missed_at;

  /// Of rows that the table holds and the next run is going to read again. If they arrive as they
  /// are, there is nothing to write.
  std::optional<Checksum> held;

  /// Every row has been compared since then.
  std::optional<Micros> ComparedAt() const;

  /// Makes it one range of `rows` rows, without a digest.
  void Collapse(int64_t rows);

  /// For when rows are changed by other means than a run. Also forgets `held`.
  void ForgetDigests();

  /// Makes every range overdue until it has been compared again.
  void ForgetComparisons();

  /// Moves on to a run that is planned `now`, and paces it to compare all rows in `period`. Time
  /// has passed by whichever clock says more, so that a wrong one cannot put off a comparison.
  ///
  /// Returns how far the source's clock has lost against this machine's, or zero.
  Micros AdvanceClocks(Micros now, std::optional<Micros> source_now, Micros period);
};

/// The time within which every row of a table is to be compared.
Micros SweepPeriod(std::optional<Micros> sweep_every, int64_t rows);

/// The same, but shorter for a while after a comparison has found a missed change.
Micros PresentPeriod(std::optional<Micros> sweep_every, int64_t rows, const Coverage& coverage);

}  // namespace spile
