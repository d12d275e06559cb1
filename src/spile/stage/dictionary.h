#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/column.h"

// Internal to this folder.
namespace spile {

/// Gives each distinct value of a column a code. It is several times as fast as Parquet's own,
/// since it compares the short values that fill SAP's tables as two integers.
class Dictionary {
 public:
  static constexpr int16_t kNull = -1;

  /// Null for a type that is not worth one.
  static std::unique_ptr<Dictionary> For(const Type& type);

  explicit Dictionary(Type type) : type_(std::move(type)) {}

  /// Adds a code for each value of `column`, which may be dictionary-encoded itself. Adds none and
  /// returns false as soon as it is plain that too few values repeat.
  bool Encode(const arrow::Array& column);

  /// Whether the codes and distinct values are a better way to store the values so far.
  bool Pays() const { return PaysFor(valid_); }

  std::span<const int16_t> codes() const { return codes_; }

  /// The distinct values, by code. The array borrows this object's memory.
  std::shared_ptr<arrow::Array> Distinct() const;

  /// The values that were encoded. May throw.
  std::shared_ptr<arrow::Array> Decode() const;

 private:
  static constexpr int16_t kFull = -2;

  /// Identifies a value of up to 16 bytes, and almost any longer one.
  struct Fingerprint {
    static Fingerprint Of(std::string_view value);
    uint64_t Hash() const;
    bool operator==(const Fingerprint&) const = default;

    uint64_t head = 0;
    uint64_t tail = 0;
    size_t size = 0;
  };

  bool PaysFor(size_t values) const { return fingerprints_.size() * 4 <= values * 3; }

  template <typename ValueAt>
  bool EncodeValues(const arrow::Array& column, const ValueAt& value_at);
  template <typename CodeAt>
  bool AppendCodes(const arrow::Array& column, const CodeAt& code_at);

  /// `kFull` if the value is new, and one too many after `seen` values.
  int16_t CodeOf(std::string_view value, size_t seen);
  int16_t Add(std::string_view value, size_t seen);
  void Place(int16_t code);

  Type type_;
  std::vector<int16_t> codes_;
  size_t valid_ = 0;  ///< The codes that are not `kNull`.

  // The distinct values.
  std::string bytes_;
  std::vector<int32_t> offsets_{0};
  std::vector<Fingerprint> fingerprints_;

  /// A hash table of codes, kept sparse because a collision costs a mispredicted branch.
  std::vector<int16_t> slots_ = std::vector<int16_t>(1024, kNull);
};

}  // namespace spile
