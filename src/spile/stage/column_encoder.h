#pragma once

#include <cstdint>
#include <memory>

#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include "spile/stage/dictionary.h"
#include "spile/stage/levels.h"

// Internal to this folder.
namespace spile {

/// Encodes one Parquet column of a file, a chunk for each row group. Chunks have a dictionary until
/// one shows that it does not pay; the rest go to Parquet's plain writer. Every method may throw.
class ColumnEncoder {
 public:
  /// `properties` must outlive it, and must not ask for dictionaries.
  ColumnEncoder(std::shared_ptr<arrow::io::OutputStream> file,
                const parquet::WriterProperties& properties)
      : file_(std::move(file)), properties_(&properties) {}

  void StartChunk(parquet::ColumnChunkMetaDataBuilder& chunk) { chunk_ = &chunk; }

  /// Does not touch the file, so a file's columns can append side by side.
  void Append(const Leaf& leaf);

  /// Writes the chunk, which must have rows. Returns its bytes before compression.
  int64_t FinishChunk();

 private:
  std::unique_ptr<parquet::PageWriter> OpenPages(bool buffered) const;
  void GiveUpDictionary();
  void AppendPlainly(const Leaf& leaf);

  std::shared_ptr<arrow::io::OutputStream> file_;
  const parquet::WriterProperties* properties_;
  bool repeats_ = true;

  // Of the current chunk, which has either a dictionary or a plain writer.
  parquet::ColumnChunkMetaDataBuilder* chunk_ = nullptr;
  std::unique_ptr<Dictionary> dictionary_;
  Leaf levels_;  ///< Of the dictionary's codes.
  std::shared_ptr<parquet::ColumnWriter> plain_;
};

}  // namespace spile
