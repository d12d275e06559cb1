#include <algorithm>
#include <map>
#include <ranges>

#include "spile/core/calendar.h"
#include "spile/core/decimal.h"
#include "spile/importer/dotnet_time.h"
#include "spile/importer/expression.h"

namespace spile::importer {
namespace {

using Kind = Value::Kind;
using Operands = std::span<const Value>;
using Answer = std::optional<Value>;

constexpr int64_t kMaxRangeItems = 100'000;
constexpr int64_t kMaxValueBytes = int64_t{16} << 20;

/// Wide, so that arithmetic on two of them cannot overflow.
std::optional<Int128> IntegerOf(const Value& value) { return ParseInteger(Trim(value.text)); }

Answer NumberIfItFits(Int128 number) {
  if (number != static_cast<int64_t>(number)) return std::nullopt;
  return Value::Number(static_cast<int64_t>(number));
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

Value Concatenate(Operands operands) {
  std::vector<Value> items;
  std::string text;
  const bool lists = std::ranges::all_of(operands, [](auto& v) { return v.kind == Kind::kList; });
  for (const Value& operand : operands) {
    if (lists) items.append_range(operand.items());
    if (!lists) text += operand.ToText();
  }
  return lists ? Value::List(std::move(items)) : Value::Text(std::move(text));
}

Answer Arithmetic(const std::string& name, Operands operands) {
  const auto left = IntegerOf(operands[0]);
  const auto right = IntegerOf(operands[1]);
  if (!left || !right) return std::nullopt;
  if (name == "range") {
    if (*right < 0 || *right > kMaxRangeItems || !NumberIfItFits(*left + *right)) return {};
    std::vector<Value> items;
    items.reserve(static_cast<size_t>(*right));
    for (Int128 i = 0; i < *right; ++i) items.push_back(*NumberIfItFits(*left + i));
    return Value::List(std::move(items));
  }
  if (name == "add") return NumberIfItFits(*left + *right);
  if (name == "sub") return NumberIfItFits(*left - *right);
  if (name == "mul") return NumberIfItFits(*left * *right);
  if (*right == 0) return std::nullopt;
  return NumberIfItFits(name == "div" ? *left / *right : *left % *right);
}

Answer Compare(const std::string& name, Operands operands) {
  const bool numbers = operands[0].kind == Kind::kNumber && operands[1].kind == Kind::kNumber;
  const auto left = IntegerOf(operands[0]);
  const auto right = IntegerOf(operands[1]);
  if (operands[0].kind != operands[1].kind || (numbers && (!left || !right))) return std::nullopt;
  const auto order = numbers ? *left <=> *right : operands[0].text <=> operands[1].text;
  return Value::Boolean(order == 0 ? name.ends_with("equals")
                                   : (order > 0) == name.starts_with("greater"));
}

bool AreEqual(const Value& left, const Value& right) {
  return left.kind == right.kind && left.ToText() == right.ToText();
}

Answer Logic(const std::string& name, Operands operands) {
  if (!std::ranges::all_of(operands, [](auto& v) { return v.kind == Kind::kBoolean; })) return {};
  if (name == "not") return Value::Boolean(!operands[0].IsTrue());
  return Value::Boolean(name == "and" ? std::ranges::all_of(operands, &Value::IsTrue)
                                      : std::ranges::any_of(operands, &Value::IsTrue));
}

Answer Convert(const std::string& name, Operands operands) {
  const Value& value = operands[0];
  if (name == "int") return IntegerOf(value).and_then(NumberIfItFits);
  if (name == "array") return value.kind == Kind::kList ? value : Value::List({value});
  if (name == "trim") return Value::Text(std::string(Trim(value.text)));
  if (name == "bool") {
    if (value.Is("false") || value.Is("0")) return Value::Boolean(false);
    return value.IsTrue() || IntegerOf(value) ? Answer(Value::Boolean(true)) : std::nullopt;
  }
  if (name == "json") {
    auto parsed = ParseJson(value.ToText(), "json()", kMaxValueBytes);
    return parsed ? Answer(*std::move(parsed)) : std::nullopt;
  }
  if (!IsAscii(value.text)) return std::nullopt;
  return Value::Text(name == "tolower" ? Lower(value.text) : Upper(value.text));
}

Answer Pick(const std::string& name, Operands operands) {
  const Value& whole = operands[0];
  const bool list = whole.kind == Kind::kList;
  const Int128 size = list ? whole.items().size() : whole.text.size();
  if (!IsAscii(whole.text)) return std::nullopt;
  if (name == "length") return NumberIfItFits(size);
  if (name == "first" || name == "last") {
    if (size == 0) return Value();
    const auto at = static_cast<size_t>(name == "first" ? 0 : size - 1);
    return list ? whole.items()[at] : Value::Text(whole.text.substr(at, 1));
  }
  const Int128 from = IntegerOf(operands[1]).value_or(-1);
  const Int128 count = operands.size() > 2 ? IntegerOf(operands[2]).value_or(-1) : size - from;
  if (list || from < 0 || count < 0 || from + count > size) return std::nullopt;
  return Value::Text(whole.text.substr(static_cast<size_t>(from), static_cast<size_t>(count)));
}

Answer Search(const std::string& name, Operands operands) {
  const Value& whole = operands[0];
  const Value& part = operands[1];
  if (name == "equals") return Value::Boolean(AreEqual(whole, part));
  if (name == "startswith") return Value::Boolean(Lower(whole.text).starts_with(Lower(part.text)));
  if (name == "endswith") return Value::Boolean(Lower(whole.text).ends_with(Lower(part.text)));
  if (whole.kind == Kind::kMap) return Value::Boolean(whole.Has(part.text));
  if (whole.kind != Kind::kList) return Value::Boolean(whole.text.contains(part.text));
  return Value::Boolean(std::ranges::any_of(whole.items(), [&](const Value& item) {
    return item.weight == part.weight && AreEqual(item, part);
  }));
}

Answer SplitOrJoin(const std::string& name, Operands operands) {
  const std::string& separator = operands[1].text;
  Names parts;
  if (name == "join") {
    for (const Value& item : operands[0].items()) parts.push_back(item.ToText());
  } else if (separator.empty()) {
    return std::nullopt;
  } else {
    for (const auto part : std::views::split(operands[0].text, separator)) {
      parts.emplace_back(std::string_view(part));
      if (std::ssize(parts) > kMaxRangeItems) return std::nullopt;
    }
    if (parts.empty()) parts.emplace_back();
  }
  if (name == "split") {
    std::vector<Value> items;
    for (std::string& part : parts) items.push_back(Value::Text(std::move(part)));
    return Value::List(std::move(items));
  }
  const std::string& between = name == "join" ? separator : operands[2].text;
  if (std::ssize(parts) * std::ssize(between) > kMaxValueBytes) return std::nullopt;
  return Value::Text(Join(parts, between));
}

/// How far a function moves a time; nothing if that cannot be told.
std::optional<Micros> ShiftOf(const std::string& name, Operands operands) {
  static const std::map<std::string, Micros> kUnits = {
      {"second", kSecond}, {"minute", kMinute}, {"hour", kHour}, {"day", kDay}, {"week", 7 * kDay}};
  const bool by_unit = name == "addtotime" || name == "subtractfromtime";
  if (!by_unit && !name.starts_with("add")) return 0;
  const auto unit =
      kUnits.find(by_unit ? Lower(operands[2].text) : name.substr(3, name.size() - 4));
  const auto count = IntegerOf(operands[1]);
  if (unit == kUnits.end() || !count) return std::nullopt;
  const Int128 shift = *count * unit->second * (name == "subtractfromtime" ? -1 : 1);
  if (shift > kLastInstant || shift < -kLastInstant) return std::nullopt;
  return static_cast<Micros>(shift);
}

std::string PatternOf(const std::string& name, Operands operands) {
  const bool by_unit = name == "addtotime" || name == "subtractfromtime";
  const size_t at = by_unit ? 3 : name.starts_with("add") ? 2 : 1;
  return at < operands.size() ? operands[at].text : "o";
}

Answer DateFunction(const std::string& name, Operands operands) {
  const ParsedTime moment = ParseTimestamp(Trim(operands[0].text));
  const auto shift = ShiftOf(name, operands);
  if (moment.state != ParsedTime::State::kValid || !shift) return std::nullopt;
  const Micros time = name == "startofday" ? DayOf(moment.micros) * kDay : moment.micros + *shift;
  if (time < kFirstInstant || time > kLastInstant) return std::nullopt;
  return FormatDotNetTime(time, PatternOf(name, operands)).transform(Value::Text);
}

struct Function {
  Names names;
  size_t operands;  ///< At least.
  Answer (*call)(const std::string&, Operands);
};

const Function* FindFunction(const std::string& name) {
  static const std::vector<Function> kFunctions = {
      {{"add", "sub", "mul", "div", "mod", "range"}, 2, Arithmetic},
      {{"greater", "greaterorequals", "less", "lessorequals"}, 2, Compare},
      {{"and", "or", "not"}, 1, Logic},
      {{"int", "bool", "array", "json", "trim", "tolower", "toupper"}, 1, Convert},
      {{"length", "first", "last"}, 1, Pick},
      {{"substring"}, 2, Pick},
      {{"equals", "contains", "startswith", "endswith"}, 2, Search},
      {{"split", "join"}, 2, SplitOrJoin},
      {{"replace"}, 3, SplitOrJoin},
      {{"formatdatetime", "startofday"}, 1, DateFunction},
      {{"adddays", "addhours", "addminutes", "addseconds"}, 2, DateFunction},
      {{"addtotime", "subtractfromtime"}, 3, DateFunction},
  };
  const auto found = std::ranges::find_if(
      kFunctions, [&](const Function& function) { return Contains(function.names, name); });
  return found == kFunctions.end() ? nullptr : &*found;
}

/// Whether an earlier run stored `value`. Such a value is assumed to exist.
bool IsLeftByEarlierRun(const Value& value, const Unknowns& unknowns) {
  const Unknown* unknown = IsUnknown(value.text) ? unknowns.Varying(value.text) : nullptr;
  return unknown != nullptr &&
         (unknown->kind == Unknown::Kind::kStored || unknown->kind == Unknown::Kind::kFetched);
}

/// The functions that need not know all of their operands.
Answer CallLenient(const std::string& name, Operands operands, Unknowns& unknowns) {
  if (name == "createarray") return Value::List({operands.begin(), operands.end()});
  if (name == "utcnow" || name == "getpasttime") {
    return Value::Text(unknowns.RunTime());
  }
  if (operands.empty()) return std::nullopt;
  const Value& first = operands[0];
  const bool there = IsLeftByEarlierRun(first, unknowns);
  if (name == "concat") return Concatenate(operands);
  if (name == "string") return Value::Text(first.ToText());
  if (name == "coalesce") {
    const auto found =
        std::ranges::find_if(operands, [](auto& v) { return v.kind != Kind::kNull; });
    return found == operands.end() ? Value() : *found;
  }
  if (name == "if" && operands.size() == 3 && first.kind == Kind::kBoolean) {
    return operands[first.IsTrue() ? 1 : 2];
  }
  if (name == "empty" && (there || !HasUnknowns(first.text))) {
    return Value::Boolean(first.text.empty() && first.items().empty());
  }
  if (name == "equals" && operands.size() == 2 && there && operands[1].IsBlank()) {
    return Value::Boolean(false);
  }
  return std::nullopt;
}

/// Calls a function on a time, position or page number. Converting one does not change its kind.
Answer CallOnVarying(const std::string& name, Operands operands, Unknowns& unknowns) {
  const auto varying = [&](size_t at) {
    return at < operands.size() && IsUnknown(operands[at].text)
               ? unknowns.Varying(operands[at].text)
               : nullptr;
  };
  const Unknown* first = varying(0);
  const Unknown* second = varying(1);
  if (name == "range" && operands[0].Is("0") && second != nullptr && second->lookup) {
    return Value::List({Value::Text(unknowns.Add({.kind = Unknown::Kind::kPage,
                                                  .what = "the counter of a loop",
                                                  .label = "page",
                                                  .lookup = second->lookup}))});
  }
  if (name == "mul" && first == nullptr && second != nullptr &&
      second->kind == Unknown::Kind::kPage) {
    return operands[1];
  }
  if (first == nullptr || second != nullptr) return std::nullopt;
  if (first->kind == Unknown::Kind::kPage) {
    return name == "mul" || name == "int" ? Answer(operands[0]) : std::nullopt;
  }
  const Function* function = FindFunction(name);
  if (function != nullptr && function->call == DateFunction) {
    const auto shift = ShiftOf(name, operands);
    if (!shift && first->kind != Unknown::Kind::kNow) return std::nullopt;
    Unknown moved = *first;
    moved.earlier_by = std::clamp(moved.earlier_by - shift.value_or(0), Micros{0}, kLastInstant);
    return Value::Text(unknowns.Add(std::move(moved)));
  }
  static const Names kConversions = {"int",     "trim",           "first",        "last",
                                     "replace", "substring",      "converttoutc", "convertfromutc",
                                     "json",    "converttimezone"};
  return Contains(kConversions, name) ? Answer(operands[0]) : std::nullopt;
}

}  // namespace

Value DeriveOpaque(std::string_view text, Unknowns& unknowns) {
  const Unknown* varying = unknowns.Varying(text);
  const Unknown& cause = varying != nullptr ? *varying : *unknowns.In(text).front();
  return Value::Text(unknowns.Opaque(cause.Explain(), cause.lookup));
}

Result<Value> CallFunction(const std::string& name, std::span<const Value> arguments,
                           Unknowns& unknowns, Names& notes) {
  if (auto value = CallLenient(name, arguments, unknowns)) return *std::move(value);
  const Function* function = FindFunction(name);
  if (function != nullptr && arguments.size() < function->operands) {
    return Fail(ErrorKind::kUsage, "which lacks an argument");
  }
  if (function != nullptr && function->call == DateFunction &&
      IsFaultyPattern(PatternOf(name, arguments))) {
    AddMissing(notes, Names{Format("The date pattern {} looks faulty, so earlier runs may have "
                                   "missed rows.",
                                   Quote(Abbreviate(PatternOf(name, arguments))))});
  }
  std::string texts;
  const bool looks_within = name == "equals" || name == "contains" || name == "json";
  for (const Value& argument : arguments) texts += looks_within ? argument.ToText() : argument.text;
  if (HasUnknowns(texts)) {
    if (auto value = CallOnVarying(name, arguments, unknowns)) return *std::move(value);
    return DeriveOpaque(HasUnknowns(arguments[0].text) ? arguments[0].text : texts, unknowns);
  }
  if (function == nullptr) return Fail(ErrorKind::kUsage, "which spile does not evaluate");
  if (auto value = function->call(name, arguments)) return *std::move(value);
  return Fail(ErrorKind::kUsage, "whose arguments spile cannot use");
}

}  // namespace spile::importer
