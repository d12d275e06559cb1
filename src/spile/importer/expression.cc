#include "spile/importer/expression.h"

#include <cctype>

namespace spile::importer {
namespace {

using Kind = Value::Kind;

/// Evaluates while it parses. That is sound for `if` too, since a failure is just a value.
class Evaluator {
 public:
  Evaluator(const Value& source, const Scope& scope, Session& session, Names& notes)
      : source_(source), scope_(scope), session_(session), notes_(notes), rest_(source.text) {}

  /// Evaluates the text as one expression, without its first `before` and last `after` characters.
  Value Whole(size_t before, size_t after) {
    rest_ = rest_.substr(before, rest_.size() - before - after);
    Value value = Expression(0);
    return broken_ || !Trim(rest_).empty() ? Unreadable() : value;
  }

  /// Text with `@{...}` in it.
  Value Interpolated() {
    std::string text;
    while (!rest_.empty() && !broken_) {
      const bool first = rest_.size() == source_.text.size();
      if (rest_.starts_with("@@{") || (first && rest_.starts_with("@@"))) {
        text += rest_.substr(1, rest_.starts_with("@@{") ? 2 : 1);
        rest_.remove_prefix(rest_.starts_with("@@{") ? 3 : 2);
      } else if (rest_.starts_with("@{")) {
        rest_.remove_prefix(2);
        const Value part = Expression(0);
        broken_ = !Take('}') || !session_.Spend(part.weight, source_) || broken_;
        if (!broken_) text += part.ToText();
      } else {
        text += rest_.front();
        rest_.remove_prefix(1);
      }
    }
    return broken_ ? Unreadable() : Value::Text(std::move(text));
  }

 private:
  Value Opaque(std::string_view what) {
    return session_.Opaque(Format("{} ({})", what, source_.Place()));
  }
  Value Unreadable() { return Opaque("an expression that cannot be read"); }

  bool Take(char sign) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string Word(std::string_view signs) {
    Take(' ');
    size_t end = 0;
    while (end < rest_.size() && (std::isalnum(static_cast<unsigned char>(rest_[end])) != 0 ||
                                  signs.contains(rest_[end]))) {
      ++end;
    }
    std::string word(rest_.substr(0, end));
    rest_.remove_prefix(end);
    broken_ = broken_ || word.empty();
    return word;
  }

  Value Quoted() {
    std::string text;
    for (size_t end = rest_.find('\''); end != std::string_view::npos; end = rest_.find('\'')) {
      text += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('\'')) return Value::Text(std::move(text));
      text += '\'';
      rest_.remove_prefix(1);
    }
    broken_ = true;
    return {};
  }

  Value Expression(int depth) {
    broken_ = broken_ || depth > kMaxNesting;
    Value value = broken_ ? Value() : Take('\'') ? Quoted() : Term(depth);
    while (!broken_) {
      const bool lenient = Take('?');
      if (Take('.')) {
        value = Member(value, Value::Text(Word("_-")), lenient);
      } else if (Take('[')) {
        value = Member(value, Expression(depth + 1), lenient);
        broken_ = !Take(']') || broken_;
      } else {
        break;
      }
    }
    broken_ = !session_.Spend(std::ssize(value.text) + 64, source_) || broken_;
    return value;
  }

  Value Term(int depth) {
    const bool number = rest_.starts_with('-') || (!rest_.empty() && IsDigit(rest_.front()));
    const std::string word = Word(number ? "-." : "_");
    const std::string name = Lower(word);
    if (number) return Value::Scalar(Kind::kNumber, word);
    if (name == "true" || name == "false") return Value::Boolean(name == "true");
    if (name == "null") return {};
    broken_ = !Take('(') || broken_;
    std::vector<Value> arguments;
    int64_t weight = 0;
    while (!broken_ && !Take(')')) {
      broken_ = !arguments.empty() && !Take(',');
      weight += arguments.emplace_back(Expression(depth + 1)).weight;
    }
    if (broken_ || !session_.Spend(weight, source_)) return {};
    if (auto value = scope_(name, arguments)) return *std::move(value);
    auto value = CallFunction(name, arguments, session_.unknowns, notes_);
    if (!value) return Opaque(Format("{}(), {}", Abbreviate(word), value.error().message));
    if (value->depth > kMaxNesting) return Opaque("a value that is nested too deeply");
    session_.Spend(value->weight, source_);
    return *std::move(value);
  }

  Value Member(const Value& holder, const Value& index, bool lenient) {
    if (IsUnknown(holder.text) && session_.unknowns.Varying(holder.text) != nullptr) return holder;
    if (HasUnknowns(holder.text + index.text)) {
      return DeriveOpaque(holder.text + index.text, session_.unknowns);
    }
    session_.Spend(std::ssize(holder.items()), source_);
    const int64_t at = ParseInteger(index.text).value_or(-1);
    if (holder.kind == Kind::kList && at >= 0 && at < std::ssize(holder.items())) {
      return holder.items()[at];
    }
    if (holder.Has(index.text) || lenient) return holder[index.text];
    return Opaque(Format("'{}', which is not defined", Abbreviate(index.text)));
  }

  const Value& source_;
  const Scope& scope_;
  Session& session_;
  Names& notes_;
  std::string_view rest_;
  bool broken_ = false;
};

/// Applies `evaluate` to each text in `value`. Results keep the key and place of what they replace.
Value MapTexts(const Value& value, bool unwrap, Session& session,
               const std::function<Value(const Value&)>& evaluate) {
  if (!session.Spend(static_cast<int64_t>(sizeof(Value) + value.text.size()), value)) return {};
  Value result;
  if (unwrap && value["type"].Is("Expression") && value.Has("value")) {
    result = MapTexts(value["value"], unwrap, session, evaluate);
  } else if (value.children) {
    std::vector<Value> children;
    for (const Value& child : value.items()) {
      children.push_back(MapTexts(child, unwrap, session, evaluate));
    }
    result = Value::Holding(value.kind, std::move(children));
  } else {
    result = value.kind == Kind::kText ? evaluate(value) : value;
  }
  if (result.depth > 2 * kMaxNesting) {
    session.Stop("{}: nested deeper than the limit of {}", value.Place(), kMaxNesting);
  }
  result.key = value.key;
  result.file = value.file;
  result.line = value.line;
  return result;
}

}  // namespace

Value Resolve(const Value& value, const Scope& scope, Session& session, Names& notes) {
  return MapTexts(value, /*unwrap=*/true, session, [&](const Value& text) {
    const std::string_view source = text.text;
    if (!source.contains('@')) return text;
    Evaluator evaluator(text, scope, session, notes);
    const bool whole =
        source.starts_with('@') && !source.starts_with("@@") && !source.starts_with("@{");
    return whole ? evaluator.Whole(1, 0) : evaluator.Interpolated();
  });
}

Value ResolveArm(const Value& value, const Scope& scope, Session& session) {
  Names notes;
  return MapTexts(value, /*unwrap=*/false, session, [&](const Value& text) {
    if (!text.text.starts_with('[') || !text.text.ends_with(']')) return text;
    if (text.text.starts_with("[[")) return Value::Text(text.text.substr(1));
    Value result = Evaluator(text, scope, session, notes).Whole(1, 1);
    session.Spend(result.weight, text);
    return result;
  });
}

}  // namespace spile::importer
