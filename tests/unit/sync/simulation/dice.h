#pragma once

#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

#include "spile/core/error.h"

namespace spile::simulation {

/// Draws the same choices for a seed with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine_() % (most - least + 1));
  }

  bool Percent(int chance) { return Between(1, 100) <= chance; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Between(1, std::ssize(choices)) - 1];
  }

 private:
  std::mt19937_64 engine_;
};

/// What has happened in a seed, for the report of its failure.
class Story {
 public:
  template <typename... Args>
  void Tell(std::format_string<Args...> pattern, Args&&... arguments) {
    const std::scoped_lock lock(mutex_);
    text_ += Format(pattern, std::forward<Args>(arguments)...) + "\n";
  }

  const std::string& text() const { return text_; }

 private:
  std::mutex mutex_;
  std::string text_;
};

/// Ends the seed as a failure unless `holds`.
template <typename... Args>
void Require(bool holds, std::format_string<Args...> pattern, Args&&... arguments) {
  if (!holds) throw std::runtime_error(Format(pattern, std::forward<Args>(arguments)...));
}

}  // namespace spile::simulation
