#include "sandbox/system/system.h"

#include <algorithm>
#include <thread>

#include "sandbox/base/text.h"
#include "sandbox/odata/error.h"
#include "sandbox/system/control.h"

namespace sandbox {
namespace {

/// An error from the web dispatcher in front of SAP, which knows no protocol.
Response DispatcherPage(int status, std::string_view title) {
  return {.status = status,
          .content_type = "text/html; charset=utf-8",
          .body = Format("<html><head><title>{0}</title></head><body>{1} {0}</body></html>", title,
                         status)};
}

}  // namespace

Response System::Handle(const Request& request) {
  std::unique_lock lock(mutex_);
  if (request.target.starts_with("/sandbox/")) {
    controlled_.notify_all();
    return Control(state_, request);
  }

  state_.stats.peak_concurrent = std::max(state_.stats.peak_concurrent, ++concurrent_);
  const std::chrono::milliseconds latency(state_.faults.latency_ms);
  lock.unlock();
  std::this_thread::sleep_for(latency);
  lock.lock();

  Response response = AnswerWithFaults(request);
  response.headers.emplace_back("Date", FormatHttpDate(state_.clock.Now()));
  Record(request, response);
  Hold(lock);
  --concurrent_;
  return response;
}

void System::Hold(std::unique_lock<std::mutex>& lock) {
  const Faults& faults = state_.faults;
  if (faults.hold_after < 0 || !state_.stats.recent.back().contains(faults.hold_matching) ||
      state_.holdable_requests++ < faults.hold_after) {
    return;
  }
  ++state_.held;
  controlled_.wait(lock, [&] { return faults.hold_after < 0; });
  --state_.held;
}

Response System::AnswerWithFaults(const Request& request) {
  const Faults& faults = state_.faults;
  const Churn& churn = faults.churn;
  if (churn.every > 0 && ++state_.requests_under_faults % churn.every == 0) {
    const Change change{{churn.insert}, {churn.update}, {churn.late}, {churn.remove}};
    if (const auto applied = state_.data.Apply(change, state_.clock.Now()); !applied) {
      return DispatcherPage(500, applied.error().message);
    }
  }
  if (auto error = InjectedError(request)) {
    ++state_.stats.faults;
    return *std::move(error);
  }

  // These strike after the work is done, so that its side effects stay.
  Response response = Answer(request);
  Random& random = state_.fault_random;
  if (random.Chance(faults.drop)) {
    response.delivery = Delivery::kDropped;
  } else if (random.Chance(faults.cut)) {
    // Half of a bare count is another count, which no client could tell from the truth.
    const bool is_document = !response.content_type.starts_with("text/plain");
    response.delivery =
        is_document && random.Chance(0.5) ? Delivery::kTruncated : Delivery::kBrokenOff;
  }
  if (response.delivery != Delivery::kWhole) ++state_.stats.faults;
  return response;
}

std::optional<Response> System::InjectedError(const Request& request) {
  const Faults& faults = state_.faults;
  Random& random = state_.fault_random;
  const auto dump = [&](int status) {
    if (!odata::Gateway::Serves(request)) return DispatcherPage(status, "Application Server Error");
    return odata::RenderError(request, {status, "The work process ended with a short dump"},
                              state_.clock.Now());
  };
  if (faults.fail_after_rows >= 0 && state_.rows_under_faults >= faults.fail_after_rows) {
    return dump(faults.fail_status);
  }
  if (random.Chance(faults.error_429)) {
    Response response = DispatcherPage(429, "Too Many Requests");
    response.headers.emplace_back("Retry-After", std::to_string(faults.retry_after));
    return response;
  }
  if (random.Chance(faults.error_500)) return dump(500);
  if (random.Chance(faults.error_503)) return DispatcherPage(503, "Service Unavailable");
  if (faults.logon_page) {
    ++state_.stats.failed_logons;
    return LogonPage(200, "Log on");
  }
  return {};
}

Response System::Answer(const Request& request) {
  const Ticks now = state_.clock.Now();
  if (request.Path() == "/sap/bc/sec/oauth2/token") {
    return state_.logon.IssueToken(request, now, state_.faults.token_seconds);
  }
  if (ariba::Realm::Serves(request)) return state_.ariba.Handle(request, now);
  const bool is_abap = state_.abap.Serves(request);
  if (!is_abap && !odata::Gateway::Serves(request)) {
    return DispatcherPage(404, "Service cannot be reached");
  }
  if (is_abap && !abap::Database::IsClient(abap::ApplicationServer::ClientOf(request))) {
    ++state_.stats.failed_logons;
    return LogonPage(401, "Client is not available in this system");
  }
  if (abap::ApplicationServer::HasSingleSignOn(request)) return state_.abap.Handle(request, now);

  const auto identity = state_.logon.Authenticate(request, state_.abap.Tables().system_id, now);
  if (!identity) return identity.error();
  Response response = is_abap ? state_.abap.Handle(request, now)
                              : state_.gateway.Handle(request, identity->user, now);
  identity->SetCookies(response);
  return response;
}

void System::Record(const Request& request, const Response& response) {
  Stats& stats = state_.stats;
  ++stats.requests;
  stats.rows += static_cast<int64_t>(response.rows);
  state_.rows_under_faults += static_cast<int64_t>(response.rows);
  if (!response.table.empty()) {
    Usage& usage = stats.tables[response.table];
    ++usage.requests;
    usage.scanned += response.usage.scanned;
    usage.matched += response.usage.matched;
    usage.rows += response.rows;
    usage.cells += response.usage.cells;
    usage.bytes += response.body.size() + response.prerendered.size() + response.tail.size();
  }

  std::vector<std::string> options;
  options.reserve(request.query.size());
  for (const Parameter& option : request.query) options.push_back(option.name + '=' + option.value);
  stats.recent.push_back(Format("{} /{}{}{}{}{} {}", request.method, Join(request.segments, "/"),
                                options.empty() ? "" : "?", Join(options, "&"),
                                response.note.empty() ? "" : " ", response.note, response.status));
  if (stats.recent.size() > Stats::kRecentLines) stats.recent.pop_front();
}

}  // namespace sandbox
