#include "spile/core/secret.h"

#include <mutex>
#include <utility>

#include "spile/core/redaction.h"

namespace spile {
namespace {

std::mutex mutex;
Redactor hidden_values;

}  // namespace

Secret::Secret(std::string value) : value_(std::move(value)) { HideAs(value_, kStars); }

void HideAs(std::string_view value, std::string_view label) {
  const std::scoped_lock lock(mutex);
  hidden_values.Add(value, label);
}

std::string Redact(std::string_view text) {
  const std::scoped_lock lock(mutex);
  return hidden_values.Apply(text);
}

}  // namespace spile
