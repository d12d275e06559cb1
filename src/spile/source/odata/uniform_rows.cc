#include <algorithm>
#include <cstring>

#include <experimental/simd>
#include <simdjson.h>

#include "spile/source/odata/row_builder.h"

namespace spile::odata {
namespace {

using Bytes = std::experimental::native_simd<unsigned char>;
constexpr size_t kStride = Bytes::size();

Bytes LoadBytes(const char* at) {
  return {reinterpret_cast<const unsigned char*>(at), std::experimental::element_aligned};
}

/// The first place at which a comparison holds, or else `kStride`.
size_t FirstTrue(Bytes::mask_type holds) { return any_of(holds) ? find_first_set(holds) : kStride; }

/// A string with its quotes, a number, a literal or an empty array.
struct Scalar {
  char* begin = nullptr;
  char* end = nullptr;
  bool escaped = false;

  std::string_view text() const { return {begin, end}; }
  bool quoted() const { return *begin == '"'; }
};

/// Steps through JSON that is followed by a zero byte and padding.
class JsonCursor {
 public:
  explicit JsonCursor(std::string& text) : at_(text.data()), end_(at_ + text.size()) {}

  char* at() const { return at_; }

  /// The next character after any white space, which is passed over.
  char Peek() {
    while (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t') ++at_;
    return *at_;
  }

  bool Take(char wanted) { return Peek() == wanted && Take({&wanted, 1}); }

  bool Take(std::string_view wanted) {
    if (!std::string_view(at_, end_).starts_with(wanted)) return false;
    at_ += wanted.size();
    return true;
  }

  /// Like `Take`, for an earlier stretch of the same text, whose padding allows whole strides.
  bool TakeAgain(std::string_view earlier) {
    for (size_t done = 0; done < earlier.size(); done += kStride) {
      const size_t same = FirstTrue(LoadBytes(at_ + done) != LoadBytes(earlier.data() + done));
      if (same < std::min(kStride, earlier.size() - done)) return false;
    }
    at_ += earlier.size();
    return true;
  }

  /// A member's name and colon. Nothing if the name has escapes.
  std::optional<std::string_view> TakeName() {
    Scalar name;
    if (Peek() != '"' || !TakeScalar(name) || name.escaped || !Take(':')) return std::nullopt;
    Peek();
    return std::string_view(name.begin + 1, name.end - 1);
  }

  bool TakeScalar(Scalar& scalar) {
    scalar.begin = at_;
    scalar.escaped = false;
    const bool taken = *at_ == '"' ? TakeString(scalar.escaped) : TakeBare();
    scalar.end = at_;
    return taken;
  }

 private:
  bool TakeString(bool& escaped) {
    for (char* at = at_ + 1;;) {
      const Bytes bytes = LoadBytes(at);
      const size_t run = FirstTrue(bytes == int{'"'} || bytes < int{' '});
      escaped |= FirstTrue(bytes == int{'\\'}) < run;
      if (run == kStride) {
        at += kStride;
        continue;
      }
      at += run;
      if (*at != '"') return false;
      const char* backslashes = at;
      while (backslashes[-1] == '\\') --backslashes;
      if ((at++ - backslashes) % 2 != 0) continue;
      at_ = at;
      return true;
    }
  }

  bool TakeBare() {
    if (!IsDigit(*at_) && *at_ != '-') {
      return Take("null") || Take("false") || Take("true") || Take("[]");
    }
    while (IsDigit(*at_) || *at_ == '.' || *at_ == '-' || *at_ == '+' || *at_ == 'e' ||
           *at_ == 'E') {
      ++at_;
    }
    return true;
  }

  char* at_;
  char* end_;
};

/// Moves to the first row, if nothing but scalars stands before the list.
bool EnterRows(JsonCursor& cursor, bool may_wrap) {
  if (!cursor.Take('{')) return false;
  while (const auto name = cursor.TakeName()) {
    if (may_wrap && name == "d") return cursor.Take('[') || EnterRows(cursor, false);
    if (name == "results" || name == "value") return cursor.Take('[');
    if (Scalar value; !cursor.TakeScalar(value) || !cursor.Take(',')) break;
  }
  return false;
}

class RowPattern {
 public:
  RowPattern(const Layout& layout, RowBuilder& builder) : layout_(layout), builder_(builder) {}

  /// Takes the row at `cursor` as the pattern. False if it cannot be one.
  bool Learn(JsonCursor cursor) {
    learnt_to_ = cursor.at();
    if (!LearnObject(cursor, &layout_.row, 0) || !cursor.Take(',')) return false;
    cursor.Peek();
    closing_ = {learnt_to_, cursor.at()};
    return true;
  }

  /// Moves past the row at `cursor` and its comma, if it fits and another follows.
  [[gnu::flatten]] bool Match(JsonCursor& cursor) {
    JsonCursor ahead = cursor;
    for (Slot& slot : slots_) {
      if (!ahead.TakeAgain(slot.lead) || !ahead.TakeScalar(slot.value)) return false;
      const char first = *slot.value.begin;
      if (slot.member && first != 'n' && (first == '[') != slot.holds_json) return false;
    }
    if (!ahead.TakeAgain(closing_) || ahead.Peek() != '{') return false;
    cursor = ahead;
    return true;
  }

  /// Builds the row that matched last.
  void Build() {
    for (const Slot& slot : slots_) {
      if (slot.member) Set(*slot.member, slot.value);
    }
    builder_.EndRow();
  }

 private:
  struct Slot {
    std::string_view lead;  ///< All that stands between the previous value and this one.
    const Member* member;   ///< Null if no column needs the value.
    bool holds_json;
    Scalar value;
  };

  bool LearnObject(JsonCursor& cursor, const Member* shape, int depth) {
    constexpr int kMaxDepth = 20;
    if (depth > kMaxDepth || !cursor.Take('{')) return false;
    do {
      const auto name = cursor.TakeName();
      // Other annotations may mark a tombstone.
      if (!name || (name->starts_with('@') && !name->ends_with("etag"))) return false;
      const Member* member = shape != nullptr ? shape->Find(*name) : nullptr;
      const bool nests = cursor.Peek() == '{';
      if (member != nullptr && nests != (member->column < 0)) return false;
      if (!(nests ? LearnObject(cursor, member, depth + 1) : LearnValue(cursor, member))) {
        return false;
      }
    } while (cursor.Take(','));
    return cursor.Take('}');
  }

  bool LearnValue(JsonCursor& cursor, const Member* member) {
    const bool json = member != nullptr && layout_.properties[member->column]->edm == Edm::kJson;
    slots_.push_back({{learnt_to_, cursor.at()}, member, json});
    if (!cursor.TakeScalar(slots_.back().value)) return false;
    learnt_to_ = cursor.at();
    return true;
  }

  void Set(const Member& member, const Scalar& value) {
    if (*value.begin == 'n') return builder_.SetNull(member);
    std::string_view text = value.text();
    if (value.quoted()) text = {value.begin + 1, value.end - 1};
    if (text.starts_with("\\/Date(") && text.ends_with(")\\/") &&
        text.find('\\', 1) == text.size() - 2) {
      // Gateway escapes the slashes of every date.
      value.end[-3] = '/';
      text = {value.begin + 2, value.end - 2};
    } else if (value.escaped) {
      return SetEscaped(member.column, value.text());
    }
    builder_.Set(member.column, text);
  }

  void SetEscaped(int column, std::string_view quoted) {
    auto document =
        parser_.iterate(quoted.data(), quoted.size(), quoted.size() + simdjson::SIMDJSON_PADDING);
    std::string_view text;
    if (document.get_wobbly_string().get(text) == simdjson::SUCCESS)
      return builder_.SetWtf8(column, text);
    builder_.Reject(column, quoted.substr(1, quoted.size() - 2));
  }

  const Layout& layout_;
  RowBuilder& builder_;
  std::vector<Slot> slots_;
  std::string_view closing_;
  char* learnt_to_ = nullptr;
  simdjson::ondemand::parser parser_;
};

}  // namespace

std::string_view TakeUniformRows(std::string& body, const Layout& layout, RowBuilder& builder) {
  const Resource& resource = *layout.resource;
  JsonCursor cursor(body);
  RowPattern pattern(layout, builder);
  if (!resource.collection || resource.primitive || !EnterRows(cursor, !resource.v4) ||
      cursor.Peek() != '{' || !pattern.Learn(cursor) || !simdjson::validate_utf8(body)) {
    return body;
  }
  const size_t opening = cursor.at() - body.data();
  while (pattern.Match(cursor)) pattern.Build();
  std::memmove(cursor.at() - opening, body.data(), opening);
  return {cursor.at() - opening, body.data() + body.size()};
}

}  // namespace spile::odata
