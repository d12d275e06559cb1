#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/kit/batch_builder.h"
#include "spile/source/odata/literal.h"
#include "spile/source/odata/reply.h"

namespace spile::odata {

/// Collects a page's values row by row, whatever its format. `Finish` reports bad values.
class RowBuilder {
 public:
  RowBuilder(const Layout& layout, const Batch& like);

  [[gnu::always_inline]] void Set(int column, std::string_view text) {
    const Edm edm = edms_[column];
    ColumnBuilder& builder = columns_[column];
    if (!Claim(column)) return;
    if (edm == Edm::kString && builder.id() == arrow::Type::STRING)
      return builder.AppendBytes(text);
    const Outcome outcome = AppendValue(text, edm, builder);
    if (outcome != Outcome::kExact) [[unlikely]] {
      Handle(outcome, column, text);
    }
  }

  /// `Set` for WTF-8. Text with half a surrogate pair is rescued.
  void SetWtf8(int column, std::string_view text);

  /// `Set` for bytes that may not even be WTF-8.
  void SetUnchecked(int column, std::string_view bytes);

  /// Nulls a column, or every column inside a complex value.
  void SetNull(const Member& member);

  /// Reports a value that cannot be read as text at all.
  void Reject(int column, std::string_view text);

  /// Makes the row a tombstone. Key columns that are not set come from the entity's URL.
  void MarkDeleted(std::string_view id);

  void EndRow();

  /// Fills in the reply's rows.
  Status Finish(Reply& reply);

 private:
  const Column& ColumnAt(int column) const { return layout_.properties[column]->column; }

  /// False if the row has a value for the column already.
  [[gnu::always_inline]] bool Claim(int column) {
    if (columns_[column].length() == rows_) [[likely]] {
      ++claimed_;
      return true;
    }
    RejectRepeat(column);
    return false;
  }

  void RejectRepeat(int column);
  void Handle(Outcome outcome, int column, std::string_view text);
  void SetKeyFromId();
  RowKind FillAbsent();

  const Layout& layout_;
  std::vector<ColumnBuilder> columns_;
  std::vector<Edm> edms_;  ///< Of each column, close together since every value needs one.
  BatchBuilder batch_;
  std::vector<RowKind> kinds_;
  int64_t rows_ = 0;
  bool shifted_ = false;

  size_t claimed_ = 0;
  std::optional<std::string> tombstone_id_;
};

}  // namespace spile::odata
