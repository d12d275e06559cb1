#include "spile/destination/database/dialect.h"

#include <algorithm>
#include <cstdint>

#include "spile/sql/database.h"

namespace spile::database {
namespace {

/// FNV-1a. Stored names depend on it, so it can never change.
uint32_t NameHash(std::string_view name) {
  uint32_t hash = 2'166'136'261U;
  for (const char c : name) hash = (hash ^ static_cast<uint8_t>(c)) * 16'777'619U;
  return hash;
}

}  // namespace

std::string Dialect::Same(const std::string& left, const std::string& right) const {
  return Format("{} IS NOT DISTINCT FROM {}", left, right);
}

Names Dialect::Create(const std::string& table, const std::string& columns,
                      std::string_view comment) const {
  return {Format("CREATE TABLE {} ({})", table, columns),
          Format("COMMENT ON TABLE {} IS {}", table, Literal(comment))};
}

std::string Dialect::Name(std::string_view name) const {
  if (traits_.names == Case::kIgnored) return std::string(name);
  std::string stored = Lower(name);
  if (stored.size() > traits_.longest_name || Contains(traits_.reserved_names, stored)) {
    const std::string ending = Format("_{:08x}", NameHash(stored));
    size_t kept = std::min(stored.size(), traits_.longest_name - ending.size());
    while ((stored[kept] & 0xC0) == 0x80) --kept;  // Within a UTF-8 character.
    stored = stored.substr(0, kept) + ending;
  }
  return traits_.names == Case::kLower ? stored : Upper(stored);
}

std::string Dialect::Identifier(std::string_view name) const { return sql::Identifier(Name(name)); }

bool Dialect::SameName(std::string_view left, std::string_view right) const {
  return traits_.names == Case::kIgnored ? EqualsIgnoringCase(left, right) : left == right;
}

std::string Dialect::Literal(std::string_view text) const {
  return traits_.backslash_escapes ? Quote(ReplaceAll(text, "\\", "\\\\")) : Quote(text);
}

std::string Dialect::SchemaSql(const std::string& schema) const {
  return traits_.catalog + sql::Identifier(schema);
}

std::string Dialect::TableSql(const Address& address) const {
  return SchemaSql(address.schema) + "." + sql::Identifier(address.table);
}

}  // namespace spile::database
