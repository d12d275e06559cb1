#include "spile/importer/value.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

namespace spile::importer {
namespace {

/// Lets the builder see how far the parser has read.
struct LineCountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char& operator*() const { return *at; }
  LineCountingIterator& operator++() {
    *line += *at++ == '\n' ? 1 : 0;
    return *this;
  }
  bool operator==(const LineCountingIterator& other) const { return at == other.at; }

  const char* at;
  int* line;
};

class ValueBuilder final : public nlohmann::json::json_sax_t {
 public:
  ValueBuilder(const std::string& file, int64_t max_weight)
      : file_(std::make_shared<std::string>(file)), room_(max_weight) {}

  Result<Value> Parse(std::string_view text) {
    const bool parsed = nlohmann::json::sax_parse(
        LineCountingIterator{text.begin(), &line_}, LineCountingIterator{text.end(), &line_}, this,
        nlohmann::json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    if (!parsed) return Fail(ErrorKind::kUsage, "{}:{}", *file_, fault_);
    return std::move(root_);
  }

  bool null() override { return Add(Value::Scalar(Kind::kNull, "")); }
  bool boolean(bool value) override { return Add(Value::Boolean(value)); }
  bool number_integer(int64_t value) override { return Add(Value::Number(value)); }
  bool number_unsigned(uint64_t value) override {
    return Add(Value::Scalar(Kind::kNumber, std::to_string(value)));
  }
  bool number_float(double /*value*/, const std::string& text) override {
    return Add(Value::Scalar(Kind::kNumber, text));
  }
  bool string(std::string& text) override { return Add(Value::Text(std::move(text))); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Begin(); }
  bool start_array(size_t /*size*/) override { return Begin(); }
  bool end_object() override { return Close(Kind::kMap); }
  bool end_array() override { return Close(Kind::kList); }

  bool key(std::string& name) override {
    open_.back().key = name;
    return open_.back().keys.insert(name).second ||
           Stop(Format("'{}' is given twice", Abbreviate(name)));
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library says "...at line 1, column 2: ... - CAUSE; last read: 'TEXT'", and the text may
    // be a password.
    std::string_view message = error.what();
    message = message.substr(0, message.find("; last read"));
    const size_t line = message.find("line ");
    if (line == std::string_view::npos) return Stop("a number is too large");
    message.remove_prefix(line + 5);
    const size_t colon = message.find(": ");
    const size_t dash = message.find(" - ");
    fault_ =
        Format("{}: not valid JSON ({})", ReplaceAll(message.substr(0, colon), ", column ", ":"),
               dash == std::string_view::npos ? "it is empty" : message.substr(dash + 3));
    return false;
  }

 private:
  using Kind = Value::Kind;

  struct Open {
    int line;
    std::string key;
    std::set<std::string> keys;
    std::vector<Value> children;
  };

  bool Stop(std::string_view message) {
    fault_ = Format("{}: {}", line_, message);
    return false;
  }

  bool Begin() {
    open_.push_back({line_});
    return std::ssize(open_) <= kMaxNesting ||
           Stop(Format("nested deeper than the limit of {}", kMaxNesting));
  }

  bool Close(Kind kind) {
    Value done = Value::Holding(kind, std::move(open_.back().children));
    done.line = open_.back().line;
    open_.pop_back();
    return Add(std::move(done));
  }

  bool Add(Value value) {
    value.file = file_;
    if (value.line == 0) value.line = line_;
    room_ -= static_cast<int64_t>(sizeof(Value) + value.text.size());
    if (open_.empty()) {
      root_ = std::move(value);
    } else {
      value.key = std::move(open_.back().key);
      open_.back().children.push_back(std::move(value));
    }
    return room_ >= 0 || Stop("the export holds more values than the limit allows");
  }

  std::shared_ptr<const std::string> file_;
  int64_t room_;
  int line_ = 1;
  std::vector<Open> open_;
  Value root_;
  std::string fault_;
};

std::string JsonString(std::string_view text) {
  return '"' + ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

Value Value::Scalar(Kind kind, std::string text) {
  const auto weight = static_cast<int64_t>(sizeof(Value) + text.size());
  return {.kind = kind, .text = std::move(text), .weight = weight};
}

Value Value::Holding(Kind kind, std::vector<Value> children) {
  Value holder = Scalar(kind, "");
  for (const Value& child : children) {
    holder.weight += child.weight + std::ssize(child.key);
    holder.depth = std::max(holder.depth, child.depth + 1);
  }
  holder.children = std::make_shared<std::vector<Value>>(std::move(children));
  return holder;
}

Value Value::Named(std::string name) const {
  Value member = *this;
  member.key = std::move(name);
  return member;
}

const Value& Value::operator[](std::string_view name) const {
  static const Value absent;
  const Value* found = &absent;
  if (kind != Kind::kMap) return absent;
  for (const Value& member : items()) {
    if (member.key == name) return member;
    if (found == &absent && EqualsIgnoringCase(member.key, name)) found = &member;
  }
  return *found;
}

bool Value::Has(std::string_view name) const { return !(*this)[name].key.empty(); }

std::span<const Value> Value::items() const {
  return children ? std::span(*children) : std::span<const Value>();
}

std::string Value::ToText() const {
  if (!children) return text;
  Names parts;
  for (const Value& child : items()) {
    parts.push_back((kind == Kind::kMap ? JsonString(child.key) + ":" : "") +
                    (child.kind == Kind::kText   ? JsonString(child.text)
                     : child.kind == Kind::kNull ? "null"
                                                 : child.ToText()));
  }
  return kind == Kind::kMap ? "{" + Join(parts, ",") + "}" : "[" + Join(parts, ",") + "]";
}

std::string Value::Place() const { return file ? Format("{}:{}", *file, line) : "the export"; }

Result<Value> ParseJson(std::string_view text, const std::string& file, int64_t max_weight) {
  if (text.contains('\0')) {
    return Fail(ErrorKind::kUsage, "{} is not UTF-8 text; save it as UTF-8", file);
  }
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  ValueBuilder builder(file, max_weight);
  return Trim(text).starts_with('"') ? builder.Parse(Format("{{{}\n}}", text))
                                     : builder.Parse(text);
}

}  // namespace spile::importer
