#include <algorithm>

#include <arrow/type.h>

#include "spile/core/cell.h"
#include "spile/model/checks.h"
#include "spile/model/dependencies.h"

namespace spile::model {
namespace {

/// `, a::VARCHAR, b::VARCHAR`.
std::string AsTexts(const Names& values) {
  std::string texts;
  for (const std::string& value : values) texts += Format(", {}::VARCHAR", value);
  return texts;
}

Names QuotedNames(const Names& names) {
  Names quoted;
  for (const std::string& name : names) quoted.push_back(sql::Identifier(name));
  return quoted;
}

/// Each row holds a total, the example's own count of `noun`, and its key.
std::string Examples(const std::vector<sql::Row>& rows, const Names& names, std::string_view noun) {
  Names examples;
  for (const sql::Row& row : rows) {
    const auto cells = std::span(row).subspan(2, names.size());
    const std::string key = DescribeKey(names, Key(cells.begin(), cells.end()));
    examples.push_back(Format("{} ({})", names.empty() ? "any row" : key, CountOf(row[1], noun)));
  }
  return Join(examples, " and ");
}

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

  /// Makes one group of each row that reaches the join. The filter may need the later joins.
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

/// The commonest values of `columns` in `rows`, in the form that `Examples` takes.
Result<std::vector<sql::Row>> Commonest(const Query& query, const std::string& rows,
                                        const Names& columns, std::string_view having) {
  return query.Rows(
      Format("SELECT (sum(count(*)) OVER ())::BIGINT, count(*){0} FROM {1} GROUP BY {2} HAVING {3} "
             "ORDER BY count(*) DESC, {2} LIMIT 2",
             AsTexts(QuotedNames(columns)), rows, sql::Identifiers(columns), having));
}

bool HasAll(const arrow::Schema& schema, const Names& names) {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return FindField(schema, name) != nullptr; });
}

/// The relationship's other table, if the relationship is well formed.
const TableSpec* ParentOf(const Query& query, const Relationship& relationship,
                          Diagnostics& diagnostics) {
  const auto reject = [&](std::string message, std::string fix) {
    diagnostics.Add(relationship, "relationship", std::move(message), std::move(fix));
    return nullptr;
  };
  const auto guess = [](const std::string& name, const Names& names) {
    const auto near = Nearest(name, names);
    return near ? Format("did you mean {}?", *near) : "correct the name";
  };
  const std::vector<TableSpec>& tables = query.session().model().tables;
  const TableSpec* parent = Named(tables, relationship.table);
  if (parent == nullptr) {
    return reject("the model has no table " + Abbreviate(relationship.table),
                  guess(relationship.table, NamesIn(tables)));
  }
  for (const std::string& name : relationship.columns) {
    if (Named(query.table().columns, name) != nullptr) continue;
    return reject(Abbreviate(name) + " is not among the columns",
                  guess(name, NamesIn(query.table().columns)));
  }
  if (parent->key.empty()) return reject(parent->name + " has no key", "give it one");
  if (parent->key.size() != relationship.columns.size()) {
    return reject(Format("the key of {} is {}", parent->name, Join(parent->key, ", ")),
                  "name one column for each of those, in that order");
  }
  return parent;
}

Status CheckRelationship(const Query& query, const std::string& rows,
                         const Relationship& relationship, const TableSpec& parent,
                         Diagnostics& diagnostics) {
  Session& session = query.session();
  const std::string name = FullName(session.model(), parent);
  const bool own = &parent == &query.table();
  const Schema schema = query.schema();
  const auto theirs = own ? schema : session.Columns(name, query.context());
  if (!theirs && theirs.error().kind != ErrorKind::kUsage) return WithContext(name, theirs.error());
  // Otherwise one of the two tables has a problem, which is reported in its own place.
  if (!theirs || !HasAll(**theirs, parent.key) || !HasAll(*schema, relationship.columns)) return {};
  Names key;
  Names equal;
  Names present;
  for (size_t index = 0; index < parent.key.size(); ++index) {
    const auto child = FindField(*schema, relationship.columns[index]);
    const auto other = FindField(**theirs, parent.key[index]);
    if (SqlType(*child->type()).family() != SqlType(*other->type()).family()) {
      diagnostics.Add(relationship, "relationship",
                      Format("{} is {}, but {}.{} is {}", child->name(), TypeName(*child->type()),
                             parent.name, other->name(), TypeName(*other->type())),
                      "give both the same type");
      return {};
    }
    key.push_back(other->name());
    present.push_back(sql::Identifier(child->name()) + " IS NOT NULL");
    equal.push_back(
        Format("c.{} = p.{}", sql::Identifier(child->name()), sql::Identifier(other->name())));
  }
  SPILE_ASSIGN(const std::string view, own ? rows : session.View(name, key, query.context()));
  const std::string orphans = Format("(FROM (FROM {} WHERE {}) c ANTI JOIN {} p ON {})", rows,
                                     Join(present, " AND "), view, Join(equal, " AND "));
  SPILE_ASSIGN(const auto found, Commonest(query, orphans, relationship.columns, "true"));
  if (found.empty()) return {};
  diagnostics.Add(
      relationship, "relationship",
      Format("{} lacks the key in {}, such as {}", parent.name, CountOf(found[0][0], "row"),
             Examples(found, relationship.columns, "row")),
      Format("copy what is missing, or make blanks null with nullif(){}",
             relationship.enforce ? "; to build all the same, set `enforce: false`" : ""),
      relationship.enforce ? Problem::Severity::kError : Problem::Severity::kWarning);
  return {};
}

}  // namespace

std::string CountOf(const std::optional<std::string>& count, std::string_view noun) {
  const int64_t number = count.and_then(ParseInteger).value_or(0);
  return Format("{} {}{}", FormatCount(number), noun,
                number == 1            ? ""
                : noun.ends_with("ch") ? "es"
                                       : "s");
}

Status CheckJoins(const Query& query, Depth depth, Diagnostics& diagnostics) {
  for (size_t index = 1; index < query.sources().size(); ++index) {
    const Status checked = JoinCheck(query, index, diagnostics).Run(depth);
    // The later joins would fail in the same way.
    if (!checked) return diagnostics.AddRefusal(*query.sources()[index].join, checked.error());
  }
  return {};
}

Status CheckKey(const Query& query, const std::string& rows, Diagnostics& diagnostics) {
  const Names& key = query.table().key;
  if (key.empty() || !HasAll(*query.schema(), key)) return {};
  const std::string has_null = Join(QuotedNames(key), " IS NULL OR ") + " IS NULL";
  // Hashes are far cheaper to compare than text, and nearly always settle it.
  SPILE_ASSIGN(const int64_t suspects,
               query.Integer(Format("SELECT count(*) - count(DISTINCT hash({})) + "
                                    "count(*) FILTER ({}) FROM {}",
                                    sql::Identifiers(key), has_null, rows)));
  if (suspects == 0) return {};
  SPILE_ASSIGN(const auto nulls, Commonest(query, rows, key, has_null));
  if (!nulls.empty()) {
    diagnostics.Add(query.table(), "key",
                    Format("part of the key is null in {}, such as {}", CountOf(nulls[0][0], "row"),
                           Examples(nulls, key, "row")),
                    "leave those rows out with `where`, or fill the column with coalesce()");
  }
  SPILE_ASSIGN(const auto repeats,
               Commonest(query, rows, key, Format("count(*) > 1 AND NOT ({})", has_null)));
  if (!repeats.empty()) {
    diagnostics.Add(query.table(), "key",
                    Format("{} have a duplicate key, such as {}", CountOf(repeats[0][0], "row"),
                           Examples(repeats, key, "row")),
                    "add the columns that tell them apart to `key`, or make one row of each with "
                    "`aggregate: true`");
  }
  return {};
}

Status CheckRelationships(const Query& query, const std::string& rows, Depth depth,
                          Diagnostics& diagnostics) {
  for (const Relationship& relationship : query.table().relationships) {
    const TableSpec* parent = ParentOf(query, relationship, diagnostics);
    if (parent == nullptr || (!relationship.enforce && depth == Depth::kErrors)) continue;
    SPILE_TRY(CheckRelationship(query, rows, relationship, *parent, diagnostics));
  }
  return {};
}

}  // namespace spile::model
