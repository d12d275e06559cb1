#include "spile/sql/row_hash.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/sql/database.h"

namespace spile::sql {

// DuckDB's own hash tells any two numbers of up to 64 bits apart, and is many times faster than
// MD5. For other values it has collisions that real data meets, so those go through MD5.
std::string RowHash(const arrow::FieldVector& fields) {
  constexpr int kDigitsIn64Bits = 18;
  Names numbers = {"0"};
  Names texts;
  for (const auto& field : fields) {
    const arrow::DataType& type = *field->type();
    const std::string column = Identifier(field->name());
    if (!arrow::is_primitive(type.id()) && !arrow::is_decimal(type.id())) {
      texts.push_back(type.id() == arrow::Type::STRING ? column : column + "::VARCHAR");
      numbers.push_back(Format("strlen({})", texts.back()));
      continue;
    }
    numbers.push_back(column);
    if (arrow::is_floating(type.id())) {
      numbers.push_back(Format("{0} = 0 AND signbit({0})", column));
    } else if (arrow::is_decimal(type.id()) &&
               static_cast<const arrow::DecimalType&>(type).precision() > kDigitsIn64Bits) {
      // Otherwise 0.00 and -0.01 have the same hash.
      numbers.push_back(column + "::DOUBLE");
    }
  }
  const std::string hash = Format("hash({})::UHUGEINT", Join(numbers, ", "));
  return texts.empty() ? hash : Format("xor({}, md5_number(concat({})))", hash, Join(texts, ", "));
}

}  // namespace spile::sql
