#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "spile/core/column_builder.h"

namespace spile::inline kit {

/// Why a value cannot go into its column unchanged. In a key, each of these fails the batch.
enum class ValueError {
  kImpossible,     ///< A date or time that no calendar has. It is rescued.
  kHalfCharacter,  ///< Text with half a surrogate pair. It is rescued.
  kAmbiguous,      ///< Another value gives the same cell. Outside a key, that is accepted.
  kDoesNotFit,     ///< The column's type cannot hold it. The batch fails.
};

/// Applies the rules for bad values to one batch: builds `_rescued`, protects the key and words the
/// errors. A decoder fills the columns itself and calls this only for bad values.
class BatchBuilder {
 public:
  /// `schema` ends with `_rescued`, and `key` is among its columns.
  BatchBuilder(Schema schema, Names key) : schema_(std::move(schema)), key_(std::move(key)) {}

  bool IsKey(const Column& column) const { return Contains(key_, column.name); }

  /// Reports a bad value, whose `text` is WTF-8. `advice` replaces the usual advice in an error.
  void Reject(const Column& column, int64_t row, ValueError error, std::string_view text,
              std::string_view advice = "");

  /// Keeps `text` in the row's `_rescued`, under `name`.
  void Rescue(const std::string& name, int64_t row, std::string_view text);

  /// Makes the batch fail with "column NAME `problem`", unless it has an error already.
  void SetError(const Column& column, int64_t row, std::string problem);

  /// Promises that the first `rows` rows get no more rescued values, which frees memory.
  void EndRows(int64_t rows);

  /// Adds `_rescued` to the columns. Fails with `kData` for the first error, naming the row's key.
  Result<Batch> Finish(arrow::ArrayVector columns, int64_t rows);

 private:
  struct CellError {
    std::string column;
    int64_t row;
    std::string problem;
    std::optional<std::string> text;
  };

  Schema schema_;
  Names key_;
  std::map<int64_t, std::map<std::string, std::string>> pending_;  ///< By row, then by name.
  ColumnBuilder rescued_{arrow::utf8()};
  std::optional<CellError> error_;
};

}  // namespace spile::inline kit
