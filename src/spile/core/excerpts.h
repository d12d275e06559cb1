#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "spile/core/text.h"

namespace spile {

/// While it lives, remembers each piece of foreign text that `Abbreviate` prepares for a message,
/// on any thread. That tells a message's own words from what it quotes.
class Excerpts {
 public:
  Excerpts();
  Excerpts(const Excerpts&) = delete;
  Excerpts& operator=(const Excerpts&) = delete;
  ~Excerpts();

  /// Tells every living `Excerpts`.
  static void Add(const std::string& excerpt);

  /// `message` with stars for the excerpts, except where one follows one of `harmless_after`.
  std::string Withhold(std::string_view message, const Names& harmless_after) const;

 private:
  std::set<std::string> seen_;
};

}  // namespace spile
