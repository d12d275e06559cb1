#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace spile {

/// The cells of a row. Nothing stands for null.
using RowView = std::span<const std::optional<std::string_view>>;

/// Gives a batch's rows as `CellText` does, but copies no text. The batch must outlive it.
class RowTexts {
 public:
  explicit RowTexts(const arrow::RecordBatch& batch);

  /// Valid until the next call.
  RowView At(int64_t row);

 private:
  const arrow::ArrayVector& columns_;
  std::vector<std::optional<std::string>> converted_;
  std::vector<std::optional<std::string_view>> cells_;
};

}  // namespace spile
