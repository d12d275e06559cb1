#include <algorithm>
#include <map>
#include <ranges>

#include "spile/http/url.h"
#include "spile/importer/activities.h"
#include "spile/importer/datasets.h"
#include "spile/importer/filter.h"

namespace spile::importer {
namespace {

struct MappedColumn {
  std::string source;
  std::string sink;
  std::string type;  ///< Empty if the source's stays.
};

/// `$['Address']['City']` and `$.Address.City` as `Address_City`.
std::string ColumnAt(const Value& side) {
  if (!side["name"].IsBlank()) return side["name"].text;
  std::string path = ReplaceAll(ReplaceAll(side["path"].text, "['", "."), "']", "");
  path.erase(0, path.find_first_not_of("$."));
  return ReplaceAll(path, ".", "_");
}

std::string ConvertedType(const Value& source, const Value& sink, ActivityContext& context) {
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
  context.Note("spile has no type {}, so {} keeps its own.", Abbreviate(sink["type"].text),
               Abbreviate(ColumnAt(source)));
  return "";
}

std::vector<MappedColumn> ReadMappings(const Value& mappings, ActivityContext& context) {
  std::multimap<int64_t, MappedColumn> by_ordinal;
  for (const Value& mapping : mappings.items()) {
    const Value& source = mapping["source"];
    const Value& sink = mapping.Has("sink") ? mapping["sink"] : mapping["destination"];
    MappedColumn column{ColumnAt(source), ColumnAt(sink), ConvertedType(source, sink, context)};
    if (column.source.empty()) {
      context.Refuse("The mapping at {} does not name its source column.", mapping.Place());
    }
    if (column.sink.empty()) column.sink = column.source;
    if (source.Has("format") || sink.Has("format") || sink.Has("culture")) {
      context.Note("The format of {} is left out.", Abbreviate(column.source));
    }
    by_ordinal.emplace(ParseInteger(sink["ordinal"].text).value_or(0), std::move(column));
  }
  return std::ranges::to<std::vector>(std::views::values(by_ordinal));
}

/// The older forms: a map, or `A: a, B: b`.
std::vector<MappedColumn> ReadPairs(const Value& pairs, ActivityContext& context) {
  std::vector<MappedColumn> columns;
  for (const Value& pair : pairs.items()) {
    columns.push_back({ColumnAt(Value::Map({Value::Text(pair.key).Named("path")})), pair.text});
  }
  for (const std::string& pair : Split(pairs.text, ',')) {
    const Names sides = Split(pair, ':');
    if (sides.size() == 2) {
      columns.push_back({std::string(Trim(sides[0])), std::string(Trim(sides[1]))});
    } else if (!Trim(pair).empty()) {
      context.Refuse("The column mappings at {} are not of the form A: a, B: b.", pairs.Place());
    }
  }
  return columns;
}

/// The columns that a copy's `translator` chooses, in the sink's order; none if it takes all. Those
/// that read one of the `added` columns are left out.
std::vector<MappedColumn> ReadMapping(const Value& translator, const Names& added,
                                      ActivityContext& context) {
  for (const Value* whole : {&translator, &translator["mappings"], &translator["columnMappings"]}) {
    if (!HasUnknowns(whole->text)) continue;
    context.Refuse("Its mapping depends on {}.", context.unknowns().In(whole->text)[0]->Explain());
    return {};
  }
  if (!translator.IsBlank() && translator.kind != Value::Kind::kMap) {
    context.Refuse("The translator at {} is not an object.", translator.Place());
  }
  if (!translator["collectionReference"].IsBlank()) {
    context.Refuse(
        "It makes rows of a nested collection; copy the related set as a table instead.");
  }
  if (translator["typeConversionSettings"]["allowDataTruncation"].IsTrue()) {
    context.Note("allowDataTruncation is left out: a value that does not fit stops the run.");
  }
  Options conversion(translator["typeConversionSettings"]);
  conversion.Take("allowDataTruncation");
  context.ReportUnused(conversion);

  std::vector<MappedColumn> columns = ReadMappings(translator["mappings"], context);
  columns.append_range(ReadPairs(translator["columnMappings"], context));
  columns.append_range(ReadPairs(translator["schemaMapping"], context));
  const bool any = !columns.empty();
  std::erase_if(columns,
                [&](const MappedColumn& column) { return Contains(added, column.source); });
  if (any && columns.empty()) context.Refuse("It maps none of SAP's columns.");
  std::set<std::string> seen;
  for (const MappedColumn& column : columns) {
    if (HasUnknowns(column.source) || !seen.insert(Lower(column.source)).second) {
      context.Refuse("It maps {} twice, or by a name that is not known.", column.source);
    }
  }
  return columns;
}

class CopyTranslator {
 public:
  CopyTranslator(CopyActivity& copy, ActivityContext& context)
      : copy_(copy),
        context_(context),
        read_(ReadSapDataset(copy.from, context)),
        sink_(ReadSinkDataset(copy.to, context)) {}

  TranslatedCopy Translate() {
    if (read_.count) context_.Refuse("It copies a count; `spile lookup` gives that.");
    Yaml parameters = Yaml::Map();
    for (const auto& [name, value] : read_.parameters) {
      parameters.Set(context_.unknowns().Show(name), context_.Write("path", value));
    }
    if (!parameters.empty()) Set("parameters", parameters.Inline());
    TakePaging();
    TakeDeltaToken();
    if (read_.abap) TakeRowLimits();
    Names options = RawOptions();
    TranslateFilter(options);
    if (!options.empty()) Set("query", context_.Write("query", Join(options, "&")));
    const std::vector<MappedColumn> columns = TranslateColumns();
    TranslateWriting(columns);

    if (copy_.options.Take("enableSkipIncompatibleRow").IsTrue()) {
      context_.Note(
          "enableSkipIncompatibleRow is left out: a row that does not fit stops the run.");
    }
    context_.ReportUnused(copy_.from.activity, /*may_filter=*/true);
    context_.ReportUnused(copy_.from.options, /*may_filter=*/true);
    context_.ReportUnused(copy_.options);

    TableDraft& table = result_.table;
    const auto known = [](const std::string& name) { return !name.empty() && !HasUnknowns(name); };
    table.name = known(sink_.table)    ? sink_.table
                 : known(read_.object) ? read_.object
                                       : context_.unknowns().Show(copy_.from.name);
    table.object = context_.ProjectText("object", read_.object);
    table.type_mapping = "data-factory";
    table.source = std::move(read_.source);
    table.destination = std::move(sink_.destination);
    table.was = std::move(sink_.was);
    return std::move(result_);
  }

 private:
  void Set(std::string key, Yaml value) {
    result_.table.keys.emplace_back(std::move(key), std::move(value));
  }

  void DropOptions(const Names& names) {
    std::erase_if(read_.options, [&](const auto& it) { return Contains(names, Lower(it.first)); });
  }

  void TakePaging() {
    for (const auto& [name, value] : read_.options) {
      const Unknown* page = IsUnknown(value) ? context_.unknowns().Varying(value) : nullptr;
      if (Lower(name) != "$skip" || page == nullptr || page->kind != Unknown::Kind::kPage) continue;
      result_.replaced.push_back(page);
      context_.Note(
          "Its loop over pages is not needed: spile pages by itself, and checks the total.");
      return DropOptions({"$skip", "$top"});
    }
  }

  void TakeDeltaToken() {
    const Names names = {"!deltatoken", "$deltatoken"};
    for (const auto& [name, value] : read_.options) {
      if (!Contains(names, Lower(name))) continue;
      const Unknown* token = context_.unknowns().Varying(value);
      if (token == nullptr || !token->lookup)
        return context_.Refuse("It reads from a fixed delta token.");
      result_.replaced.push_back(token);
      result_.keeps_position = follows_changes_ = true;
      Set("mode", Yaml::Text("changes"));
      context_.Note(
          "The first run starts a new delta subscription, which ends this SAP user's old "
          "one. Stop the pipeline first, or give spile a user of its own.");
      return DropOptions(names);
    }
  }

  void TakeRowLimits() {
    for (const auto& [name, rows] : std::exchange(read_.options, {})) {
      if (name == "$skip") {
        return context_.Refuse("It skips rows with rowSkips, which spile cannot do.");
      }
      windowed_ = true;
      Set("max_rows", context_.Write("rowCount", rows).Remark("a trial; remove it for all rows"));
      context_.Note("Its rowCount is `max_rows`, so the table holds only some of SAP's rows.");
    }
  }

  Names RawOptions() {
    static const Names kTaken = {"$select", "$orderby", "$top", "$skip", "$search"};
    DropOptions({"$format", "$inlinecount", "$count"});
    Names options;
    for (const auto& [name, value] : read_.options) {
      if (name.starts_with('$') && !Contains(kTaken, Lower(name))) {
        context_.Refuse("Its query has {}, which spile does not take{}.", Abbreviate(name),
                        name == "$expand" ? "; copy the related set as a table" : "");
      }
      windowed_ = windowed_ || Lower(name) == "$top" || Lower(name) == "$skip";
      options.push_back(name.empty() ? value : name + "=" + value);
    }
    return options;
  }

  void TranslateFilter(Names& options) {
    const std::string filter = read_.abap ? read_.filter : http::Decode(read_.filter);
    auto window = TakeWatermark(filter, context_.unknowns());
    if (!window) return context_.Refuse("Its filter {}.", window.error().message);
    if (!window->watermarks.empty() && !copy_.tracks_state &&
        !std::ranges::contains(window->bounds, Unknown::Kind::kWindowStart, &Unknown::kind)) {
      return context_.Refuse("Its filter depends on {}, which does not look like a watermark.",
                             window->bounds.front()->Explain());
    }
    AddMissing(window->watermarks, copy_.watermarks);
    if (!window->watermarks.empty()) SetWatermark(*window);
    if (window->rest.empty()) return;
    if (!read_.abap && !follows_changes_) {
      return options.push_back("$filter=" + ReplaceAll(window->rest, "%", "%25"));
    }
    const auto where = read_.abap ? AbapToSql(window->rest) : ODataToSql(window->rest);
    if (!where) return context_.Refuse("Its filter {}.", where.error().message);
    if (IsUnknown(*where)) context_.Note("Its filter is a variable now, to be written in SQL.");
    Set("where", context_.Write("filter", *where));
  }

  void SetWatermark(const Window& window) {
    const Names& columns = window.watermarks;
    if (windowed_) context_.Refuse("It has both a watermark and rowCount, $top or $skip.");
    Set("watermark", columns.size() == 1 ? context_.Write("watermark", columns.front())
                                         : context_.WriteList("watermark", columns));
    if (window.overlap > 15 * kMinute) {
      const Micros hours = (window.overlap + kHour - 1) / kHour;
      Set("overlap",
          Yaml::Text(hours % 24 == 0 ? Format("{}d", hours / 24) : Format("{}h", hours)));
    }
    result_.keeps_position = true;
    result_.replaced.append_range(window.bounds);
    context_.Note(
        "spile keeps the watermark on {} itself. The first run reads all rows, and "
        "each run reads up to the present.",
        Join(columns, " and "));
  }

  std::vector<MappedColumn> TranslateColumns() {
    Names added;
    for (const Value& column : copy_.from.activity.Take("additionalColumns").items()) {
      added.push_back(column["name"].text);
      context_.Note("The additional column {} is left out; a model can add it.", added.back());
    }
    std::vector<MappedColumn> mapped =
        ReadMapping(copy_.options.Take("translator"), added, context_);
    Names columns = mapped.empty() ? read_.columns : Names();
    Yaml rename = Yaml::Map();
    Yaml types = Yaml::Map();
    for (const auto& [source, sink, type] : mapped) {
      columns.push_back(source);
      if (sink != source) rename.Set(source, context_.Write("mapping", sink));
      if (!type.empty() && sink_.typed) types.Set(source, type);
    }
    if (!columns.empty()) {
      Set("columns", context_.WriteList("list of columns", columns));
      context_.Note("Any key or watermark column that it left out is added after the others.");
    }
    if (!rename.empty()) Set("rename", rename.Inline());
    if (!types.empty()) Set("types", types.Inline());
    return mapped;
  }

  void TranslateWriting(const std::vector<MappedColumn>& columns) {
    using enum Sink::Method;
    const bool incremental = result_.keeps_position;
    if (sink_.method == kAppend || (sink_.method == kFiles && incremental)) {
      Set("write", Yaml::Text("append"));
      context_.Note("It appends each version of a row once, however often that is read.");
    } else if (sink_.method == kUpsert || sink_.method == kHistory) {
      Names key = sink_.key;
      for (std::string& name : key) {
        const auto mapped = std::ranges::find(columns, name, &MappedColumn::sink);
        if (mapped != columns.end()) name = mapped->source;
      }
      if (!key.empty()) Set("key", context_.WriteList("key", key));
      if (sink_.method == kUpsert) {
        Set("deletes", Yaml::Text("keep").Remark("as before; `move` follows SAP's deletes"));
        return;
      }
      Set("write", Yaml::Text("history"));
      context_.Note(
          "Its SCD type 2 becomes a history, which begins with the first run. Valid_From and "
          "Valid_To become _valid_from and _valid_to, and Is_Current becomes _valid_to IS NULL.");
    } else if (incremental) {
      context_.Note(
          "Changes are merged by key, so the table holds all rows, not just the last run's.");
    }
  }

  CopyActivity& copy_;
  ActivityContext& context_;
  SapRead read_;
  Sink sink_;
  TranslatedCopy result_;
  bool follows_changes_ = false;
  bool windowed_ = false;
};

}  // namespace

TranslatedCopy TranslateCopy(CopyActivity& copy, ActivityContext& context) {
  return CopyTranslator(copy, context).Translate();
}

}  // namespace spile::importer
