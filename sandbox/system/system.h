#pragma once

#include <condition_variable>
#include <mutex>

#include "sandbox/http/message.h"
#include "sandbox/options.h"
#include "sandbox/system/state.h"

namespace sandbox {

/// The whole fictional system: sends each request through faults and logon to its protocol.
class System {
 public:
  explicit System(const Options& options) : state_(options) {}

  /// Thread-safe. Each answer sees one moment of the data; only waiting and sending overlap.
  Response Handle(const Request& request);

 private:
  Response AnswerWithFaults(const Request& request);
  std::optional<Response> InjectedError(const Request& request);
  Response Answer(const Request& request);
  void Record(const Request& request, const Response& response);

  /// Keeps back the answer that was recorded last, if the faults say so.
  void Hold(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable controlled_;
  State state_;
  int concurrent_ = 0;
};

}  // namespace sandbox
