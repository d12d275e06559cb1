#include "spile/core/excerpts.h"

#include <algorithm>
#include <cctype>
#include <mutex>
#include <vector>

#include "spile/core/redaction.h"

namespace spile {
namespace {

std::mutex excerpts_mutex;  // Guards `living_excerpts`, and what each of them has seen.
std::vector<Excerpts*> living_excerpts;

/// Whether the place before `at` lies within a word or number.
bool SplitsWord(std::string_view text, size_t at) {
  const auto joins = [&](size_t i) { return std::isalnum(static_cast<unsigned char>(text[i])); };
  return at > 0 && at < text.size() && joins(at - 1) != 0 && joins(at) != 0;
}

}  // namespace

Excerpts::Excerpts() {
  const std::scoped_lock lock(excerpts_mutex);
  living_excerpts.push_back(this);
}

Excerpts::~Excerpts() {
  const std::scoped_lock lock(excerpts_mutex);
  std::erase(living_excerpts, this);
}

void Excerpts::Add(const std::string& excerpt) {
  if (excerpt.empty()) return;
  const std::scoped_lock lock(excerpts_mutex);
  for (Excerpts* excerpts : living_excerpts) excerpts->seen_.insert(excerpt);
}

std::string Excerpts::Withhold(std::string_view message, const Names& harmless_after) const {
  std::vector<bool> quoted(message.size());
  const std::scoped_lock lock(excerpts_mutex);
  for (const std::string& excerpt : seen_) {
    for (size_t at = 0; (at = message.find(excerpt, at)) != std::string_view::npos; ++at) {
      const size_t end = at + excerpt.size();
      const auto precedes = [&](const auto& lead) { return message.substr(0, at).ends_with(lead); };
      if (SplitsWord(message, at) || SplitsWord(message, end)) continue;
      if (std::ranges::any_of(harmless_after, precedes)) continue;
      for (size_t i = at; i < end; ++i) quoted[i] = true;
    }
  }
  std::string rest;
  for (size_t i = 0; i < message.size(); ++i) {
    if (!quoted[i]) rest += message[i];
    if (quoted[i] && (i == 0 || !quoted[i - 1])) rest += kStars;
  }
  return rest;
}

}  // namespace spile
