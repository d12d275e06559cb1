#include "spile/app/diagnosis.h"

#include <tuple>

#include "spile/core/remedy.h"
#include "spile/core/secret.h"
#include "spile/core/text.h"

namespace spile::app {
namespace {

/// An error's code, and what to do about it.
struct Verdict {
  std::string code;
  std::string next;
};

constexpr char kAskForLess[] =
    "ask for less, with `columns`, a `where` on indexed columns, or a lower `page_size`";
constexpr char kFindService[] =
    "check the name; /IWFND/MAINT_SERVICE shows the services that are active";
constexpr char kReportIt[] = "if it happens again, report it with `spile support-bundle`";

Verdict VerdictOn(ErrorKind kind) {
  using enum ErrorKind;
  switch (kind) {
    case kUsage:
      return {"usage"};
    case kNotFound:
      return {"not-found"};
    case kRefused:
      return {"refused", Format("ask the source's administrator why; {}", kReportIt)};
    case kUnavailable:
      return {"unavailable", "run again once it answers; `spile check` tests each connection"};
    case kTooLarge:
      return {"too-large", kAskForLess};
    case kMalformed:
      return {"malformed", Format("run again; {}", kReportIt)};
    case kData:
      return {"data", "if the message shows no way out, report it with `spile support-bundle`"};
    case kMassDelete:
      return {"mass-delete"};
    case kStorage:
      return {"storage", "`spile check` tests that each destination can be reached and written"};
    case kConflict:
      return {"conflict", "run again; nothing was committed"};
    case kOutcomeUnknown:
      return {"outcome-unknown", "run again, and delete nothing; that run sees what was committed"};
    case kTryLater:
      return {"try-later"};
    case kLogonRejected:
      return {"logon"};
    case kInterrupted:
      break;
  }
  return {"interrupted"};
}

/// What to do about a reply of an ABAP system, whose transactions show more. Empty if the message
/// has said it.
std::string AdviceOnAbap(const SentRequest& request) {
  const bool gateway = request.path.contains(kGatewayPath);
  switch (request.status) {
    case 400:
    case 405:
    case 410:
    case 501:
      return gateway ? "/IWFND/ERROR_LOG shows why Gateway refused the request" : "";
    case 404:
      return gateway ? kFindService : "SICF shows whether this path is active";
    case 408:
    case 504:
      return "lower the source's `page_size`, or filter by indexed columns; SM50 shows what takes "
             "SAP so long";
    case 429:
    case 502:
    case 503:
      return "run again later, or lower `limits.connections`; SM50 and SMICM show SAP's load";
    default:
      return "";
  }
}

Verdict VerdictOn(const Error& error, const SentRequest& request) {
  Verdict verdict = VerdictOn(error.kind);
  const bool over_rfc = request.method.empty();
  const bool abap =
      over_rfc || (request.path.contains("/sap/") && !request.path.contains("/sap/c4c/"));
  const bool gateway = request.path.contains(kGatewayPath);
  const bool unauthorized =
      request.status == 403 ||
      Contains(Names{"NOT_AUTHORIZED", "RFC_NO_AUTHORITY", "RFC_AUTHORIZATION_FAILURE"},
               Upper(request.result));
  // Gateway answers 403 for a service that it does not know, as its catalog has shown.
  if (gateway && request.status == 403 && error.kind == ErrorKind::kUsage)
    return {"not-found", kFindService};
  // The add-on's message names the list, and SU53 would show nothing.
  if (request.result == "not_listed") return {kNotAuthorized};
  if (unauthorized) {
    const char* const also =
        gateway ? ". /IWFND/ERROR_LOG tells if the service is just not active" : "";
    return {kNotAuthorized,
            abap ? Format("ask the Basis team; SU53, for this user, shows the check that failed{}",
                          also)
                 : "ask the system's administrator to allow this to the user or the application"};
  }
  if (error.kind == ErrorKind::kLogonRejected) {
    return {verdict.code,
            abap ? "SU01 shows whether the user is locked, or its password has expired" : ""};
  }
  if (error.kind == ErrorKind::kTryLater || error.kind == ErrorKind::kUsage) return verdict;
  // SAP names its exceptions and dumps in capitals.
  const bool raised =
      !request.result.starts_with("HTTP") && request.result == Upper(request.result);
  if (abap && error.kind == ErrorKind::kTooLarge &&
      (raised || error.message.contains("TIME_OUT"))) {
    return {verdict.code, Format("{}; ST22 shows the dump", kAskForLess)};
  }
  if (abap && (request.status == 500 || raised)) {
    return {"sap-error",
            Format("ST22 shows the dump, if SAP wrote one{}; give its text to the Basis team",
                   gateway ? ", and /IWFND/ERROR_LOG the request" : "")};
  }
  if (request.result == "timeout") {
    return {verdict.code, "raise the source's `timeout`, or lower its `page_size`"};
  }
  if (request.status == 0 && !over_rfc) {
    return {verdict.code,
            "run again; if it persists, see whether a proxy or firewall ends the "
            "connection, and test it with `spile check`"};
  }
  if (std::string advice = abap ? AdviceOnAbap(request) : ""; !advice.empty())
    verdict.next = advice;
  return verdict;
}

}  // namespace

Error Diagnosed(Error error, const Trace& trace) {
  if (error.diagnosis) return error;
  const auto request = trace.CauseOf(error);
  auto [code, next] = request ? VerdictOn(error, *request) : VerdictOn(error.kind);
  if (!request && error.remedy != Remedy::kNone) next.clear();
  error.diagnosis = std::make_shared<Diagnosis>(
      std::move(code), trace.LastStep(), request ? Redact(request->shape) : "", std::move(next));
  return error;
}

std::string DiagnosisLines(const Diagnosis& diagnosis) {
  constexpr size_t kMaxRequest = 400;
  std::string request = diagnosis.request;
  if (request.size() > kMaxRequest)
    request.replace(kMaxRequest / 2, request.size() - kMaxRequest, "...");
  std::string lines;
  for (const auto& [name, text] : {std::pair{"step", diagnosis.step},
                                   {"request", request},
                                   {"next", diagnosis.next},
                                   {"code", diagnosis.code}}) {
    if (!text.empty()) lines += Format("\n  {:<8} {}", name, text);
  }
  return lines;
}

}  // namespace spile::app
