#include "spile/core/redaction.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <openssl/evp.h>

#include "spile/core/secret.h"
#include "spile/core/text.h"

namespace spile {
namespace {

constexpr int kMaxLayers = 4;
constexpr size_t kMinWithinWords = 6;
constexpr size_t kMinCutSecret = 12;

/// What the first `size` bytes of a text stand for.
struct Unescaped {
  size_t size;
  std::string text;
};

std::optional<char32_t> CodeOf(std::string_view digits, int base) {
  uint32_t code = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return code;
}

std::string CharacterOf(char32_t code) {
  const bool valid = code <= 0x10FFFF && code >> 11 != 0x1B;  // Not a surrogate.
  return std::filesystem::path(std::u32string{valid ? code : U'\uFFFD'}).string();
}

std::optional<Unescaped> AfterBackslash(std::string_view text) {
  const auto unit = [&](size_t at) {
    const bool present = text.size() >= at + 6 && text.substr(at).starts_with("\\u");
    return present ? CodeOf(text.substr(at + 2, 4), 16) : std::nullopt;
  };
  if (const auto high = unit(0)) {
    const auto low = *high >> 10 == 0x36 ? unit(6) : std::nullopt;
    if (!low) return Unescaped{6, CharacterOf(*high)};
    return Unescaped{12, CharacterOf(0x10000 + ((*high & 0x3FF) << 10) + (*low & 0x3FF))};
  }
  if (std::string_view("\\/\"'").contains(text[1])) return Unescaped{2, {text[1]}};
  if (std::string_view("bfnrt").contains(text[1])) return Unescaped{2, " "};
  return std::nullopt;
}

std::optional<Unescaped> AfterAmpersand(std::string_view text) {
  static const std::map<std::string_view, std::string> named = {
      {"amp", "&"}, {"apos", "'"}, {"gt", ">"}, {"lt", "<"}, {"quot", "\""}};
  const size_t end = text.substr(0, 12).find(';');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string name = Lower(text.substr(1, end - 1));
  if (named.contains(name)) return Unescaped{end + 1, named.at(name)};
  if (!name.starts_with('#')) return std::nullopt;
  const auto code =
      name.starts_with("#x") ? CodeOf(name.substr(2), 16) : CodeOf(name.substr(1), 10);
  return code.transform([&](char32_t c) { return Unescaped{end + 1, CharacterOf(c)}; });
}

std::optional<Unescaped> EscapeAt(std::string_view text) {
  if (text.size() < 2) return std::nullopt;
  if (text[0] == '\\') return AfterBackslash(text);
  if (text[0] == '&') return AfterAmpersand(text);
  if (text.starts_with("''")) return Unescaped{2, "'"};
  if (text[0] != '%' || text.size() < 3) return std::nullopt;
  return ParseHex(text.substr(1, 2)).transform([](const auto& byte) { return Unescaped{3, byte}; });
}

/// A text with some layers of escapes undone.
struct Layer {
  std::string text;
  std::vector<size_t> origins;  ///< Of each byte, and of the end; empty for the text itself.
  bool guessed = false;  ///< Taken for Base64, and so mostly noise, in which anything short occurs.

  size_t Origin(size_t at) const { return origins.empty() ? at : origins[at]; }
};

/// `first`, and what each round of undoing escapes makes of it.
std::vector<Layer> LayersOf(Layer first) {
  std::vector<Layer> layers;
  layers.push_back(std::move(first));
  while (layers.size() <= kMaxLayers) {
    const Layer& outer = layers.back();
    Layer inner{.guessed = outer.guessed};
    for (size_t at = 0; at < outer.text.size();) {
      const auto escape = EscapeAt(std::string_view(outer.text).substr(at));
      inner.text += escape ? escape->text : std::string{outer.text[at]};
      inner.origins.resize(inner.text.size(), outer.Origin(at));
      at += escape ? escape->size : 1;
    }
    if (inner.text.size() == outer.text.size()) break;
    inner.origins.push_back(outer.Origin(outer.text.size()));
    layers.push_back(std::move(inner));
  }
  return layers;
}

/// Evens out letter case, and the signs that a blank may stand for or be written as.
std::string Folded(std::string_view text) {
  std::string folded = Lower(text);
  std::ranges::replace_if(folded, [](unsigned char c) { return c < ' ' || c == '+'; }, ' ');
  return folded;
}

/// What the runs of Base64 digits in `outer` stand for, each without its first `skip` digits.
Layer FromBase64(const Layer& outer, size_t skip) {
  static const std::string digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
  const std::string& text = outer.text;
  Layer inner{.guessed = true};
  for (size_t begin = 0, end = 0; (begin = text.find_first_of(digits, end)) != std::string::npos;) {
    end = std::min(text.find_first_not_of(digits, begin), text.size());
    begin += skip;
    if (end < begin + kMinKey) continue;
    std::string run = ReplaceAll(ReplaceAll(text.substr(begin, end - begin), "-", "+"), "_", "/");
    run.resize((run.size() + 3) / 4 * 4, 'A');
    std::vector<unsigned char> bytes(run.size());
    EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(run.data()),
                    static_cast<int>(run.size()));
    for (size_t i = 0; i < (end - begin) * 3 / 4; ++i) {
      inner.text += static_cast<char>(bytes[i]);
      inner.origins.push_back(outer.Origin(begin + i * 4 / 3));
    }
    inner.text += '\xFF';  // In no text, so that no value spans two runs.
    inner.origins.push_back(outer.Origin(end));
  }
  inner.origins.push_back(outer.Origin(text.size()));
  return inner;
}

bool IsWordAt(std::string_view text, size_t begin, size_t end) {
  const auto joins = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  return (begin == 0 || !joins(begin - 1)) && !joins(end);
}

struct Hit {
  size_t begin;
  size_t end;
  std::string_view label;
};

void FindForm(const Layer& layer, std::string_view form, std::string_view label,
              std::vector<Hit>& hits) {
  // Servers cut their messages. But a URL begins as other URLs do.
  const bool may_be_cut = label == kStars && !form.contains("://");
  const std::string_view start = may_be_cut ? form.substr(0, kMinCutSecret) : form;
  const std::string_view text = layer.text;
  for (size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
    const size_t end = std::ranges::mismatch(text.substr(at), form).in1 - text.begin();
    if (form.size() < kMinWithinWords && (layer.guessed || !IsWordAt(text, at, end))) continue;
    hits.push_back({layer.Origin(at), layer.Origin(end), label});
  }
}

std::mutex mutex;
Redactor hidden_values;

}  // namespace

void Redactor::Add(std::string_view value, std::string_view label) {
  value = Trim(value);
  if (value.empty()) return;
  for (const Layer& layer : LayersOf({std::string(value)})) {
    const auto [entry, fresh] = labels_.emplace(Folded(layer.text), label);
    if (label == kStars) entry->second = label;
  }
}

std::string Redactor::Apply(std::string_view text) const {
  if (labels_.empty()) return std::string(text);
  std::vector<Layer> layers = LayersOf({std::string(text)});
  const size_t innermost = layers.size() - 1;
  for (size_t skip = 0; skip < 4; ++skip) {
    layers.append_range(LayersOf(FromBase64(layers[innermost], skip)));
  }
  std::vector<Hit> hits;
  for (Layer& layer : layers) {
    layer.text = Folded(layer.text);
    for (const auto& [form, label] : labels_) FindForm(layer, form, label, hits);
  }
  // Of hits that begin together, the longest gives the label.
  std::ranges::stable_sort(hits, {}, [](const Hit& hit) { return std::pair(hit.begin, ~hit.end); });
  std::string redacted;
  size_t done = 0;
  for (const auto& [begin, end, label] : hits) {
    if (begin >= done) redacted.append(text.substr(done, begin - done)).append(label);
    done = std::max(done, end);
  }
  return redacted.append(text.substr(done));
}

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
