#include "sandbox/abap/table.h"

#include <algorithm>
#include <memory>
#include <span>

#include "sandbox/base/text.h"

namespace sandbox::abap {
namespace {

Field ParseField(std::string_view definition) {
  const std::vector<std::string> words = Split(Trim(definition), ' ');
  Field field{.name = words[0], .type = FindType(words[1])};
  field.length = field.type->length;
  std::optional<std::string> constant;
  for (size_t i = 2; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (const auto number = ParseDigits(word)) {
      (i == 2 ? field.length : field.decimals) = static_cast<int>(*number);
    }
    field.key |= word == "key";
    field.alpha |= word == "alpha";
    if (word.starts_with("domain:")) field.domain = word.substr(7);
    if (word.starts_with("ref:")) field.reference = word.substr(4);
    if (word.starts_with('=')) constant = word.substr(1);
  }
  field.get = [value = constant.value_or(field.Initial())](const Row&) { return value; };
  return field;
}

}  // namespace

const Field* Table::Find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

std::vector<const Field*> Table::Keys() const {
  std::vector<const Field*> keys;
  for (const Field& field : fields) {
    if (field.key && !field.IsClient()) keys.push_back(&field);
  }
  return keys;
}

Table Define(std::string name, std::string text, std::initializer_list<Layout> layout) {
  Table table{.name = std::move(name), .text = std::move(text)};
  for (const Layout& part : layout) {
    for (const std::string& definition : Split(part.fields, ',')) {
      table.fields.push_back(ParseField(definition));
      if (part.get) table.fields.back().get = part.get;
    }
  }
  return table;
}

Table InCluster(std::string cluster, Table table) {
  table.category = "CLUSTER";
  table.cluster = std::move(cluster);
  return table;
}

Table Over(const DataSet& data, Entity entity, Table table, size_t slots) {
  table.size = [&data, entity, slots] { return data.Size(entity) * slots; };
  table.at = [&data, entity, slots](size_t position) {
    Row row = data.At(entity, position / slots);
    row.item += static_cast<int>(position % slots);
    return row;
  };
  return table;
}

Table Holding(Table table, std::vector<Cells> rows) {
  const std::span fields = std::span(table.fields).subspan(table.HasClient() ? 1 : 0);
  std::ranges::stable_sort(rows, [&](const Cells& a, const Cells& b) {
    for (size_t i = 0; i < fields.size() && fields[i].key; ++i) {
      if (const auto order = fields[i].Compare(a[i], b[i]); order != 0) return order < 0;
    }
    return false;
  });
  const auto kept = std::make_shared<std::vector<Cells>>(std::move(rows));
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i].get = [kept, i](const Row& row) { return (*kept)[row.id][i]; };
  }
  table.size = [kept] { return kept->size(); };
  table.at = [](size_t position) { return Row{.id = static_cast<int>(position)}; };
  return table;
}

}  // namespace sandbox::abap
