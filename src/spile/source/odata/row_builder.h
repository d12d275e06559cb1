#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/column_builder.h"
#include "spile/source/odata/edm_value.h"
#include "spile/source/odata/reply.h"

namespace spile::odata {

/// Collects a page's values, whatever its format, and holds them to the promise of exactness. A
/// fault surfaces in `EndRow`, when the row's key is known.
class RowBuilder {
 public:
  RowBuilder(const Layout& layout, const Batch& like);

  [[gnu::always_inline]] void Set(int column, std::string_view text) {
    if (!Claim(column)) return;
    const Edm edm = edms_[column];
    ColumnBuilder& builder = columns_[column];
    if (edm == Edm::kString && builder.id() == arrow::Type::STRING)
      return builder.AppendBytes(text);
    const Outcome outcome = AppendValue(text, edm, builder);
    if (outcome != Outcome::kExact) [[unlikely]] {
      Handle(outcome, column, text);
    }
  }

  /// `Set` for WTF-8. Text with half a surrogate pair is rescued.
  void SetWtf8(int column, std::string_view text);

  /// Nulls a column, or every column inside a complex value.
  void SetNull(const Member& member);

  /// Reports a value that cannot be read as text at all.
  void Reject(int column, std::string_view text);

  /// Makes the row a tombstone. Key columns that are not set come from the entity's URL.
  void Bury(std::string_view id);

  Status EndRow();

  /// Fills in the reply's rows.
  Status Finish(Reply& reply);

 private:
  struct Fault {
    int column;
    std::string what;
  };

  bool Claim(int column) {
    if (columns_[column].length() == rows_) [[likely]] {
      ++claimed_;
      return true;
    }
    Blame(column, "is sent twice");
    return false;
  }

  bool IsKey(int column) const;
  void Blame(int column, std::string what);
  void Handle(Outcome outcome, int column, std::string_view text);
  void SetKeyFromId();
  RowKind FillAbsent();
  Error Explain(const Fault& fault);

  const Layout& layout_;
  std::vector<ColumnBuilder> columns_;
  std::vector<Edm> edms_;  ///< Of each column, close together since every value needs one.
  ColumnBuilder rescued_column_;
  std::vector<RowKind> kinds_;
  int64_t rows_ = 0;
  bool shifted_ = false;

  size_t claimed_ = 0;
  std::vector<std::pair<std::string, std::string>> rescued_;
  std::optional<std::string> tombstone_id_;
  std::optional<Fault> fault_;
};

}  // namespace spile::odata
