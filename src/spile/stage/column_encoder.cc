#include "spile/stage/column_encoder.h"

#include <utility>

#include <arrow/array/array_base.h>
#include <parquet/exception.h>

#include "spile/stage/dictionary_pages.h"

namespace spile {

void ColumnEncoder::Append(const Leaf& leaf) {
  if (repeats_ && !dictionary_) dictionary_ = Dictionary::For(leaf.values->type());
  if (dictionary_ && dictionary_->Encode(*leaf.values)) {
    levels_.definitions.append_range(leaf.definitions);
    levels_.repetitions.append_range(leaf.repetitions);
    return;
  }
  GiveUpDictionary();
  AppendPlainly(leaf);
}

int64_t ColumnEncoder::FinishChunk() {
  if (dictionary_ && !dictionary_->Pays()) GiveUpDictionary();
  if (!dictionary_) return std::exchange(plain_, nullptr)->Close();
  return WriteDictionaryPages(*std::exchange(dictionary_, nullptr), std::exchange(levels_, {}),
                              *chunk_, *OpenPages(/*buffered=*/false));
}

std::unique_ptr<parquet::PageWriter> ColumnEncoder::OpenPages(bool buffered) const {
  return parquet::PageWriter::Open(file_, properties_->compression(chunk_->descr()->path()), chunk_,
                                   -1, -1, arrow::default_memory_pool(), buffered);
}

void ColumnEncoder::GiveUpDictionary() {
  repeats_ = false;
  const std::unique_ptr<Dictionary> dictionary = std::move(dictionary_);
  Leaf earlier = std::exchange(levels_, {});
  if (earlier.definitions.empty()) return;
  earlier.values = dictionary->Decode();
  AppendPlainly(earlier);
}

void ColumnEncoder::AppendPlainly(const Leaf& leaf) {
  if (!plain_) {
    plain_ = parquet::ColumnWriter::Make(chunk_, OpenPages(/*buffered=*/true), properties_);
  }
  parquet::ArrowWriteContext context(arrow::default_memory_pool(),
                                     parquet::default_arrow_writer_properties().get());
  PARQUET_THROW_NOT_OK(plain_->WriteArrow(leaf.definitions.data(), leaf.repetitions.data(),
                                          std::ssize(leaf.definitions), *leaf.values, &context,
                                          /*leaf_field_nullable=*/true));
}

}  // namespace spile
