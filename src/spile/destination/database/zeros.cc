#include "spile/destination/database/zeros.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/cell.h"

namespace spile::database {
namespace {

Names FloatColumns(const Commit& commit) {
  Names names;
  for (const auto& field : commit.schema->fields()) {
    if (arrow::is_floating(field->type()->id()) && !Contains(commit.key, field->name())) {
      names.push_back(field->name());
    }
  }
  return names;
}

}  // namespace

Names PrepareZeros(const Snapshot& snapshot, const Commit& commit, const Staged& staged) {
  Names zeros;
  Names ones;
  for (const std::string& name : FloatColumns(commit)) {
    zeros.push_back(staged.Value(name) + " = 0");
    ones.push_back(snapshot.dialect().Identifier(name) + " = 1");
  }
  if (zeros.empty() || !snapshot.dialect().traits().skips_equal_updates) return {};
  return {Format("MERGE INTO {} AS s USING {} ON {} WHEN MATCHED AND ({}) THEN UPDATE SET {}",
                 snapshot.table(), staged.From(), staged.SameKey(), Join(zeros, " OR "),
                 Join(ones, ", "))};
}

Status CheckZeros(const Snapshot& snapshot, const Commit& commit, Session& session,
                  const Context& context) {
  const Dialect& dialect = snapshot.dialect();
  if (!dialect.traits().folds_zeros || commit.parts.empty()) return {};
  for (const std::string& name : FloatColumns(commit)) {
    SPILE_ASSIGN(
        const auto rows,
        session.Rows(Format("SELECT {2} FROM {1} WHERE signbit({0}) AND (SELECT bool_and({0} "
                            "= 0) AND NOT bool_and(signbit({0})) FROM {1}) LIMIT 1",
                            dialect.Identifier(name), snapshot.table(),
                            sql::Identifiers(commit.key.empty() ? Names{name} : commit.key)),
                     context));
    if (rows.empty()) continue;
    return Fail(
        ErrorKind::kData,
        "{0} cannot store the -0.0 in {1}{2}, since all else in that column is 0.0; nothing "
        "was changed. Make {1} a decimal or a string with `types`",
        dialect.traits().product, name,
        commit.key.empty() ? "" : " at " + DescribeKey(commit.key, rows.front()));
  }
  return {};
}

}  // namespace spile::database
