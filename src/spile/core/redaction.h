#pragma once

#include <map>
#include <string>
#include <string_view>

namespace spile {

inline constexpr char kStars[] = "***";

/// A shorter value that is not known to be a secret is a setting, such as a client or a language,
/// and hiding it would garble ordinary words and numbers.
inline constexpr size_t kMinKey = 8;

/// Finds values in foreign text: in any letter case, in Base64, and under layers of URL, JSON, XML
/// and SQL escapes. It finds a very short value only as a word, and a long secret even if cut
/// short.
class Redactor {
 public:
  /// Of two labels for one value, `kStars` wins.
  void Add(std::string_view value, std::string_view label = kStars);

  /// `text` with labels in the place of values.
  std::string Apply(std::string_view text) const;

 private:
  std::map<std::string, std::string> labels_;  ///< By each form of a value, folded.
};

/// Makes `Redact` show `label` in the place of `value`.
void HideAs(std::string_view value, std::string_view label);

}  // namespace spile
