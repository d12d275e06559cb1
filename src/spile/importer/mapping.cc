#include "spile/importer/mapping.h"

#include <algorithm>
#include <map>

namespace spile::importer {
namespace {

/// `$['Address']['City']` and `$.Address.City` as `Address_City`.
std::string ColumnAt(const Value& side) {
  if (!side["name"].IsBlank()) return side["name"].text;
  std::string path = ReplaceAll(ReplaceAll(side["path"].text, "['", "."), "']", "");
  path.erase(0, path.find_first_not_of("$."));
  return ReplaceAll(path, ".", "_");
}

std::string ConvertedType(const Value& source, const Value& sink, Work& work) {
  static const std::map<std::string, std::string> kTypes = {
      {"string", "string"},   {"guid", "string"},
      {"boolean", "boolean"}, {"byte", "smallint"},
      {"sbyte", "smallint"},  {"int16", "smallint"},
      {"int32", "integer"},   {"int64", "bigint"},
      {"single", "float"},    {"double", "double"},
      {"date", "date"},       {"datetime", "timestamp"},
      {"byte[]", "binary"},   {"datetimeoffset", "timestamp"}};
  const std::string type = Lower(sink["type"].text);
  const bool same = source["type"].Is(type);
  if (type == "decimal" && (!same || sink.Has("scale"))) {
    return Format("decimal({},{})", ParseInteger(sink["precision"].text).value_or(38),
                  ParseInteger(sink["scale"].text).value_or(18));
  }
  if (type.empty() || same) return "";
  if (const auto found = kTypes.find(type); found != kTypes.end()) return found->second;
  work.Note(Format("spile has no type {}, so {} keeps its own.", Abbreviate(sink["type"].text),
                   Abbreviate(ColumnAt(source))));
  return "";
}

std::vector<MappedColumn> ReadMappings(const Value& mappings, Work& work) {
  std::multimap<int64_t, MappedColumn> by_ordinal;
  for (const Value& mapping : mappings.items()) {
    const Value& source = mapping["source"];
    const Value& sink = mapping.Has("sink") ? mapping["sink"] : mapping["destination"];
    MappedColumn column{ColumnAt(source), ColumnAt(sink), ConvertedType(source, sink, work)};
    if (column.source.empty()) {
      work.Refuse(Format("The mapping at {} does not name its source column.", mapping.Place()));
    }
    if (column.sink.empty()) column.sink = column.source;
    if (source.Has("format") || sink.Has("format") || sink.Has("culture")) {
      work.Note(Format("The format of {} is left out.", Abbreviate(column.source)));
    }
    by_ordinal.emplace(ParseInteger(sink["ordinal"].text).value_or(0), std::move(column));
  }
  std::vector<MappedColumn> columns;
  for (auto& [ordinal, column] : by_ordinal) columns.push_back(std::move(column));
  return columns;
}

/// The older forms: a map, or `A: a, B: b`.
std::vector<MappedColumn> ReadPairs(const Value& pairs, Work& work) {
  std::vector<MappedColumn> columns;
  for (const Value& pair : pairs.items()) {
    columns.push_back({ColumnAt(Value::Map({Value::Text(pair.key).Named("path")})), pair.text});
  }
  for (const std::string& pair : Split(pairs.text, ',')) {
    const Names sides = Split(pair, ':');
    if (sides.size() == 2) {
      columns.push_back({std::string(Trim(sides[0])), std::string(Trim(sides[1]))});
    } else if (!Trim(pair).empty()) {
      work.Refuse(
          Format("The column mappings at {} are not of the form A: a, B: b.", pairs.Place()));
    }
  }
  return columns;
}

}  // namespace

std::vector<MappedColumn> ReadMapping(const Value& translator, const Names& added, Work& work) {
  for (const Value* whole : {&translator, &translator["mappings"], &translator["columnMappings"]}) {
    if (!HasUnknowns(whole->text)) continue;
    work.Refuse(
        Format("Its mapping depends on {}.", work.unknowns().In(whole->text)[0]->Explain()));
    return {};
  }
  if (!translator.IsBlank() && translator.kind != Value::Kind::kMap) {
    work.Refuse(Format("The translator at {} is not an object.", translator.Place()));
  }
  if (!translator["collectionReference"].IsBlank()) {
    work.Refuse("It makes rows of a nested collection; copy the related set as a table instead.");
  }
  if (translator["typeConversionSettings"]["allowDataTruncation"].IsTrue()) {
    work.Note("allowDataTruncation is left out: a value that does not fit stops the run.");
  }
  Options conversion(translator["typeConversionSettings"]);
  conversion.Take("allowDataTruncation");
  work.ReportRest(conversion);

  std::vector<MappedColumn> columns = ReadMappings(translator["mappings"], work);
  columns.append_range(ReadPairs(translator["columnMappings"], work));
  columns.append_range(ReadPairs(translator["schemaMapping"], work));
  const bool any = !columns.empty();
  std::erase_if(columns,
                [&](const MappedColumn& column) { return Contains(added, column.source); });
  if (any && columns.empty()) work.Refuse("It maps none of SAP's columns.");
  std::set<std::string> seen;
  for (const MappedColumn& column : columns) {
    if (HasUnknowns(column.source) || !seen.insert(Lower(column.source)).second) {
      work.Refuse(Format("It maps {} twice, or by a name that is not known.", column.source));
    }
  }
  return columns;
}

}  // namespace spile::importer
