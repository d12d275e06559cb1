#include <algorithm>

#include <arrow/type.h>

#include "spile/model/checks.h"

namespace spile::model {
namespace {

class JoinCheck {
 public:
  JoinCheck(const Query& query, size_t index, Diagnostics& diagnostics)
      : query_(query),
        source_(query.sources()[index]),
        join_(*source_.join),
        index_(index),
        diagnostics_(diagnostics) {
    for (size_t earlier = 0; earlier < index; ++earlier) earlier_rows_.push_back(Number(earlier));
    for (const FieldOf& field : source_.matched_by) {
      key_names_.push_back(field.name);
      key_columns_ += Format(", k{}", key_names_.size());
      key_values_ +=
          Format(", any_value({})::VARCHAR AS k{}", query.FieldSql(field), key_names_.size());
    }
  }

  Status Run(Depth depth) {
    if (!join_.allow_multiply) SPILE_TRY(FindMultiplied());
    if (join_.inner && !join_.allow_drop) return FindDropped();
    return depth == Depth::kWarnings ? FindNoMatch() : Status();
  }

 private:
  std::string Number(size_t source) const { return query_.FieldSql({source, kRowNumber}); }

  /// Groups by each row that enters the join. The filter may need the later joins.
  std::string Groups(std::string_view condition) const {
    const size_t count = query_.table().where.empty() ? index_ + 1 : query_.sources().size();
    return Format("{} WHERE {} GROUP BY {}", query_.NumberedFrom(count, index_), condition,
                  Join(earlier_rows_, ", "));
  }

  std::string Multiplied() const {
    return Format("{0} HAVING min({1}) < max({1})", Groups(query_.filter()), Number(index_));
  }

  Result<bool> IsUniqueByUsing() const {
    if (source_.using_fields.empty() || !source_.first.empty()) return false;
    SPILE_ASSIGN(const int64_t repeats,
                 query_.Integer(Format("SELECT count(*) - count(DISTINCT hash({})) FROM {}",
                                       sql::Identifiers(source_.using_fields), source_.view)));
    return repeats == 0;
  }

  /// SAP puts a table's key first, so its first fields are those that tell rows apart.
  Result<Names> FieldsThatDiffer() const {
    constexpr size_t kMaxFields = 6;
    Names fields = source_.schema->field_names();
    fields.resize(std::min(fields.size(), kMaxFields));
    SPILE_TRY(query_.session().View(source_.name, fields, query_.context()));
    Names tests;
    for (const std::string& field : fields) {
      tests.push_back(Format("min({0}) < max({0})", query_.FieldSql({index_, field})));
    }
    SPILE_ASSIGN(const auto rows,
                 query_.Rows(Format("SELECT bool_or(COLUMNS(*)) FROM (SELECT {} {})",
                                    Join(tests, ", "), Multiplied())));
    Names differing;
    for (size_t index = 0; index < fields.size(); ++index) {
      if (rows.at(0).at(index) == "true") differing.push_back(fields[index]);
    }
    return differing;
  }

  Status FindMultiplied() {
    SPILE_ASSIGN(const bool unique, IsUniqueByUsing());
    if (unique) return {};
    SPILE_ASSIGN(const auto rows,
                 query_.Rows(Format("SELECT (sum(count(*)) OVER ())::BIGINT, n{0}, "
                                    "(sum(count(*) * n) OVER ())::BIGINT FROM (SELECT "
                                    "count(DISTINCT {1}) AS n{2} {3}) GROUP BY n{0} "
                                    "ORDER BY n DESC{0} LIMIT 2",
                                    key_columns_, Number(index_), key_values_, Multiplied())));
    if (rows.empty()) return {};
    SPILE_ASSIGN(const Names differing, FieldsThatDiffer());
    diagnostics_.Add(
        join_, "join",
        Format("the join multiplies rows: {} would become {}, such as {}",
               CountOf(rows[0][0], "row"), CountOf(rows[0].back(), "row"),
               Examples(rows, key_names_, "match")),
        Format(
            "{}join on the whole key, take one match with `first`, or add `allow: [multiply]`",
            differing.empty() ? "" : Format("the matches differ in {}: ", Join(differing, ", "))));
    return {};
  }

  Status FindDropped() {
    const std::string unmatched =
        Groups(Format("{} IS NULL AND {} IS NOT FALSE", Number(index_), query_.filter()));
    SPILE_ASSIGN(const auto rows,
                 query_.Rows(Format("SELECT (sum(count(*)) OVER ())::BIGINT, count(*){0} FROM "
                                    "(SELECT 1 AS n{1} {2}) GROUP BY n{0} "
                                    "ORDER BY count(*) DESC{0} LIMIT 2",
                                    key_columns_, key_values_, unmatched)));
    if (rows.empty()) return {};
    diagnostics_.Add(
        join_, "join",
        Format("the join drops {} with no match in {}, such as {}", CountOf(rows[0][0], "row"),
               source_.name, Examples(rows, key_names_, "row")),
        "keep them with `type: left`, or add `allow: [drop]`");
    return {};
  }

  Status FindNoMatch() {
    SPILE_ASSIGN(const auto rows,
                 query_.Rows(Format("SELECT count(*), count({}) {}", Number(index_),
                                    query_.NumberedFrom(index_ + 1, index_))));
    if (rows.at(0).at(0) == "0" || rows.at(0).at(1) != "0") return {};
    diagnostics_.Warn(
        join_, "join",
        Format("none of {} has a match in {}", CountOf(rows[0][0], "row"), source_.name),
        "see that the condition compares the right fields, with the same leading zeros");
    return {};
  }

  const Query& query_;
  const QuerySource& source_;
  const JoinSpec& join_;
  size_t index_;
  Diagnostics& diagnostics_;
  Names earlier_rows_;
  Names key_names_;
  std::string key_columns_;  ///< Like `key_values_`, each with a comma before it.
  std::string key_values_;
};

}  // namespace

Status CheckJoins(const Query& query, Depth depth, Diagnostics& diagnostics) {
  for (size_t index = 1; index < query.sources().size(); ++index) {
    const Status checked = JoinCheck(query, index, diagnostics).Run(depth);
    // The later joins would fail in the same way.
    if (!checked) return diagnostics.AddSqlError(*query.sources()[index].join, checked.error());
  }
  return {};
}

}  // namespace spile::model
