#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "spile/source/odata/default_selection.h"
#include "spile/source/odata/raw_query.h"
#include "spile/source/odata/shape_proof.h"

namespace spile::odata {

/// Chooses the filters to send for a condition: what the service is proven to run, and what it
/// demands. Code that customers write often does only part of what it is asked, and its metadata
/// says little about that. May be shared among threads.
class ProvenFilters {
 public:
  /// Makes a scan of the key and some more columns, with no filter.
  using ScanFor = std::function<Result<Scan>(Names columns)>;

  /// `resource` says what may be tried. It and `verdicts` must outlive this.
  ProvenFilters(const Resource& resource, bool c4c, RawQuery raw, Verdicts& verdicts,
                ScanFor scan_for, DefaultSelection::ReadAll read_all);

  /// Filters that share no row, and together match at least the rows of `where` and the raw query.
  Result<Names> For(const Condition& where, const Context& context);

  /// Whether nothing is known to keep them from matching just those rows.
  bool AreExact(const Condition& where) const;

  /// Whether `where` has a list that is known to take a request for each value, or to do no good.
  bool FailsAtList(const Condition& where) const;

  /// Whether the service had no row for any filter that was tried, or without one.
  bool found_nothing() const { return found_nothing_; }

 private:
  Result<Choice> Choose(const Condition& where, const std::string& raw, const Context& context);
  Result<bool> AnswersUnasked(ShapeProof& proof, bool raw);
  Result<std::optional<Choice>> FindDemanded(const std::vector<Condition>& tests, ShapeProof& proof,
                                             std::vector<Condition>& answered);
  Condition Wanted(std::vector<Condition> tests) const;
  Status LiftDefaults(const std::vector<Condition>& tests, const std::string& raw, Choice& choice,
                      ShapeProof& proof, const Context& context);
  Status CheckDemandsMet(const std::vector<Condition>& tests) const;
  static Status Admit(const Condition& test, Choice& choice, size_t demanded, bool keyed,
                      ShapeProof& proof);

  const Resource& resource_;
  bool c4c_;
  RawQuery raw_;
  Condition implied_;
  Verdicts& verdicts_;
  ScanFor scan_for_;
  DefaultSelection::ReadAll read_all_;
  std::mutex mutex_;
  std::map<std::string, Names> chosen_;  ///< So that a read and its count agree.
  std::atomic<bool> found_nothing_ = false;
};

}  // namespace spile::odata
