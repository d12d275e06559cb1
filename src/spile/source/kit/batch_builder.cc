#include "spile/source/kit/batch_builder.h"

#include <arrow/record_batch.h>

#include "spile/core/cell.h"
#include "spile/core/surrogates.h"
#include "spile/source/kit/json.h"

namespace spile::inline kit {

void BatchBuilder::Reject(const Column& column, int64_t row, ValueError error,
                          std::string_view text, std::string_view advice) {
  if (!IsKey(column) && error != ValueError::kDoesNotFit) {
    if (error != ValueError::kAmbiguous) Rescue(column.name, row, text);
    return;
  }
  if (error_) return;
  std::string why = "and converting it could make two keys one";
  std::string fix = Format("Give it another type, such as `types: {{{}: string}}`", column.name);
  if (error == ValueError::kDoesNotFit) {
    why = "which does not fit " + (column.time_of_day ? "a time of day" : TypeName(*column.type));
  } else if (error == ValueError::kImpossible) {
    why = "which no calendar has, and leaving that out could make two keys one";
  } else if (error == ValueError::kHalfCharacter) {
    why = "with half a character, and leaving that out could make two keys one";
    fix = "Correct it in the source, or set `key: []` for a full load without a key";
  }
  const std::string shown = EscapeSurrogates(text);
  error_ = {column.name, row,
            Format("holds '{}', {}. {}", Abbreviate(shown), why, advice.empty() ? fix : advice),
            shown};
}

void BatchBuilder::Rescue(const std::string& name, int64_t row, std::string_view text) {
  pending_[row][name] = EscapeSurrogates(text);
}

void BatchBuilder::SetError(const Column& column, int64_t row, std::string problem) {
  if (!error_) error_ = {column.name, row, std::move(problem)};
}

void BatchBuilder::EndRows(int64_t rows) {
  while (rescued_.length() < rows) {
    if (pending_.empty() || pending_.begin()->first > rescued_.length()) {
      rescued_.AppendNull();
    } else {
      rescued_.AppendBytes(Dump(pending_.extract(pending_.begin()).mapped()));
    }
  }
}

Result<Batch> BatchBuilder::Finish(arrow::ArrayVector columns, int64_t rows) {
  EndRows(rows);
  SPILE_ASSIGN(columns.emplace_back(), rescued_.Finish());
  Batch batch = arrow::RecordBatch::Make(schema_, rows, std::move(columns));
  if (!error_) return batch;
  Key key = KeyColumns(*batch, key_).At(error_->row);
  for (size_t i = 0; i < key.size(); ++i) {
    if (key_[i] == error_->column && error_->text) key[i] = error_->text;
  }
  return Fail(ErrorKind::kData, "at {}, column {} {}",
              key.empty() ? Format("row {} of a page", error_->row + 1) : DescribeKey(key_, key),
              error_->column, error_->problem);
}

}  // namespace spile::inline kit
