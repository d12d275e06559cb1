#include "spile/destination/database/values.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/core/arrow_result.h"
#include "spile/core/cell.h"
#include "spile/core/column_builder.h"

namespace spile::database {
namespace {

using Array = std::shared_ptr<arrow::Array>;
using Json = nlohmann::json;

constexpr std::string_view kNul{"\0", 1};
constexpr std::string_view kJsonNul = "\\u0000";

bool IsJson(const arrow::DataType& type, const Dialect& dialect) {
  return type.num_fields() > 0 && !dialect.traits().holds_nested;
}

bool IsEscaped(const arrow::Array& column, const Dialect& dialect) {
  if (dialect.traits().holds_nul || column.type_id() != arrow::Type::STRING) return false;
  const auto& texts = static_cast<const arrow::StringArray&>(column);
  return texts.length() > 0 && texts.total_values_length() > 0 &&
         NeedsEscape(std::string_view(*texts.value_data())
                         .substr(texts.value_offset(0), texts.total_values_length()));
}

std::string Escape(std::string_view text) {
  const std::string escape(kEscapeSymbol);
  std::string escaped = ReplaceAll(text, escape, escape + escape);
  escaped = ReplaceAll(escaped, kNulSymbol, escape + std::string(kNulSymbol));
  return ReplaceAll(escaped, kNul, kNulSymbol);
}

std::string Unescape(std::string_view text, std::string_view nul) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with(kNulSymbol)) {
      plain += nul;
      text.remove_prefix(kNulSymbol.size());
      continue;
    }
    const bool escape = text.starts_with(kEscapeSymbol);
    if (escape) text.remove_prefix(kEscapeSymbol.size());
    const std::string_view kept = text.substr(0, 1);
    plain += kept;
    text.remove_prefix(kept.size());
  }
  return plain;
}

/// `json` with quotes around the bare words that `quoted` picks, and `nul` for each NUL.
std::string RewriteJson(std::string_view json, bool (*quoted)(std::string_view),
                        std::string_view nul) {
  constexpr std::string_view kPunctuation = "{}[]:, \t\r\n\"";
  std::string result;
  for (bool in_text = false; !json.empty();) {
    size_t length = 1;
    if (in_text && json[0] == '\\') length = json.starts_with(kJsonNul) ? kJsonNul.size() : 2;
    const bool word = !in_text && !kPunctuation.contains(json[0]);
    const std::string_view token = json.substr(0, word ? json.find_first_of(kPunctuation) : length);
    if (word && quoted(token)) {
      result += Quote(token, '"');
    } else {
      result += token == kJsonNul ? nul : token;
    }
    in_text = in_text != (token == "\"");
    json.remove_prefix(token.size());
  }
  return result;
}

std::string StoredJson(const std::string& json, const Dialect& dialect) {
  const auto no_json_number = [](std::string_view word) {
    return word == "-0" || word.ends_with("nan") || word.ends_with("inf");
  };
  return dialect.traits().holds_nul ? RewriteJson(json, no_json_number, kJsonNul)
                                    : RewriteJson(Escape(json), no_json_number, kNulSymbol);
}

template <typename Function>
Result<Array> MapTexts(const arrow::Array& column, const Function& function) {
  ColumnBuilder builder(arrow::utf8());
  for (int64_t row = 0; row < column.length(); ++row) {
    const auto text = CellText(column, row);
    text ? builder.AppendBytes(function(*text)) : builder.AppendNull();
  }
  return builder.Finish();
}

std::unexpected<Error> TypeMismatch(const Json& value, const arrow::DataType& type) {
  return Fail(ErrorKind::kData, "{} is not a valid {}", Abbreviate(value.dump()),
              Abbreviate(TypeName(type)));
}

/// An array of `values`, whose leaves are all text or null.
Result<Array> FromJson(std::vector<Json> values, const Type& type) {
  const bool list = type->id() == arrow::Type::LIST;
  if (type->num_fields() == 0) {
    ColumnBuilder builder(type);
    for (const Json& value : values) {
      if (value.is_null()) {
        builder.AppendNull();
      } else if (!value.is_string() || !builder.AppendText(value.get_ref<const std::string&>())) {
        return TypeMismatch(value, *type);
      }
    }
    return builder.Finish();
  }
  arrow::TypedBufferBuilder<bool> present;
  std::vector<int32_t> offsets = {0};
  std::vector<std::vector<Json>> members(type->num_fields());
  for (Json& value : values) {
    if (!value.is_null() && !(list ? value.is_array() : value.is_object())) {
      return TypeMismatch(value, *type);
    }
    SPILE_TRY(FromArrow(present.Append(!value.is_null())));
    if (list) {
      for (Json& element : value) members[0].push_back(std::move(element));
      offsets.push_back(static_cast<int32_t>(members[0].size()));
      continue;
    }
    for (int i = 0; i < type->num_fields(); ++i) {
      members[i].push_back(std::move(value[type->field(i)->name()]));
    }
  }
  arrow::ArrayVector children;
  for (int i = 0; i < type->num_fields(); ++i) {
    SPILE_ASSIGN(children.emplace_back(), FromJson(std::move(members[i]), type->field(i)->type()));
  }
  SPILE_ASSIGN(const auto validity, FromArrow(present.Finish()));
  if (!list) return std::make_shared<arrow::StructArray>(type, values.size(), children, validity);
  return std::make_shared<arrow::ListArray>(
      type, values.size(), arrow::Buffer::FromVector(std::move(offsets)), children[0], validity);
}

Result<Array> ParseColumn(const arrow::Array& column, const Type& type, const Dialect& dialect) {
  // As text, numbers keep all their digits.
  const auto not_null = [](std::string_view word) { return word != "null"; };
  std::vector<Json> values;
  for (int64_t row = 0; row < column.length(); ++row) {
    std::string text = CellText(column, row).value_or("null");
    if (!dialect.traits().holds_nul) text = Unescape(text, kJsonNul);
    values.push_back(Json::parse(RewriteJson(text, not_null, kJsonNul), nullptr, false));
    if (values.back().is_discarded())
      return Fail(ErrorKind::kData, "{} is not valid JSON", Abbreviate(text));
  }
  return FromJson(std::move(values), type);
}

}  // namespace

bool NeedsEscape(std::string_view text) {
  return text.contains('\0') || text.contains(kNulSymbol) || text.contains(kEscapeSymbol);
}

Schema PackedSchema(const arrow::Schema& schema, const Dialect& dialect) {
  arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) {
    if (IsJson(*field->type(), dialect)) field = field->WithType(arrow::utf8());
  }
  return arrow::schema(std::move(fields));
}

Result<Batch> Pack(const Batch& batch, const Dialect& dialect) {
  arrow::ArrayVector columns = batch->columns();
  for (Array& column : columns) {
    if (IsJson(*column->type(), dialect)) {
      const auto stored = [&](const std::string& json) { return StoredJson(json, dialect); };
      SPILE_ASSIGN(column, MapTexts(*column, stored));
    } else if (IsEscaped(*column, dialect)) {
      SPILE_ASSIGN(column, MapTexts(*column, Escape));
    }
  }
  return arrow::RecordBatch::Make(PackedSchema(*batch->schema(), dialect), batch->num_rows(),
                                  std::move(columns));
}

Result<Batch> Unpack(const Batch& batch, const Schema& schema, const Dialect& dialect) {
  arrow::ArrayVector columns = batch->columns();
  for (int i = 0; i < schema->num_fields(); ++i) {
    const Type& type = schema->field(i)->type();
    if (IsJson(*type, dialect)) {
      SPILE_ASSIGN(columns[i], ParseColumn(*columns[i], type, dialect));
    } else if (IsEscaped(*columns[i], dialect)) {
      const auto plain = [](const std::string& text) { return Unescape(text, kNul); };
      SPILE_ASSIGN(columns[i], MapTexts(*columns[i], plain));
    }
  }
  return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
}

}  // namespace spile::database
