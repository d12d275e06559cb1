#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "spile/app/run/run.h"

namespace spile::cli {

/// Shows work on stderr, until it is destroyed: as bars on a terminal, and elsewhere as a line for
/// each task every ten seconds. Each distinct note of a task is shown once.
class ProgressDisplay final : public app::Observer {
 public:
  /// Bars must be off if results are printed meanwhile.
  explicit ProgressDisplay(bool bars);
  ~ProgressDisplay() override;

  Progress& Begin(const TableName& table) override { return Begin(table.ToString()); }
  Progress& Begin(std::string name);

  /// Also shows the error, if there is one.
  void End(const TableName& table, const Status& status) override;

 private:
  struct Task final : Progress {
    Task(ProgressDisplay& owner, std::string title) : display(owner), name(std::move(title)) {}

    void Expect(int64_t more) override;
    void Advance(int64_t more) override;
    void Step(std::string_view what) override;
    void Note(std::string_view message) override;

    std::string Describe() const;
    std::string Bar() const;

    ProgressDisplay& display;
    const std::string name;
    const Micros started = Ticks();
    int64_t expected = 0;
    int64_t rows = 0;
    std::string step;
    std::string last_line;
  };

  void Tick();

  /// Writes `lines` above the bars, and draws those again. Needs the mutex.
  void Draw(const std::string& lines);

  const bool bars_;
  std::mutex mutex_;  ///< Guards all below, and the tasks' own fields.
  std::list<Task> tasks_;
  std::set<std::string> notes_;
  size_t bars_drawn_ = 0;
  std::jthread ticker_;
};

/// Pass `*ShowBars()` to a function, and the bars are erased when it has returned.
inline auto ShowBars() { return std::make_unique<ProgressDisplay>(/*bars=*/true); }

}  // namespace spile::cli
