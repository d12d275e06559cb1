#pragma once

#include <map>
#include <string>

#include "sandbox/abap/database.h"
#include "sandbox/http/message.h"

namespace sandbox::abap {

/// The doors to the tables: SOAP, the add-on, and the stand-in SDK's gateway. Not thread-safe.
class ApplicationServer {
 public:
  ApplicationServer(uint64_t seed, const DataSet& data, const Faults& faults)
      : data_(data), faults_(faults), seed_(seed), database_(seed, data, faults) {}

  bool Serves(const Request& request) const;
  /// The client that the request logs on to, which may not exist.
  static std::string ClientOf(const Request& request);
  /// Whether the stand-in SDK has proved the user's name, so that no password is needed.
  static bool HasSingleSignOn(const Request& request);

  Response Handle(const Request& request, Ticks now);

  Database& Tables() { return database_; }
  /// For when the faults or the tables have changed.
  void ForgetReplies() { replies_.clear(); }

 private:
  Response Answer(const Request& request, Ticks now);

  const DataSet& data_;
  const Faults& faults_;
  const uint64_t seed_;
  std::map<uint64_t, uint64_t> repeats_;  // By the hash of a request's body.
  Database database_;
  std::map<std::string, Response> replies_;  // By request, under `cache_replies`.
  size_t journal_size_ = 0;                  // When they were made.
};

}  // namespace sandbox::abap
