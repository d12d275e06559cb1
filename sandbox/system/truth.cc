#include "sandbox/system/truth.h"

#include <algorithm>
#include <array>

#include "sandbox/abap/select.h"
#include "sandbox/base/text.h"

namespace sandbox {
namespace {

constexpr std::array kTypeNames{"string", "boolean", "integer",  "integer",  "decimal",
                                "date",   "time",    "datetime", "timestamp"};

std::string FlatName(const Column& column) { return Join(Split(column.name, '/'), "_"); }

void AppendValue(std::string& out, const Column& column, Value value) {
  if (std::holds_alternative<std::monostate>(value)) {
    out += "null";
    return;
  }
  if (column.type == Type::kTimestamp) {
    // Version 2 JSON carries no more than this.
    value = Floor(static_cast<Ticks>(std::get<Number>(value)), kMillisecond);
  }
  AppendJson(out, column.PlainText(value));
}

std::string Render(const Table& table, const std::vector<const Column*>& columns) {
  std::vector<std::string> described;
  described.reserve(columns.size());
  for (const Column* column : columns) {
    described.push_back(Format(R"({{"name":"{}","type":"{}","key":{}}})", FlatName(*column),
                               kTypeNames[static_cast<int>(column->type)], column->key));
  }
  std::string out = Format(R"({{"columns":[{}],"rows":[)", Join(described, ","));
  for (size_t position = 0; position < table.size; ++position) {
    const Row row = table.at(position);
    out += position == 0 ? "\n[" : ",\n[";
    for (const Column* column : columns) {
      AppendValue(out, *column, column->Shown(row));
      out += ',';
    }
    out.back() = ']';
  }
  return out + "]}\n";
}

/// The columns that the request names, or else all.
template <typename T>
Result<std::vector<const T*>> Wanted(const Request& request, const std::vector<T>& all,
                                     auto name_of) {
  std::vector<const T*> columns;
  if (const auto wanted = request.Option("columns")) {
    for (const std::string& name : Split(*wanted, ',')) {
      const auto found = std::ranges::find(all, name, name_of);
      if (found == all.end()) return Fail(404, Format("No column is named '{}'", name));
      columns.push_back(&*found);
    }
  } else {
    for (const T& column : all) columns.push_back(&column);
  }
  return columns;
}

std::string_view TypeName(const abap::Field& field) {
  constexpr std::array kByKind{"string",  "string", "dats",    "tims",   "decimal",
                               "integer", "float",  "decimal", "binary", "utclong"};
  return field.domain.starts_with("TZNTSTMP") ? "stamp"
                                              : kByKind[static_cast<int>(field.type->kind)];
}

std::string Render(const abap::Table& table, const std::vector<const abap::Field*>& fields) {
  std::vector<std::string> described;
  described.reserve(fields.size());
  for (const abap::Field* field : fields) {
    described.push_back(Format(R"({{"name":"{}","type":"{}","key":{}}})", field->name,
                               TypeName(*field), field->key));
  }
  std::string out = Format(R"({{"columns":[{}],"rows":[)", Join(described, ","));
  for (const Row& row : abap::Select(table, {})) {
    out += out.back() == '[' ? "\n[" : ",\n[";
    for (const abap::Field* field : fields) {
      AppendJson(out, field->get(row));
      out += ',';
    }
    out.back() = ']';
  }
  return out + "]}\n";
}

}  // namespace

Result<std::string> Truth(State& state, const Request& request) {
  const std::string name = request.Option("set").value_or("");
  const std::string client = request.Option("client").value_or(abap::Database::kMainClient);
  if (!abap::Database::IsClient(client)) return Fail(404, Format("There is no client {}", client));
  if (const abap::Table* table = state.abap.Tables().Find(client, name)) {
    SANDBOX_LET(fields, Wanted(request, table->fields, &abap::Field::name));
    return Render(*table, fields);
  }
  SANDBOX_LET(table, state.gateway.FindTable(name));
  SANDBOX_LET(columns, Wanted(request, table.columns, FlatName));
  return Render(table, columns);
}

}  // namespace sandbox
