#pragma once

#include <cstdint>
#include <expected>
#include <format>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace spile {

/// Callers branch on the kind, never on the message.
enum class ErrorKind {
  kUsage,           ///< The command or the project is wrong.
  kNotFound,        ///< The file or address does not exist.
  kRefused,         ///< The other side understood the request and will not serve it.
  kUnavailable,     ///< A fault that may pass outlasted the retries.
  kTooLarge,        ///< The reply timed out or passed its size limit; less might succeed.
  kMalformed,       ///< A reply or a stored file cannot be parsed.
  kData,            ///< Going on would lose or alter data.
  kMassDelete,      ///< The table would lose too many rows at once; nothing was changed.
  kStorage,         ///< A file or database operation failed.
  kConflict,        ///< Another writer came first; nothing was committed.
  kOutcomeUnknown,  ///< A commit may or may not have happened: delete nothing.
  kTryLater,        ///< Locked, or a quota is spent.
  kLogonRejected,   ///< Trying again could lock the user.
  kInterrupted,
};

/// What spile itself can do about an error, if asked. Defined in `core/remedy.h`.
enum class Remedy : uint8_t;

/// Where an error arose, and where to look next. It holds no key or value.
struct Diagnosis {
  std::string code;  ///< Stable, and a heading of docs/how-to/troubleshooting.md.
  std::string step;
  std::string request;  ///< Empty if no request to a source caused it.
  std::string next;     ///< Empty if the message says it all.
};

struct Error {
  ErrorKind kind;
  std::string message;  ///< Names the cause and, where there is one, the fix.

  /// For `kTryLater`: how many microseconds the other side asked to be left alone, if it said.
  std::optional<int64_t> wait;

  Remedy remedy{};
  std::shared_ptr<const Diagnosis> diagnosis;  ///< Added once the work has ended.
};

/// A value or an error. Dropping one does not compile.
template <typename T>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  using std::expected<T, Error>::expected;
  Result(std::expected<T, Error> outcome) : std::expected<T, Error>(std::move(outcome)) {}

  /// As for `std::expected`, which would refuse a `next` that returns a `Result`.
  template <typename Self, typename Next>
  auto and_then(this Self&& self, Next&& next) {  // NOLINT(readability-identifier-naming)
    if constexpr (std::is_void_v<T>) {
      return self ? next() : std::unexpected(self.error());
    } else {
      return self ? next(*std::forward<Self>(self)) : std::unexpected(self.error());
    }
  }
};

using Status = Result<void>;

std::string FormatArguments(std::string_view pattern, std::format_args arguments);

/// `std::format`, compiled once instead of in every file.
template <typename... Args>
std::string Format(std::format_string<Args...> pattern, Args&&... arguments) {
  return FormatArguments(pattern.get(), std::make_format_args(arguments...));
}

template <typename... Args>
std::unexpected<Error> Fail(ErrorKind kind, std::format_string<Args...> pattern,
                            Args&&... arguments) {
  return std::unexpected(Error{kind, Format(pattern, std::forward<Args>(arguments)...)});
}

template <typename... Args>
std::unexpected<Error> Fail(ErrorKind kind, Remedy remedy, std::format_string<Args...> pattern,
                            Args&&... arguments) {
  return std::unexpected(
      Error{kind, Format(pattern, std::forward<Args>(arguments)...), std::nullopt, remedy});
}

/// Puts `place` before the message of `error`.
std::unexpected<Error> WithContext(std::string_view place, const Error& error);

}  // namespace spile

/// Returns the error of a failed `Result` to the caller.
#define SPILE_TRY(expression)                                   \
  do {                                                          \
    if (auto spile_outcome = (expression); !spile_outcome) {    \
      return std::unexpected(std::move(spile_outcome).error()); \
    }                                                           \
  } while (false)

/// Assigns a `Result`'s value to `target`, which may be a declaration, or returns its error.
#define SPILE_ASSIGN(target, expression) \
  SPILE_ASSIGN_AS(SPILE_CONCAT(spile_result_, __LINE__), target, expression)

#define SPILE_ASSIGN_AS(result, target, expression)               \
  auto result = (expression);                                     \
  if (!result) return std::unexpected(std::move(result).error()); \
  target = *std::move(result)
#define SPILE_CONCAT(left, right) SPILE_CONCAT_EXPANDED(left, right)
#define SPILE_CONCAT_EXPANDED(left, right) left##right
