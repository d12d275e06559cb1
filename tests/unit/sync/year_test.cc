// A year of runs, on a source in memory and a real Delta lake, with a fake clock.
//
// SPILE_RUNS_A_DAY=96 gives a run every 15 minutes, and SPILE_DAYS=365 the whole year. By default
// the runs are fewer, and end soon after the table has reached its lasting size.

#include <array>
#include <cstdlib>
#include <ctime>
#include <iostream>

#include <gtest/gtest.h>
#include <unistd.h>

#include "source/fake_source.h"
#include "spile/destination/delta/delta_destination.h"
#include "spile/reconcile/verify.h"
#include "spile/sync/run.h"
#include "spile/sync/upkeep.h"
#include "storage/dated_storage.h"

namespace spile {
namespace {

int64_t FromEnvironment(const char* variable, int64_t otherwise) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? otherwise : ParseInteger(text).value();
}

/// What a table takes, or the most that it took in some time.
struct Footprint {
  int64_t files = 0;  ///< Outside the log.
  int64_t log_files = 0;
  int64_t state_files = 0;
  int64_t bytes = 0;
  int64_t calls_to_open = 0;

  void RaiseTo(const Footprint& other) {
    for (const auto member : kMembers) this->*member = std::max(this->*member, other.*member);
  }

  static constexpr std::array kMembers = {&Footprint::files, &Footprint::log_files,
                                          &Footprint::state_files, &Footprint::bytes,
                                          &Footprint::calls_to_open};
};

class Year : public testing::Test {
 protected:
  static constexpr int64_t kOrders = 300;

  Year() {
    job_.settings = {{"job", "t"}, {"Orders"}, Mode::kIncremental, {{"ChangedAt"}}};
    job_.source = {std::shared_ptr<void>(), &source_};
    job_.destination = delta::MakeDestination(lake_, {.deletion_vectors = true});
    job_.state_folder = folder_ + "/state";
  }

  ~Year() override { std::filesystem::remove_all(folder_); }

  /// In office hours an order changes before each run. Now and then one is replaced.
  void Run(Micros pause) {
    source_.clock.Advance(pause);
    const Micros now = source_.clock.Now();
    if (const Micros hour = now % kDay / kHour; hour >= 8 && hour < 18) {
      const auto place = std::next(orders_.rows.begin(), ++changes_ * 37 % kOrders);
      fake::Row order = changes_ % 25 == 0 ? fake::Order(kOrders + changes_) : place->second;
      if (changes_ % 25 == 0) orders_.Erase(Key(place->first));
      fake::Stamp(order, now, kOrders + changes_);
      orders_.Put(order);
    }
    MaintainIfDue(job_, Must(SyncTable(job_, {}, context_)).version, context_);
  }

  Footprint Measure() {
    Footprint now{.state_files = std::ssize(Must(LocalStorage(job_.state_folder)->List("")))};
    for (const FileInfo& file : Must(lake_->List("job/t"))) {
      ++(file.path.contains("_delta_log") ? now.log_files : now.files);
      now.bytes += file.bytes;
    }
    const auto counted = std::make_shared<FaultyStorage>(lake_, [&](std::string_view) {
      ++now.calls_to_open;
      return Status();
    });
    Must(delta::MakeDestination(counted)->Open(job_.settings.name, context_));
    return now;
  }

  fake::FakeSource source_;
  fake::Dataset& orders_ = source_.Add(fake::Orders(kOrders));
  Context context_{.clock = &source_.clock};
  // In memory, a commit does not wait for the disk.
  std::string folder_ =
      (access("/dev/shm", W_OK) == 0 ? "/dev/shm/" : testing::TempDir()) + "spile-" + RandomUuid();
  DatedStorage::Dates dates_{&source_.clock};
  std::shared_ptr<Storage> lake_ =
      std::make_shared<DatedStorage>(LocalStorage(folder_ + "/lake"), dates_);
  TableJob job_;
  int64_t changes_ = 0;
};

TEST_F(Year, OfRunsLeavesFilesLogAndStartUpBounded) {
  constexpr int64_t kDaysToSettle = 45;
  const int64_t runs_a_day = FromEnvironment("SPILE_RUNS_A_DAY", 1);
  const int64_t days = FromEnvironment("SPILE_DAYS", 120);
  Footprint early;
  Footprint late;
  std::clock_t start = std::clock();
  for (int64_t day = 1; day <= days; ++day) {
    for (int64_t run = 0; run < runs_a_day; ++run) Run(kDay / runs_a_day);
    const Footprint now = Measure();
    (day <= kDaysToSettle ? early : late).RaiseTo(now);
    if (day % 30 != 0) continue;
    const std::clock_t used = std::clock() - std::exchange(start, std::clock());
    std::cout << Format("day {}: {} files, {} in the log, {} of state, {} kB, {} ms a run", day,
                        now.files, now.log_files, now.state_files, now.bytes / 1000,
                        used * 1000 / CLOCKS_PER_SEC / 30 / runs_a_day)
              << std::endl;  // NOLINT(performance-avoid-endl): the next line is long in coming.
  }
  for (const auto member : Footprint::kMembers) {
    EXPECT_GT(late.*member, 0);
    EXPECT_LE(late.*member, early.*member * 5 / 4 + 2);
  }
  EXPECT_TRUE(Must(VerifyTable(job_, {.rows = true}, context_)).agrees);
}

}  // namespace
}  // namespace spile
