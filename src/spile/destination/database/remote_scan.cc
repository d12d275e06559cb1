#include "spile/destination/database/remote_scan.h"

#include <map>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/destination/database/values.h"

namespace spile::database {
namespace {

using Op = Condition::Op;

std::string_view Operator(Op op) {
  static const std::map<Op, std::string_view> kOperators = {
      {Op::kEqual, "="},      {Op::kNotEqual, "<>"},     {Op::kLess, "<"},
      {Op::kLessEqual, "<="}, {Op::kGreater, ">"},       {Op::kGreaterEqual, ">="},
      {Op::kLike, "LIKE"},    {Op::kNotLike, "NOT LIKE"}};
  return kOperators.at(op);
}

class Translator {
 public:
  explicit Translator(const Snapshot& snapshot) : snapshot_(snapshot) {}

  const Names& doubts() const { return doubts_; }

  std::string Filter(const Condition& condition) {
    if (condition.IsJunction()) {
      const bool all = condition.op == Op::kAnd;
      if (condition.operands.empty()) return all ? "TRUE" : "FALSE";
      const auto test = [&](const Condition& operand) { return Filter(operand); };
      return "(" + JoinEach(condition.operands, all ? " AND " : " OR ", test) + ")";
    }
    const auto field = FindField(*snapshot_.entry.record.schema, condition.column);
    const arrow::DataType& type = *field->type();
    const std::string value = RecordedValue(snapshot_, *field);
    if (condition.op == Op::kIsNull) return value + " IS NULL";
    if (condition.op == Op::kIsNotNull) return value + " IS NOT NULL";
    if (!SortsAlike(type) || NeedsEscape(condition.value)) return Doubt("TRUE");
    const std::string_view op = Operator(condition.op);
    const std::string literal = dialect_.Literal(condition.value);
    if (IsExactNumber(type)) return Format("{} {} {}", value, op, condition.value);
    if (type.id() != arrow::Type::STRING) {
      return Format("{} {} CAST({} AS {})", value, op, literal, dialect_.TypeOf(type));
    }
    if (op == "=" || op == "<>") return Format("{} {} {}", value, op, literal);
    std::string test =
        op.ends_with("LIKE")
            ? Format("{} {} {} ESCAPE {}", value, op, literal, dialect_.Literal("\\"))
            : Format("{} {} {}", dialect_.Bytewise(value), op, literal);
    if (dialect_.traits().holds_nul) return test;
    return Format("({} OR {})", test, DoubtEscaped(value));
  }

  std::string SortKey(const std::string& column) {
    const auto field = FindField(*snapshot_.entry.record.schema, column);
    std::string value = RecordedValue(snapshot_, *field);
    if (!SortsAlike(*field->type())) Doubt("TRUE");
    if (field->type()->id() != arrow::Type::STRING) return value;
    if (!dialect_.traits().holds_nul) DoubtEscaped(value);
    return dialect_.Bytewise(value);
  }

 private:
  static bool SortsAlike(const arrow::DataType& type) {
    return ComparesAlike(type) && type.id() != arrow::Type::BINARY;
  }

  std::string Doubt(std::string test) {
    AddMissing(doubts_, Names{test});
    return test;
  }

  /// Escaped text sorts elsewhere, and has another length.
  std::string DoubtEscaped(const std::string& text) {
    return Doubt(Format("{0} LIKE '%{1}%' OR {0} LIKE '%{2}%'", text, kNulSymbol, kEscapeSymbol));
  }

  const Snapshot& snapshot_;
  const Dialect& dialect_ = snapshot_.dialect();
  Names doubts_;
};

}  // namespace

std::string RecordedValue(const Snapshot& snapshot, const arrow::Field& field) {
  std::string column = "s." + snapshot.dialect().Identifier(field.name());
  if (snapshot.Holds(field)) return column;
  return Format("CAST({} AS {})", snapshot.Find(field.name()) ? column : "NULL",
                snapshot.dialect().TypeOf(*field.type()));
}

bool ComparesAlike(const arrow::DataType& type) {
  return type.num_fields() == 0 && !arrow::is_floating(type.id());
}

RemoteScan Translate(const Scan& scan, const Snapshot& snapshot) {
  Translator translator(snapshot);
  RemoteScan remote{translator.Filter(scan.where)};
  for (const auto& [column, descending] : scan.order) {
    remote.order += Format("{} {}{} NULLS LAST", remote.order.empty() ? " ORDER BY" : ",",
                           translator.SortKey(column), descending ? " DESC" : "");
  }
  remote.doubts = translator.doubts();
  return remote;
}

}  // namespace spile::database
