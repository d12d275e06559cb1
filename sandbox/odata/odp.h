#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sandbox/odata/extraction.h"

namespace sandbox::odata {

/// The delta queue behind ODP services, which keeps one subscription for a service and user.
class Odp {
 public:
  explicit Odp(const DataSet& data) : data_(data) {}

  /// The set `DeltaLinksOf...` of an ODP service, as the caller sees it now.
  EntitySet TokenSet(const Service& service, const Caller& caller) const;

  /// Answers a request to an ODP service, unless it is an ordinary read.
  std::optional<Result<Response>> Answer(const Call& call, std::span<const std::string> path);

  /// Takes the subscriptions of an earlier copy.
  void Restore(const Odp& copy) { subscriptions_ = copy.subscriptions_; }

 private:
  struct Token {
    std::string text;
    size_t position;  // In the journal.
    bool is_initial;
    Ticks created, expires;
  };

  struct Subscription {
    std::optional<std::string> filter;  // The initial load's, which binds every delta.
    std::vector<Token> tokens;
    Extractions extractions;
  };

  Result<Page> Read(const Call& call, const std::optional<std::string>& token);
  Result<Extraction> Subscribe(const Call& call, const Target& target, const Query& query);
  Result<Extraction> Delta(const Call& call, Query query, std::string_view literal);
  std::string Issue(const Call& call, bool is_initial);
  Subscription& SubscriptionOf(const Call& call);

  const DataSet& data_;
  int64_t issued_ = 0;
  std::map<std::string, Subscription> subscriptions_;  // One without tokens has ended.
};

}  // namespace sandbox::odata
