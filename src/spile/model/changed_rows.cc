#include "spile/model/changed_rows.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/sql/row_hash.h"
#include "spile/sql/unlike_rows.h"

namespace spile::model {

Result<std::unique_ptr<ChangedRows>> ChangedRows::Find(Session& session, const std::string& source,
                                                       const Names& fields,
                                                       const InputVersion& earlier, int64_t limit,
                                                       const Context& context) {
  sql::Database& database = session.database();
  SPILE_ASSIGN(const Input* const input, session.Source(source, context));
  const auto files =
      fields.empty() ? std::nullopt : input->Since(earlier, fields, database, context);
  if (!files || files->added_rows - files->removed_rows > limit) return nullptr;

  session.Expect(files->added_rows + files->removed_rows);
  auto changed = std::make_unique<ChangedRows>(database);
  const std::string columns = sql::Identifiers(fields);
  std::string removed = Format("(SELECT {} FROM {})", columns, files->removed);
  std::string added = Format("(SELECT {} FROM {})", columns, files->added);
  if (files->removed_rows == 0) {
    changed->count_ = files->added_rows;
    SPILE_TRY(changed->table_.Fill("FROM " + added, context));
    return changed;
  }
  std::unique_ptr<sql::UnlikeRows> unlike;
  if (std::min(files->removed_rows, files->added_rows) > kFewRows) {
    SPILE_ASSIGN(unlike, sql::UnlikeRows::Find({removed, added, {}, fields}, database, context));
    std::tie(removed, added) = std::tie(unlike->left(), unlike->right());
  }
  SPILE_ASSIGN(const Schema schema, session.Columns(source, context));
  arrow::FieldVector hashed;  // Unlike a group, a hash tells -0.0 from 0.0.
  for (const std::string& name : fields) hashed.push_back(FindField(*schema, name));
  SPILE_TRY(changed->table_.Fill(
      Format("SELECT {0}, sum(_spile_sign) > 0 AS _spile_added, "
             "unnest(range(abs(sum(_spile_sign))::BIGINT)) AS _spile_copy "
             "FROM (SELECT *, -1 AS _spile_sign FROM {1} UNION ALL SELECT *, 1 FROM {2}) "
             "GROUP BY {0}, {3} HAVING sum(_spile_sign) <> 0 LIMIT {4}",
             columns, removed, added, sql::RowHash(hashed), limit + 1),
      context));
  SPILE_ASSIGN(
      const auto counts,
      database.Rows("SELECT count(*), count(*) FILTER (_spile_added) FROM " + changed->rows(),
                    context));
  changed->count_ = *ParseInteger(*counts[0][0]);
  changed->are_additions_ = counts[0][0] == counts[0][1];
  return changed->count_ <= limit ? std::move(changed) : nullptr;
}

}  // namespace spile::model
