#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include <string_view>

#include "sync/simulation/company.h"

namespace spile::simulation {

/// What goes wrong during one run, at a call that the seed has drawn.
class Trouble {
 public:
  enum class Kind {
    kNone,
    kSourceFault,
    kStopAtSource,
    kStopAtStorage,
    kStorageFault,
    kStorageLost,  ///< Every call from then on fails, so nothing is cleaned up, as after a crash.
    kReplyLost,    ///< A commit happens, but the run is not told.
    kRace,         ///< Another machine commits first.
  };

  /// No trouble.
  Trouble() = default;

  Trouble(
      Dice& dice, Story& story, Company& company, std::function<void()> rival,
      std::function<void()> on_change = [] {})
      : kind_(dice.Pick({Kind::kNone, Kind::kSourceFault, Kind::kSourceFault, Kind::kStopAtSource,
                         Kind::kStopAtStorage, Kind::kStorageFault, Kind::kStorageLost,
                         Kind::kReplyLost, Kind::kRace})),
        story_(&story),
        company_(&company),
        rival_(std::move(rival)),
        on_change_(std::move(on_change)) {
    const bool at_commit = kind_ == Kind::kReplyLost || kind_ == Kind::kRace;
    const bool at_source = kind_ == Kind::kSourceFault || kind_ == Kind::kStopAtSource;
    calls_left_ = dice.Between(1, at_commit ? 2 : at_source ? 12 : 35);
    // spile reads a doubtful commit back, so only a lasting fault leaves its outcome unknown.
    stays_down_ = kind_ == Kind::kStorageLost || (kind_ == Kind::kReplyLost && dice.Percent(70));
    if (kind_ == Kind::kNone || dice.Percent(35)) churn_at_ = dice.Between(2, 10);
  }

  Kind kind() const { return kind_; }
  bool struck() const { return struck_; }
  std::stop_token stop() const { return stop_.get_token(); }

  Status AtSource() {
    if (churn_at_ > 0) ++source_calls_;
    if (churn_at_ > 0 && source_calls_ >= churn_at_ && source_calls_ < churn_at_ + 3) {
      company_->Change();
      company_->Change();
      on_change_();
    }
    if (Strikes(Kind::kStopAtSource, "an interruption at the source")) stop_.request_stop();
    if (!Strikes(Kind::kSourceFault, "a fault of the source")) return {};
    return Fail(ErrorKind::kUnavailable, "the source is down");
  }

  Status AtStorage(std::string_view operation) {
    if (Strikes(Kind::kStopAtStorage, "an interruption at the storage")) stop_.request_stop();
    if (Strikes(Kind::kStorageFault, "a fault of the storage") ||
        Strikes(Kind::kStorageLost, "the loss of the storage") || (struck_ && stays_down_)) {
      return Fail(ErrorKind::kStorage, "{} failed", operation);
    }
    if (operation != "PutIfAbsent") return {};
    if (Strikes(Kind::kRace, "a race")) rival_();
    if (!Strikes(Kind::kReplyLost, "a lost reply")) return {};
    return Fail(ErrorKind::kOutcomeUnknown, "no reply came");
  }

 private:
  bool Strikes(Kind kind, std::string_view what) {
    if (kind != kind_ || --calls_left_ != 0) return false;
    story_->Tell("  {}", what);
    struck_ = true;
    return true;
  }

  Kind kind_ = Kind::kNone;
  Story* story_ = nullptr;
  Company* company_ = nullptr;
  std::function<void()> rival_;
  std::function<void()> on_change_;
  std::atomic<int64_t> calls_left_ = 0;
  std::atomic<bool> struck_ = false;
  bool stays_down_ = false;
  int64_t churn_at_ = 0;  ///< Rows change at this call of the source and the next two.
  int64_t source_calls_ = 0;
  std::stop_source stop_;
};

}  // namespace spile::simulation
