#include "spile/core/cell.h"

#include <algorithm>
#include <cstring>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <nlohmann/json.hpp>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include "spile/core/arrow_result.h"
#include "spile/core/calendar.h"

namespace spile {
namespace {

using Id = arrow::Type::type;

template <typename T>
T Stored(const arrow::Array& array, int64_t row) {
  T value;
  std::memcpy(&value, array.data()->buffers[1]->data() + (array.offset() + row) * sizeof(T),
              sizeof(T));
  return value;
}

template <typename T>
void AppendBytesOf(const T& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

std::string JsonText(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Written by hand, so that decimals keep their digits.
std::string CellJson(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return "null";
  Names parts;
  if (array.type_id() == Id::LIST) {
    const auto elements = static_cast<const arrow::ListArray&>(array).value_slice(row);
    for (int64_t i = 0; i < elements->length(); ++i) parts.push_back(CellJson(*elements, i));
    return "[" + Join(parts, ",") + "]";
  }
  if (array.type_id() == Id::STRUCT) {
    for (int i = 0; i < array.num_fields(); ++i) {
      parts.push_back(JsonText(array.type()->field(i)->name()) + ":" +
                      CellJson(*static_cast<const arrow::StructArray&>(array).field(i), row));
    }
    return "{" + Join(parts, ",") + "}";
  }
  const std::string text = *CellText(array, row);
  const Id id = array.type_id();
  const bool bare = IsExactNumber(*array.type()) || id == Id::BOOL || id == Id::DOUBLE;
  return bare ? text : JsonText(text);
}

}  // namespace

Int128 CellNumber(const arrow::Array& array, int64_t row) {
  switch (array.type_id()) {
    case Id::BOOL:
      return arrow::bit_util::GetBit(array.data()->buffers[1]->data(), array.offset() + row);
    case Id::INT8:
      return Stored<int8_t>(array, row);
    case Id::INT16:
      return Stored<int16_t>(array, row);
    case Id::INT32:
    case Id::DATE32:
      return Stored<int32_t>(array, row);
    case Id::DECIMAL128:
      return Stored<Int128>(array, row);
    default:
      return Stored<int64_t>(array, row);
  }
}

std::string_view CellBytes(const arrow::Array& array, int64_t row) {
  return static_cast<const arrow::BinaryArray&>(array).GetView(row);
}

double CellFloat(const arrow::Array& array, int64_t row) {
  return array.type_id() == Id::FLOAT ? Stored<float>(array, row) : Stored<double>(array, row);
}

std::weak_ordering CompareCells(const arrow::Array& left, int64_t left_row,
                                const arrow::Array& right, int64_t right_row) {
  if (left.IsNull(left_row) || right.IsNull(right_row)) {
    return left.IsValid(left_row) <=> right.IsValid(right_row);
  }
  switch (left.type_id()) {
    case Id::STRING:
    case Id::BINARY:
      return CellBytes(left, left_row) <=> CellBytes(right, right_row);
    case Id::FLOAT:
    case Id::DOUBLE:
      return std::weak_order(CellFloat(left, left_row), CellFloat(right, right_row));
    default:
      return CellNumber(left, left_row) <=> CellNumber(right, right_row);
  }
}

std::optional<std::string> CellText(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return std::nullopt;
  const arrow::DataType& type = *array.type();
  if (IsExactNumber(type)) return FormatScaled(CellNumber(array, row), ScaleOf(type));
  if (type.id() == Id::DATE32 || type.id() == Id::TIMESTAMP) {
    // A query may yield DuckDB's endless dates.
    const Int128 endless = type.id() == Id::DATE32 ? INT32_MAX : INT64_MAX;
    if (CellNumber(array, row) == endless) return "infinity";
    if (CellNumber(array, row) == -endless) return "-infinity";
  }
  switch (type.id()) {
    case Id::STRING:
      return std::string(CellBytes(array, row));
    case Id::LIST:
    case Id::STRUCT:
      return CellJson(array, row);
    case Id::BINARY:
      return Hex(CellBytes(array, row));
    case Id::FLOAT:
      return Format("{}", Stored<float>(array, row));
    case Id::DOUBLE:
      return Format("{}", Stored<double>(array, row));
    case Id::DATE32:
      return FormatDate(Stored<int32_t>(array, row));
    case Id::TIMESTAMP:
      if (const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
          timestamp.unit() == arrow::TimeUnit::MICRO) {
        std::string text = FormatTimestamp(Stored<int64_t>(array, row));
        if (timestamp.timezone().empty()) text.pop_back();
        return text;
      }
      [[fallthrough]];
    default:
      return array.GetScalar(row).ValueOrDie()->ToString();
  }
}

KeyColumns::KeyColumns(const arrow::RecordBatch& batch, const Names& names) {
  for (const std::string& name : names) columns_.push_back(batch.GetColumnByName(name));
}

Key KeyColumns::At(int64_t row) const {
  Key key;
  for (const auto& column : columns_) key.push_back(CellText(*column, row));
  return key;
}

Int128 KeyColumns::Hash(int64_t row) const {
  thread_local std::string bytes;
  bytes.clear();
  for (const auto& column : columns_) {
    const Id id = column->type_id();
    bytes += column->IsNull(row) ? '0' : '1';
    if (column->IsNull(row)) continue;
    if (id == Id::STRING || id == Id::BINARY) {
      const std::string_view value = CellBytes(*column, row);
      AppendBytesOf(value.size(), bytes);
      bytes += value;
    } else if (id == Id::FLOAT || id == Id::DOUBLE) {
      AppendBytesOf(CellFloat(*column, row), bytes);
    } else {
      AppendBytesOf(CellNumber(*column, row), bytes);
    }
  }
  return std::bit_cast<Int128>(XXH3_128bits(bytes.data(), bytes.size()));
}

std::string DescribeKey(const Names& names, const Key& key) {
  Names parts;
  for (size_t i = 0; i < names.size(); ++i) {
    parts.push_back(names[i] + "=" + Abbreviate(key[i].value_or("null")));
  }
  return Join(parts, ", ");
}

Result<Batch> KeepRows(const Batch& batch, const std::vector<bool>& keep) {
  if (!std::ranges::contains(keep, false)) return batch;
  arrow::BooleanBuilder builder;
  SPILE_TRY(FromArrow(builder.AppendValues(keep)));
  SPILE_ASSIGN(const auto mask, FromArrow(builder.Finish()));
  SPILE_ASSIGN(const arrow::Datum kept, FromArrow(arrow::compute::Filter(batch, mask)));
  return kept.record_batch();
}

Result<Batch> KeepColumns(const Batch& batch, const Names& names) {
  std::vector<int> indices;
  for (const std::string& name : names) indices.push_back(batch->schema()->GetFieldIndex(name));
  return FromArrow(batch->SelectColumns(indices));
}

}  // namespace spile
