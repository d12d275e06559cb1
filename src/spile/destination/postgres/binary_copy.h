#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/column_builder.h"
#include "spile/stage/part.h"

namespace spile::postgres {

/// Writes packed batches in COPY's binary format.
class CopyEncoder {
 public:
  /// `schema` has spile's types, so that it tells JSON from text.
  CopyEncoder(Schema schema, std::function<Status(std::string_view)> sink);

  Status Write(const Batch& batch);
  Status Finish();

 private:
  Status Flush();

  Schema schema_;
  std::function<Status(std::string_view)> sink_;
  std::string bytes_;
};

/// Whether `CopyDecoder` reads a column of the type as it is stored. All others it reads as text.
bool IsReadAsStored(const arrow::DataType& type);

/// Makes batches of what a binary COPY sends.
class CopyDecoder {
 public:
  CopyDecoder(Schema schema, BatchSink sink);

  /// Takes one of the server's messages, each of which holds a row.
  Status Read(std::string_view message);

  /// Hands over the rows that are left.
  Status Flush();

 private:
  Schema schema_;
  BatchSink sink_;
  std::vector<ColumnBuilder> columns_;
  bool begun_ = false;
  size_t bytes_ = 0;
};

}  // namespace spile::postgres
