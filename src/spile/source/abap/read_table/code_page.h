#pragma once

#include <atomic>
#include <string>

#include "spile/source/abap/read_table/rows.h"

namespace spile::abap {

/// A system's code page, which decides how much of a line a character takes.
class CodePage {
 public:
  /// Such as "8000"; empty if it is not known. It is set once, before other threads use this.
  const std::string& number() const { return number_; }
  void SetNumber(std::string number) { number_ = std::move(number); }

  /// For when the dictionary gives a character one byte.
  void RuleOutUnicode() { may_be_unicode_ = false; }

  /// Fails with `kData` if the lines cannot be cut.
  Result<WidthRule> WidthRuleFor(std::span<const std::string_view> lines) const;

 private:
  std::string number_;
  std::atomic<bool> may_be_unicode_ = true;
};

}  // namespace spile::abap
