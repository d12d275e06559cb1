#include <cstring>
#include <optional>
#include <vector>

#include <simdjson.h>

#include "spile/source/odata/scanner.h"
#include "spile/source/odata/short_cut.h"

namespace spile::odata {
namespace {

static_assert(kScanPadding >= simdjson::SIMDJSON_PADDING);

/// A string with its quotes, a number, a literal or an empty array.
struct Scalar {
  char* begin = nullptr;
  char* end = nullptr;
  int escapes = 0;
  size_t usual_run = 0;

  std::string_view text() const { return {begin, end}; }
  bool quoted() const { return *begin == '"'; }
};

class JsonCursor : public Cursor {
 public:
  using Cursor::Cursor;
  using Cursor::Take;

  bool Take(char wanted) { return Peek() == wanted && Take({&wanted, 1}); }

  /// A member's name and colon. Nothing if the name has escapes.
  std::optional<std::string_view> TakeName() {
    Scalar name;
    if (Peek() != '"' || !TakeScalar(name) || name.escapes > 0 || !Take(':')) return std::nullopt;
    Peek();
    return std::string_view(name.begin + 1, name.end - 1);
  }

  template <typename Scanner = PortableScanner>
  bool TakeScalar(Scalar& scalar) {
    scalar.begin = at_;
    scalar.escapes = 0;
    const bool taken = *at_ == '"' ? TakeString<Scanner>(scalar) : TakeBare();
    scalar.end = at_;
    return taken;
  }

 private:
  template <typename Scanner>
  bool TakeString(Scalar& scalar) {
    for (++at_; *at_ != '"';) {
      if (*at_ == '\\') {
        if (static_cast<unsigned char>(at_[1]) < ' ') return false;
        at_ += 2;
        ++scalar.escapes;
      } else {
        SkipTo<Scanner>('"', '\\', scalar.usual_run);
        if (static_cast<unsigned char>(*at_) < ' ') return false;
      }
    }
    ++at_;
    return true;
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
  template <typename Scanner>
  bool Match(JsonCursor& cursor) {
    JsonCursor ahead = cursor;
    for (Slot& slot : slots_) {
      if (!ahead.TakeAgain<Scanner>(slot.lead) || !ahead.TakeScalar<Scanner>(slot.value))
        return false;
      const char first = *slot.value.begin;
      if (slot.member && first != 'n' && (first == '[') != slot.holds_json) return false;
    }
    if (!ahead.TakeAgain<Scanner>(closing_) || ahead.Peek() != '{' ||
        !ahead.IsUtf8Since(cursor.at()))
      return false;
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
    if (value.escapes == 2 && text.starts_with("\\/Date(") && text.ends_with(")\\/")) {
      // Gateway escapes the slashes of every date.
      std::memcpy(value.end - 4, ")/", 2);
      text = {value.begin + 2, value.end - 2};
    } else if (value.escapes > 0) {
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

std::span<char> TakeUniformRows(std::string& body, const Layout& layout, ShortCut short_cut,
                                RowBuilder& builder) {
  body.reserve(body.size() + kScanPadding);
  const Resource& resource = *layout.resource;
  JsonCursor cursor(body.data(), body.data() + body.size());
  RowPattern pattern(layout, builder);
  if (short_cut == ShortCut::kNone || !resource.collection || resource.primitive ||
      !EnterRows(cursor, !resource.v4) || cursor.Peek() != '{' || !pattern.Learn(cursor)) {
    return body;
  }
  char* const first = cursor.at();
  const auto match = [&]<typename Scanner>(Scanner) { return pattern.Match<Scanner>(cursor); };
  while (WithScanner(short_cut, match)) pattern.Build();
  return Without(body, first, cursor.at());
}

}  // namespace spile::odata
