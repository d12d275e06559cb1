#include <algorithm>
#include <vector>

#include "spile/source/kit/xml.h"
#include "spile/source/odata/scanner.h"
#include "spile/source/odata/short_cut.h"

namespace spile::odata {
namespace {

/// What follows the name in a start tag, and the text after it.
struct Element {
  bool null = false;
  bool empty = false;    ///< Its tag ends with `/>`.
  bool escaped = false;  ///< Its text holds a reference, such as `&amp;`.
  std::string_view text;
  size_t usual_run = 0;
};

/// Steps through the plainest XML: no comments or CDATA, and attributes in double quotes.
class XmlCursor : public Cursor {
 public:
  using Cursor::Cursor;

  /// Empty if there is none.
  std::string_view TakeName() {
    const auto in_range = [](char c, char low, char high) { return c >= low && c <= high; };
    const auto starts = [&](char c) {
      return in_range(c, 'a', 'z') || in_range(c, 'A', 'Z') || c == '_';
    };
    const char* begin = at_;
    if (!starts(*at_)) return {};
    while (starts(*at_) || in_range(*at_, '0', ':') || *at_ == '-' || *at_ == '.') ++at_;
    return {begin, at_};
  }

  /// Moves from the end of an element's name to the next tag.
  template <typename Scanner>
  bool TakeElement(Element& element) {
    element = {.usual_run = element.usual_run};
    if (*at_ != '>') {
      if (!TakeAttributes<Scanner>(element.null)) return false;
      element.empty = Take("/>");
      if (element.empty || *at_ != '>') return element.empty;
    }
    const char* text = ++at_;
    while (true) {
      SkipTo<Scanner>('<', '&', element.usual_run);
      if (*at_ == '<') break;
      if (*at_ == '\0') return false;
      element.escaped |= *at_++ == '&';
    }
    element.text = {text, at_};
    return true;
  }

 private:
  template <typename Scanner>
  bool TakeAttributes(bool& null) {
    for (const char* end = at_; Peek() != '>' && *at_ != '/'; end = at_) {
      const std::string_view name = at_ > end ? TakeName() : "";
      if (name.empty() || !Take("=\"")) return false;
      if (name == "null" || name.ends_with(":null")) {
        null = true;
        if (!Take("true\"")) return false;
        continue;
      }
      size_t run = 0;
      SkipTo<Scanner>('"', '"', run);
      if (!Take("\"")) return false;
    }
    return true;
  }
};

/// Whether an element that follows `head` is a feed's first row, in UTF-8.
bool LeadsToFirstEntry(std::string_view head) {
  const std::string closed = std::string(head) + "</feed>";
  pugi::xml_document document;
  const auto parsed = document.load_buffer(closed.data(), closed.size());
  const pugi::xml_node feed = document.document_element();
  return parsed && parsed.encoding == pugi::encoding_utf8 && feed == document.last_child() &&
         !Child(feed, "entry") && !Child(feed, "deleted-entry");
}

class EntryPattern {
 public:
  EntryPattern(const Layout& layout, RowBuilder& builder) : layout_(layout), builder_(builder) {}

  /// Takes the entry at `cursor` as the pattern. False if it cannot be one.
  bool Learn(XmlCursor cursor) {
    learnt_to_ = cursor.at();
    if (!LearnElement(cursor, nullptr)) return false;
    closing_ = {learnt_to_, cursor.at()};
    return std::ranges::count(names_, "properties") == 1 &&
           std::ranges::count(names_, "content") <= 1 && names_.front() == "entry";
  }

  /// Moves past the entry at `cursor`, if it fits.
  template <typename Scanner>
  bool Match(XmlCursor& cursor) {
    XmlCursor ahead = cursor;
    ahead.Peek();
    for (Slot& slot : slots_) {
      Element& element = slot.element;
      if (!ahead.TakeAgain<Scanner>(slot.lead) || !ahead.TakeElement<Scanner>(element))
        return false;
      if (slot.nests ? element.empty || element.null
                     : !element.empty && !ahead.TakeAgain<Scanner>(slot.end_tag)) {
        return false;
      }
    }
    if (!ahead.TakeAgain<Scanner>(closing_) || !ahead.IsUtf8Since(cursor.at())) return false;
    cursor = ahead;
    return true;
  }

  /// Builds the row that matched last.
  void Build() {
    for (const Slot& slot : slots_) {
      if (slot.member == nullptr || slot.nests) continue;
      if (slot.element.null) {
        builder_.SetNull(*slot.member);
      } else if (slot.element.escaped) {
        SetEscaped(slot.member->column, slot.element.text);
      } else {
        builder_.Set(slot.member->column, slot.element.text);
      }
    }
    builder_.EndRow();
  }

 private:
  struct Slot {
    std::string_view lead;  ///< From the previous slot to the end of this element's name.
    const Member* member;   ///< Null if no column needs the element.
    bool nests;
    std::string end_tag;
    Element element;
  };

  bool LearnElement(XmlCursor& cursor, const Member* parent, std::string_view path = "") {
    constexpr size_t kMaxPathBytes = 1000;
    const std::string_view name = cursor.Take("<") ? cursor.TakeName() : "";
    const std::string_view lead(learnt_to_, cursor.at());
    Element element;
    if (name.empty() || path.size() > kMaxPathBytes ||
        !cursor.TakeElement<PortableScanner>(element)) {
      return false;
    }
    const std::string end_tag = Format("</{}>", name);
    const bool nests = !element.empty && !cursor.Take(end_tag);
    learnt_to_ = cursor.at();
    const std::string_view local = names_.emplace_back(After(name, ':'));
    const Member* member = parent != nullptr ? parent->Find(local) : nullptr;
    if (member != nullptr && nests != (member->column < 0)) return false;
    slots_.emplace_back(lead, member, nests, end_tag)
        .end_tag.reserve(end_tag.size() + kScanPadding);

    const std::string own_path = Format("{}/{}", path, local);
    if (own_path == "/entry/content/properties" || own_path == "/entry/properties") {
      member = &layout_.row;
    }
    while (nests && !cursor.Take(end_tag)) {
      if (!LearnElement(cursor, member, own_path)) return false;
      cursor.Peek();
    }
    return true;
  }

  void SetEscaped(int column, std::string_view text) {
    const std::string element = std::string("<v>").append(text).append("</v>");
    parser_.load_buffer(element.data(), element.size(), kAtomParsing, pugi::encoding_utf8);
    builder_.SetUnchecked(column, parser_.document_element().child_value());
  }

  const Layout& layout_;
  RowBuilder& builder_;
  std::vector<Slot> slots_;
  std::vector<std::string_view> names_;  ///< Of the slots, without prefixes.
  std::string_view closing_;
  const char* learnt_to_ = nullptr;
  pugi::xml_document parser_;
};

}  // namespace

std::span<char> TakeUniformEntries(std::string& body, const Layout& layout, ShortCut short_cut,
                                   RowBuilder& builder) {
  body.reserve(body.size() + kScanPadding);
  const size_t first = body.find("<entry");
  if (short_cut == ShortCut::kNone || first == std::string::npos ||
      !LeadsToFirstEntry({body.data(), first})) {
    return body;
  }
  XmlCursor cursor(&body[first], body.data() + body.size());
  EntryPattern pattern(layout, builder);
  if (!pattern.Learn(cursor)) return body;
  const auto match = [&]<typename Scanner>(Scanner) { return pattern.Match<Scanner>(cursor); };
  while (WithScanner(short_cut, match)) pattern.Build();
  return Without(body, &body[first], cursor.at());
}

}  // namespace spile::odata
