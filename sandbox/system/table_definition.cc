#include "sandbox/system/table_definition.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "sandbox/abap/tables.h"
#include "sandbox/base/text.h"

namespace sandbox {
namespace {

using abap::Field;
using abap::Table;
using nlohmann::json;

constexpr int kMaxRows = 1'000'000'000;
constexpr int kMaxLength = 32'000;
constexpr int kMaxPackedDigits = 31;

bool IsName(const std::string& name) {
  return !name.empty() && name.size() <= 30 &&
         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/") == std::string::npos;
}

Result<Field> ReadField(const json& given) {
  Field field{.name = given.at("name"),
              .type = abap::FindType(given.at("type").get<std::string>()),
              .length = given.value("length", 0),
              .decimals = given.value("decimals", 0),
              .key = given.value("key", false),
              .alpha = given.value("alpha", false),
              .domain = given.value("domain", ""),
              .reference = given.value("reference", "")};
  if (!IsName(field.name) || !field.type)
    return Fail(400, Format("Bad name or type: {}", given.dump()));
  if (field.type->length > 0) field.length = field.type->length;
  const bool is_unbounded = field.type->IsString() && !field.IsComparable();
  const int most = field.type->kind == abap::Kind::kPacked ? kMaxPackedDigits : kMaxLength;
  if (field.length < (is_unbounded ? 0 : 1) || field.length > most || field.decimals < 0 ||
      field.decimals > field.length) {
    return Fail(400, Format("Bad length or decimals: {}", given.dump()));
  }
  return field;
}

Result<Table> WithRows(Table table, const json& given) {
  std::vector<abap::Cells> rows;
  std::set<abap::Cells> keys;
  for (const json& values : given) {
    for (const auto& [name, value] : values.items()) {
      if (!table.Find(name)) return Fail(400, Format("No field is named '{}'", name));
    }
    abap::Cells& row = rows.emplace_back();
    for (const Field& field : table.fields) {
      if (&field == table.fields.data() && field.IsClient()) continue;
      const std::string text = values.value(field.name, field.Initial());
      const auto stored = field.Stored(text);
      if (!stored) return Fail(400, Format("'{}' does not fit {}", text, field.name));
      row.push_back(*stored);
    }
    const abap::Cells key(row.begin(), row.begin() + std::ssize(table.Keys()));
    if (!keys.insert(key).second && table.category != "VIEW") {
      return Fail(400, Format("The key {} is given twice", Join(key, ", ")));
    }
  }
  return abap::Holding(std::move(table), std::move(rows));
}

}  // namespace

Result<Table> ReadTableDefinition(const std::string& document) try {
  const json given = json::parse(document);
  Table table{.name = given.at("name"),
              .text = given.value("text", ""),
              .category = given.value("category", "TRANSP"),
              .forbidden = given.value("forbidden", false),
              .is_custom = true};
  for (const json& definition : given.at("fields")) {
    SANDBOX_LET(field, ReadField(definition));
    if (table.Find(field.name)) return Fail(400, Format("Two fields are named {}", field.name));
    if (!table.fields.empty() && (field.IsClient() || (field.key && !table.fields.back().key))) {
      return Fail(400, "The client and the key fields come first");
    }
    table.fields.push_back(std::move(field));
  }
  const std::set<std::string> categories{"TRANSP", "POOL", "CLUSTER", "VIEW", "STOB"};
  if (!IsName(table.name) || table.fields.empty() || !categories.contains(table.category)) {
    return Fail(400, "A table needs a name in upper case, fields and a known category");
  }
  const json& rows = given.at("rows");
  if (rows.is_array()) return WithRows(std::move(table), rows);
  if (!rows.is_number_unsigned() || rows > kMaxRows) {
    return Fail(400, Format("'rows' takes a list, or a count up to {}", kMaxRows));
  }
  return abap::Generate(std::move(table), rows, given.value("full", false));
} catch (const json::exception& error) {
  return Fail(400, error.what());
}

}  // namespace sandbox
