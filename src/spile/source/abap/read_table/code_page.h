#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "spile/source/abap/call/caller.h"
#include "spile/source/abap/read_table/rows.h"

namespace spile::abap {

/// A system's code page, which decides how much of a line a character takes. Thread-safe.
class CodePage {
 public:
  explicit CodePage(std::shared_ptr<Caller> caller) : caller_(std::move(caller)) {}

  /// For when the dictionary gives a character one byte.
  void RuleOutUnicode() { may_be_unicode_ = false; }

  /// Asks SAP once, and only for lines beyond ASCII. Fails with `kData` if they cannot be cut.
  Result<WidthRule> WidthRuleFor(std::span<const std::string_view> lines, const Context& context);

  /// Such as "8000"; empty if it is not known.
  std::string Number();

 private:
  const std::shared_ptr<Caller> caller_;
  std::atomic<bool> may_be_unicode_ = true;
  std::mutex mutex_;
  std::optional<std::string> number_;
};

}  // namespace spile::abap
