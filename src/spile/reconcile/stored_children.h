#pragma once

#include <memory>
#include <vector>

#include "spile/reconcile/comparison.h"
#include "spile/table/children.h"

namespace spile {

/// The child tables of a flattened table, as its destination holds them.
class StoredChildren {
 public:
  /// Notes each one that `parent` does not have yet.
  static Result<StoredChildren> Open(const TableJob& job, const Projection& projection,
                                     const Table& parent, const Context& context);

  /// What can be told without the source's rows: that none was removed or overwritten. Notes how
  /// each one stands.
  bool SeemIntact(const Context& context) const;

  /// Gives `comparison`, whose source must hold the lists, a value for each child table, named
  /// after it, which differs where a row's elements do. With `orphans`, elements that have no
  /// parent on either side make an extra row.
  Status AddTo(Comparison& comparison, bool orphans, const Context& context) const;

 private:
  struct Child {
    ChildTable wanted;
    std::unique_ptr<Table> stored;
  };

  static Result<std::string> Unlike(const Child& child, const Comparison& comparison,
                                    const Context& context);

  std::vector<Child> children_;
};

}  // namespace spile
