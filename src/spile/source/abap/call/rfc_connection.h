#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "spile/source/abap/call/caller.h"
#include "spile/source/abap/call/rfc_library.h"

namespace spile::abap {

/// One logon through the RFC library, for one thread at a time. A rejected logon is
/// `kLogonRejected`, and a fault of the network `kUnavailable`.
class RfcConnection {
 public:
  using Parameters = std::vector<std::pair<std::string, std::string>>;

  /// `library` must outlive the connection.
  static Result<std::unique_ptr<RfcConnection>> Open(const RfcLibrary& library,
                                                     const Parameters& parameters);

  RfcConnection(const RfcLibrary& library, RfcLibrary::Handle handle)
      : library_(library), handle_(handle) {}
  RfcConnection(const RfcConnection&) = delete;
  RfcConnection& operator=(const RfcConnection&) = delete;
  ~RfcConnection();

  /// After an error or a `Failure`, SAP may have closed the connection.
  Result<Answer> Invoke(const Call& call, Micros timeout, const Context& context);

 private:
  Status RunCancellable(Micros timeout, const Context& context, const std::function<void()>& call);

  const RfcLibrary& library_;
  RfcLibrary::Handle handle_;
};

}  // namespace spile::abap
