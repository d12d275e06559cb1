#include "spile/mask/masker.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/core/arrow_result.h"
#include "spile/core/cell.h"
#include "spile/core/column_builder.h"

namespace spile {
namespace {

/// The one form of all spellings of a path: `Lines[2].Text` is `lines_text`.
std::string FoldPath(std::string_view path) {
  std::string folded;
  bool in_index = false;
  for (const char c : Lower(path)) {
    if (c == '[') in_index = true;
    if (!in_index) folded += c == '.' ? '_' : c;
    if (c == ']') in_index = false;
  }
  return folded;
}

/// The members that lead from a value called `name` to the folded path `wanted`.
std::optional<Names> MembersTo(std::string_view wanted, const std::string& name, Type type) {
  const std::string own = FoldPath(name);
  if (wanted == own) return Names();
  if (!wanted.starts_with(own + "_")) return std::nullopt;
  while (type->id() == arrow::Type::LIST) type = type->field(0)->type();
  for (const auto& field : type->fields()) {
    auto members = MembersTo(wanted.substr(own.size() + 1), field->name(), field->type());
    if (!members) continue;
    members->insert(members->begin(), field->name());
    return members;
  }
  return std::nullopt;
}

bool LooksHashed(std::string_view text) {
  return text.size() == KeyedHash::kDigits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

std::string ColumnMask::Name() const {
  return members.empty() ? column : column + "_" + Join(members, "_");
}

Result<ColumnMask> FindMasked(std::span<const Column> columns, const std::string& name, Mask mask) {
  const auto plain = FindColumn(columns, name);
  if (plain) return ColumnMask{(*plain)->name, {}, mask};
  for (const Column& column : columns) {
    const auto members = MembersTo(FoldPath(name), column.name, column.type);
    if (members) return ColumnMask{column.name, *members, mask};
  }
  return std::unexpected(plain.error());
}

std::string StoredHash(const KeyedHash& hash) { return "hash " + hash.Fingerprint(); }

StoredMasks Masker::Stored() const {
  StoredMasks stored;
  for (const ColumnMask& mask : masks_) {
    stored[mask.Name()] = mask.mask == Mask::kHash ? StoredHash(*hash_) : "blank";
  }
  return stored;
}

Result<Batch> Masker::Apply(const Batch& rows, const SourceName& source_name) const {
  arrow::FieldVector fields = rows->schema()->fields();
  arrow::ArrayVector arrays = rows->columns();
  Names plain_columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string name = source_name ? source_name(*fields[i]) : fields[i]->name();
    if (arrays[i]->num_fields() == 0) plain_columns.push_back(name);
    for (const ColumnMask& mask : masks_) {
      if (mask.column != name) continue;
      SPILE_ASSIGN(arrays[i], MaskArray(arrays[i], mask, 0));
      fields[i] = fields[i]->WithType(arrays[i]->type());
    }
  }
  if (const int at = rows->schema()->GetFieldIndex(kRescuedColumn); at >= 0) {
    SPILE_ASSIGN(arrays[at], MaskRescued(arrays[at], plain_columns));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows->num_rows(),
                                  std::move(arrays));
}

Result<Schema> Masker::SchemaAfter(const Schema& before, const SourceName& source_name) const {
  SPILE_ASSIGN(const Batch none, FromArrow(arrow::RecordBatch::MakeEmpty(before)));
  SPILE_ASSIGN(const Batch masked, Apply(none, source_name));
  return masked->schema();
}

/// `depth` of the mask's members lead to `values`.
Result<Masker::Array> Masker::MaskArray(const Array& values, const ColumnMask& mask,
                                        size_t depth) const {
  const bool reached = depth >= mask.members.size();
  if (reached && mask.mask == Mask::kBlank) {
    return FromArrow(arrow::MakeArrayOfNull(values->type(), values->length()));
  }
  if (values->num_fields() == 0) return reached ? HashValues(*values, mask.spares_hashes) : values;
  const bool list = values->type_id() == arrow::Type::LIST;
  const auto data = values->data()->Copy();
  arrow::FieldVector fields = values->type()->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!list && !reached && fields[i]->name() != mask.members[depth]) continue;
    SPILE_ASSIGN(const Array member,
                 MaskArray(arrow::MakeArray(data->child_data[i]), mask, list ? depth : depth + 1));
    data->child_data[i] = member->data();
    fields[i] = fields[i]->WithType(member->type());
  }
  data->type = list ? arrow::list(fields.front()) : arrow::struct_(fields);
  return arrow::MakeArray(data);
}

Result<Masker::Array> Masker::HashValues(const arrow::Array& values, bool spares_hashes) const {
  const auto* const texts = values.type_id() == arrow::Type::STRING
                                ? static_cast<const arrow::StringArray*>(&values)
                                : nullptr;
  arrow::StringBuilder hashes;
  SPILE_TRY(FromArrow(hashes.Reserve(values.length())));
  SPILE_TRY(FromArrow(hashes.ReserveData(values.length() * int64_t{KeyedHash::kDigits})));
  std::array<char, KeyedHash::kDigits> digits{};
  std::string spelt;
  std::string_view hashed;  // The text that `digits` is of. Sorted rows repeat it.
  for (int64_t row = 0; row < values.length(); ++row) {
    if (values.IsNull(row)) {
      hashes.UnsafeAppendNull();
      continue;
    }
    if (texts == nullptr) spelt = *CellText(values, row);
    const std::string_view text = texts != nullptr ? texts->GetView(row) : spelt;
    if (text.empty() || (spares_hashes && LooksHashed(text))) {
      hashes.UnsafeAppend(text);
      continue;
    }
    if (texts == nullptr || text != hashed) hash_->Write(text, digits.data());
    hashed = text;
    hashes.UnsafeAppend(std::string_view(digits));
  }
  return FromArrow(hashes.Finish());
}

/// An entry is named for a plain column, or else by a path, which may lead to more or less than a
/// masked value. Of several masks that touch it, one that blanks wins.
const ColumnMask* Masker::MaskOfRescued(std::string_view name, const Names& plain_columns) const {
  const std::string entry = FoldPath(name);
  const bool is_path = !Contains(plain_columns, ReplaceAll(name, ".", "_"));
  const ColumnMask* found = nullptr;
  for (const ColumnMask& mask : masks_) {
    const std::string masked = FoldPath(mask.Name());
    const bool overlaps = entry.starts_with(masked + "_") || masked.starts_with(entry + "_");
    const bool touches = entry == masked || (is_path && overlaps);
    if (touches && (found == nullptr || mask.mask == Mask::kBlank)) found = &mask;
  }
  return found;
}

Result<Masker::Array> Masker::MaskRescued(const Array& rescued, const Names& plain_columns) const {
  if (rescued->null_count() == rescued->length()) return rescued;
  ColumnBuilder masked(arrow::utf8());
  for (int64_t row = 0; row < rescued->length(); ++row) {
    using Json = nlohmann::json;
    const Json entries =
        rescued->IsNull(row) ? Json() : Json::parse(CellBytes(*rescued, row), nullptr, false);
    Json kept = Json::object();
    for (const auto& [name, value] : entries.items()) {
      if (!value.is_string()) continue;
      const ColumnMask* const mask = MaskOfRescued(name, plain_columns);
      std::string text = value;
      if (mask != nullptr && mask->mask == Mask::kBlank) continue;
      if (mask != nullptr && !(mask->spares_hashes && LooksHashed(text))) {
        const std::string clear = std::exchange(text, std::string(KeyedHash::kDigits, ' '));
        hash_->Write(clear, text.data());
      }
      kept[name] = text;
    }
    if (kept.empty()) {
      masked.AppendNull();
    } else {
      masked.AppendBytes(kept.dump());
    }
  }
  return masked.Finish();
}

}  // namespace spile
