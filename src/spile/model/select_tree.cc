#include "spile/model/select_tree.h"

namespace spile::model {

Result<Tree> SelectTree(const std::string& select, sql::Database& database) {
  SPILE_ASSIGN(const auto rows,
               database.Rows(Format("SELECT json_serialize_sql({})", Quote(select)), {}));
  Tree tree = Tree::parse(rows.at(0).at(0).value_or(""));
  const std::string error = tree.value("error_message", "");
  if (!error.empty() && !error.starts_with("Only SELECT")) {
    return Fail(ErrorKind::kUsage, "{}", Abbreviate(error));
  }
  if (!error.empty() || tree.at("statements").size() != 1 ||
      tree["statements"][0].at("node").value("select_list", Tree()).size() != 1) {
    return Fail(ErrorKind::kUsage, "this must be one SQL expression, and nothing else");
  }
  return tree;
}

}  // namespace spile::model
