#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "spile/core/condition.h"
#include "spile/source/abap/call/caller.h"
#include "spile/source/abap/read_table/code_page.h"
#include "spile/source/abap/read_table/rows.h"

namespace spile::abap {

/// At most `limit` rows, in no order.
struct Selection {
  const Definition* definition = nullptr;
  FieldList fields;  ///< Unless `delimited`, no wider together than the function's `Width`.
  Condition where;   ///< A `Predicate`'s.
  int64_t limit = 0;
  bool delimited = false;  ///< Asks for ET_DATA.
};

/// RFC_READ_TABLE, or a function like it. Thread-safe.
class TableFunction {
 public:
  /// `name` is empty for RFC_READ_TABLE, with BBP_RFC_READ_TABLE for tables that it cannot align.
  TableFunction(std::shared_ptr<Caller> caller, const std::string& name);

  const std::string& name() const { return name_; }
  CodePage& code_page() { return code_page_; }

  /// The characters that a line holds.
  int Width() const;

  /// Whether it can return ET_DATA. Asks once, about a table that may be read.
  Result<bool> HasEtData(const Definition& table, const Context& context);

  /// Fails with `kUsage` if the function refuses this table, with `kRefused` if it cannot be called
  /// that way, and with `kTooLarge` if fewer rows might do.
  Result<Rows> Select(const Selection& selection, const Context& context);

 private:
  Call CallFor(const Selection& selection, std::string_view delimiter) const;
  Result<Answer> Invoke(Call call, const std::string& table, const Context& context);
  Result<Rows> Cut(Answer answer, const FieldList& fields) const;
  Result<Rows> SelectDelimited(const Selection& selection, const Context& context);

  /// Whether DATA is known to carry this table's rows. Asks for any one of them, if need be.
  Result<bool> FillsData(const Selection& selection, const Context& context);

  /// A `MarkFinder`. Asks, once for each type, which of the two readings SAP shows that way.
  Result<char> FindDecimalMark(const Selection& selection, const Field& field,
                               std::string_view shown, const Context& context);

  const std::shared_ptr<Caller> caller_;
  const std::string name_;
  const bool chosen_;
  const bool wide_;  ///< It fills one of several TBLOUT tables.

  CodePage code_page_;
  std::atomic<bool> only_et_data_ = false;
  std::atomic<bool> ever_filled_data_ = false;
  std::mutex mutex_;
  std::optional<bool> has_et_data_;
  std::set<std::string> misaligned_;
  std::set<std::string> filling_data_;
  std::map<std::string, char> decimal_marks_;  ///< By dictionary type.
};

}  // namespace spile::abap
