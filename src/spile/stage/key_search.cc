#include "spile/stage/key_search.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "spile/core/cell.h"
#include "spile/stage/unreadable.h"

namespace spile {
namespace {

uint64_t HashOf(std::string_view text) { return std::hash<std::string_view>()(text); }

uint64_t Extended(uint64_t prefix, uint64_t value) {
  return (std::rotl(prefix, 23) ^ value) * 0x9e3779b97f4a7c15;
}

uint64_t HashOfCell(const arrow::Array& column, int64_t row) {
  return arrow::is_string(column.type_id()) ? HashOf(CellBytes(column, row))
                                            : static_cast<uint64_t>(CellNumber(column, row));
}

std::string_view TextOf(const parquet::ByteArray& value) { return std::string_view(value); }

Bound BoundOf(const parquet::ByteArray& value) { return std::string(TextOf(value)); }
Bound BoundOf(int64_t value) { return Int128{value}; }

/// Of text, it sees only whether both are one entry of a dictionary.
bool IsSame(const parquet::ByteArray& left, const parquet::ByteArray& right) {
  return left.ptr == right.ptr && left.len == right.len;
}
bool IsSame(int64_t left, int64_t right) { return left == right; }

/// Calls `use` with the Parquet type of a column of text or integers. Any other gives `fallback`.
template <typename T>
T WithType(const parquet::ColumnDescriptor& column, bool is_text, T fallback, const auto& use) {
  if (column.max_repetition_level() > 0 || column.max_definition_level() > 1) return fallback;
  const parquet::Type::type type = column.physical_type();
  if (is_text) return type == parquet::Type::BYTE_ARRAY ? use(parquet::ByteArrayType()) : fallback;
  if (type == parquet::Type::INT32) return use(parquet::Int32Type());
  return type == parquet::Type::INT64 ? use(parquet::Int64Type()) : fallback;
}

}  // namespace

/// Its methods may throw.
class RowGroupSearch {
 public:
  RowGroupSearch(const KeySearch& search, parquet::ParquetFileReader& file, int index)
      : search_(search), schema_(*file.metadata()->schema()), group_(file.RowGroup(index)) {}

  bool FindsKey() {
    std::vector<ColumnRange> ranges(search_.stored_count_);
    for (const KeySearch::Column& column : search_.columns_) ranges[column.index] = RangeOf(column);
    if (!search_.MayBeIn(ranges)) return false;
    for (const KeySearch::Column& column : search_.columns_) {
      const int leaf = schema_.ColumnIndex(column.name);
      const auto sift = [&]<typename Type>(Type) { return Sift<Type>(column, leaf); };
      if (leaf < 0 || !WithType(*schema_.Column(leaf), column.is_text, false, sift)) return true;
      if (candidates_->empty()) return false;
    }
    return true;
  }

 private:
  struct Candidate {
    int64_t row = 0;
    uint64_t prefix = 0;
  };

  ColumnRange RangeOf(const KeySearch::Column& column) const {
    const int leaf = schema_.ColumnIndex(column.name);
    const auto statistics =
        leaf < 0 ? nullptr : group_->metadata()->ColumnChunk(leaf)->statistics();
    if (!statistics || !statistics->HasMinMax()) return {};
    return WithType(*schema_.Column(leaf), column.is_text, ColumnRange(), [&]<typename Type>(Type) {
      const auto& typed = static_cast<const parquet::TypedStatistics<Type>&>(*statistics);
      return ColumnRange{BoundOf(typed.min()), BoundOf(typed.max())};
    });
  }

  static std::optional<uint64_t> HashOfValue(int64_t value, const KeySearch::Column& /*column*/) {
    return value;
  }

  /// Nothing for text that may spell an integer in some other way than by digits.
  static std::optional<uint64_t> HashOfValue(const parquet::ByteArray& value,
                                             const KeySearch::Column& column) {
    if (!column.is_spelt) return HashOf(TextOf(value));
    if (TextOf(value).find_first_not_of("0123456789") != std::string_view::npos) return {};
    return ParseInteger(TextOf(value));
  }

  /// Keeps the candidates whose values up to this column are those of some key. At first all rows
  /// are candidates, and after the last column one is enough. Returns false if it cannot tell.
  template <typename Type>
  bool Sift(const KeySearch::Column& column, int leaf) {
    constexpr int64_t kBatchRows = 2048;
    const auto untyped = group_->Column(leaf);
    auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(*untyped);
    std::vector<typename Type::c_type> values(kBatchRows);
    std::vector<int16_t> levels(kBatchRows);
    std::vector<Candidate> kept;
    bool is_sure = true;
    const auto keep_if_fit = [&](const Candidate& candidate, const auto& value) {
      const auto hash = HashOfValue(value, column);
      is_sure = is_sure && hash;
      const uint64_t prefix = Extended(candidate.prefix, hash.value_or(0));
      if (column.prefix_tops[prefix >> 48] && column.prefixes.contains(prefix))
        kept.push_back({candidate.row, prefix});
    };
    std::span<const Candidate> rest = candidates_ ? *candidates_ : std::span<const Candidate>();
    const auto is_done = [&] {
      return (candidates_ && rest.empty()) ||
             (!kept.empty() && &column == &search_.columns_.back());
    };
    for (int64_t first = 0, count = 0; !is_done() && reader.HasNext(); first += count) {
      int64_t present = 0;
      count = reader.ReadBatch(kBatchRows, levels.data(), nullptr, values.data(), &present);
      if (present < count) return false;
      for (; !rest.empty() && rest.front().row < first + count; rest = rest.subspan(1)) {
        keep_if_fit(rest.front(), values[rest.front().row - first]);
      }
      for (int64_t i = 0; !candidates_ && i < count; ++i) {
        // The lines of a document follow each other, and most fit no key.
        const bool fitted = !kept.empty() && kept.back().row == first + i - 1;
        if (i == 0 || fitted || !IsSame(values[i], values[i - 1]))
          keep_if_fit({first + i}, values[i]);
      }
    }
    candidates_ = std::move(kept);
    return is_sure;
  }

  const KeySearch& search_;
  const parquet::SchemaDescriptor& schema_;
  const std::shared_ptr<parquet::RowGroupReader> group_;
  std::optional<std::vector<Candidate>> candidates_;
};

KeySearch::KeySearch(const arrow::Schema& stored, const arrow::RecordBatch& keys)
    : stored_count_(stored.num_fields()), keys_(keys.num_rows()) {
  const auto rows = std::views::iota(int64_t{0}, keys.num_rows());
  for (int index = 0; index < stored.num_fields(); ++index) {
    const arrow::Array& given = *keys.column(index);
    const arrow::Type::type type = stored.field(index)->type()->id();
    const bool is_text = type == arrow::Type::STRING;
    const bool is_spelt = is_text && arrow::is_signed_integer(given.type_id());
    const bool is_plain = is_text || type == arrow::Type::DATE32 || arrow::is_signed_integer(type);
    if (given.null_count() > 0 || !(is_spelt || (is_plain && type == given.type_id()))) continue;
    std::unordered_set<uint64_t> values;
    for (const int64_t row : rows) values.insert(HashOfCell(given, row));
    columns_.push_back({stored.field(index)->name(), index, is_text, is_spelt, values.size()});
  }
  // Bounds tell most in the column with the most values. Of the others, one with few rules out
  // most.
  std::ranges::sort(columns_, {}, &Column::distinct);
  if (!columns_.empty()) std::ranges::rotate(columns_, columns_.end() - 1);
  std::vector<uint64_t> prefixes(keys_.size());
  for (Column& column : columns_) {
    const arrow::Array& given = *keys.column(column.index);
    for (const int64_t row : rows) {
      prefixes[row] = Extended(prefixes[row], HashOfCell(given, row));
      keys_[row].push_back(column.is_text && !column.is_spelt
                               ? Bound(std::string(CellBytes(given, row)))
                               : Bound(CellNumber(given, row)));
    }
    column.prefixes.insert_range(prefixes);
    for (const uint64_t prefix : prefixes) column.prefix_tops.set(prefix >> 48);
  }
  if (!columns_.empty()) std::ranges::sort(keys_, {}, [](auto& key) -> auto& { return key[0]; });
}

bool KeySearch::MayBeIn(const std::vector<ColumnRange>& ranges) const {
  if (columns_.empty()) return !keys_.empty();
  // Text is not in the order of the numbers that it spells.
  const auto is_below = [&](const Bound& value, const Column& column) {
    return !column.is_spelt && ranges[column.index].min && value < *ranges[column.index].min;
  };
  const auto is_above = [&](const Bound& value, const Column& column) {
    return !column.is_spelt && ranges[column.index].max && value > *ranges[column.index].max;
  };
  const auto is_within = [&](const Bound& value, const Column& column) {
    return !is_below(value, column) && !is_above(value, column);
  };
  auto key = std::ranges::partition_point(
      keys_, [&](const auto& values) { return is_below(values[0], columns_[0]); });
  for (; key != keys_.end() && !is_above((*key)[0], columns_[0]); ++key) {
    if (std::ranges::equal(*key, columns_, is_within)) return true;
  }
  return false;
}

std::string KeySearch::Fingerprint() const {
  if (columns_.empty()) return keys_.empty() ? "none" : "any";
  auto hashes = std::ranges::to<std::vector>(columns_.back().prefixes);
  std::ranges::sort(hashes);
  const auto describe = [](const Column& column) {
    return Quote(column.name) + (column.is_spelt ? " spelt" : "");
  };
  return JoinEach(columns_, ",", describe)
      .append(";")
      .append(reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof(uint64_t));
}

Result<bool> KeySearch::IsIn(Storage& storage, const std::string& path) const try {
  SPILE_ASSIGN(auto bytes, storage.Open(path));
  const auto file = parquet::ParquetFileReader::Open(std::move(bytes));
  return std::ranges::any_of(
      std::views::iota(0, file->metadata()->num_row_groups()),
      [&](int group) { return RowGroupSearch(*this, *file, group).FindsKey(); });
} catch (const std::exception& error) {
  return Unreadable(storage, path, error.what());
}

}  // namespace spile
