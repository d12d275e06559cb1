#include "spile/importer/copy_activity.h"

#include <algorithm>

#include "spile/http/url.h"
#include "spile/importer/filter.h"
#include "spile/importer/mapping.h"
#include "spile/importer/sap_end.h"
#include "spile/importer/sink_end.h"

namespace spile::importer {
namespace {

class CopyTranslator {
 public:
  CopyTranslator(CopyActivity& copy, Work& work)
      : copy_(copy),
        work_(work),
        read_(ReadSapEnd(copy.from, work)),
        sink_(ReadSinkEnd(copy.to, work)) {}

  TranslatedCopy Translate() {
    if (read_.count) work_.Refuse("It copies a count; `spile lookup` gives that.");
    Yaml parameters = Yaml::Map();
    for (const auto& [name, value] : read_.parameters) {
      parameters.Set(work_.unknowns().Show(name), work_.Write("path", value));
    }
    if (!parameters.empty()) Set("parameters", parameters.Inline());
    TakePaging();
    TakeDeltaToken();
    if (read_.abap) TakeRowLimits();
    Names options = RawOptions();
    TranslateFilter(options);
    if (!options.empty()) Set("query", work_.Write("query", Join(options, "&")));
    const std::vector<MappedColumn> columns = TranslateColumns();
    TranslateWriting(columns);

    if (copy_.options.Take("enableSkipIncompatibleRow").IsTrue()) {
      work_.Note("enableSkipIncompatibleRow is left out: a row that does not fit stops the run.");
    }
    work_.ReportRest(copy_.from.activity, /*may_filter=*/true);
    work_.ReportRest(copy_.from.dataset, /*may_filter=*/true);
    work_.ReportRest(copy_.options);

    TableDraft& table = result_.table;
    const auto known = [](const std::string& name) { return !name.empty() && !HasUnknowns(name); };
    table.name = known(sink_.table)    ? sink_.table
                 : known(read_.object) ? read_.object
                                       : work_.unknowns().Show(copy_.from.name);
    table.object = work_.ProjectText("object", read_.object);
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
      const Unknown* page = IsUnknown(value) ? work_.unknowns().Varying(value) : nullptr;
      if (Lower(name) != "$skip" || page == nullptr || page->kind != Unknown::Kind::kPage) continue;
      result_.replaced.push_back(page);
      work_.Note("Its loop over pages is not needed: spile pages by itself, and checks the total.");
      return DropOptions({"$skip", "$top"});
    }
  }

  void TakeDeltaToken() {
    const Names names = {"!deltatoken", "$deltatoken"};
    for (const auto& [name, value] : read_.options) {
      if (!Contains(names, Lower(name))) continue;
      const Unknown* token = work_.unknowns().Varying(value);
      if (token == nullptr || !token->lookup)
        return work_.Refuse("It reads from a fixed delta token.");
      result_.replaced.push_back(token);
      result_.keeps_position = follows_changes_ = true;
      Set("mode", Yaml::Text("changes"));
      work_.Note(
          "The first run starts a new delta subscription, which ends this SAP user's old "
          "one. Stop the pipeline first, or give spile a user of its own.");
      return DropOptions(names);
    }
  }

  void TakeRowLimits() {
    for (const auto& [name, rows] : std::exchange(read_.options, {})) {
      if (name == "$skip") {
        return work_.Refuse("It passes over rows by rowSkips, which a table of spile's cannot.");
      }
      windowed_ = true;
      Set("max_rows", work_.Write("rowCount", rows).Remark("a trial; remove it for all rows"));
      work_.Note("Its rowCount is `max_rows`, so the table holds only some of SAP's rows.");
    }
  }

  Names RawOptions() {
    static const Names kTaken = {"$select", "$orderby", "$top", "$skip", "$search"};
    DropOptions({"$format", "$inlinecount", "$count"});
    Names options;
    for (const auto& [name, value] : read_.options) {
      if (name.starts_with('$') && !Contains(kTaken, Lower(name))) {
        work_.Refuse(Format("Its query has {}, which spile does not take{}.", Abbreviate(name),
                            name == "$expand" ? "; copy the related set as a table" : ""));
      }
      windowed_ = windowed_ || Lower(name) == "$top" || Lower(name) == "$skip";
      options.push_back(name.empty() ? value : name + "=" + value);
    }
    return options;
  }

  void TranslateFilter(Names& options) {
    const auto refuse = [&](const Error& error) {
      work_.Refuse(Format("Its filter {}.", error.message));
    };
    const std::string filter = read_.abap ? read_.filter : http::Decode(read_.filter);
    auto window = TakeWatermark(filter, work_.unknowns());
    if (!window) return refuse(window.error());
    if (!window->watermarks.empty() && !copy_.tracks_state &&
        !std::ranges::contains(window->bounds, Unknown::Kind::kWindowStart, &Unknown::kind)) {
      return work_.Refuse(Format("Its filter depends on {}, which does not look like a watermark.",
                                 window->bounds.front()->Explain()));
    }
    AddMissing(window->watermarks, copy_.watermarks);
    if (!window->watermarks.empty()) SetWatermark(*window);
    if (window->rest.empty()) return;
    if (!read_.abap && !follows_changes_) {
      return options.push_back("$filter=" + ReplaceAll(window->rest, "%", "%25"));
    }
    const auto where = read_.abap ? AbapToSql(window->rest) : ODataToSql(window->rest);
    if (!where) return refuse(where.error());
    if (IsUnknown(*where)) work_.Note("Its filter is a variable now, to be written in SQL.");
    Set("where", work_.Write("filter", *where));
  }

  void SetWatermark(const Window& window) {
    const Names& columns = window.watermarks;
    if (windowed_) work_.Refuse("It has both a watermark and rowCount, $top or $skip.");
    Set("watermark", columns.size() == 1 ? work_.Write("watermark", columns.front())
                                         : work_.WriteList("watermark", columns));
    if (window.overlap > 15 * kMinute) {
      const Micros hours = (window.overlap + kHour - 1) / kHour;
      Set("overlap",
          Yaml::Text(hours % 24 == 0 ? Format("{}d", hours / 24) : Format("{}h", hours)));
    }
    result_.keeps_position = true;
    result_.replaced.append_range(window.bounds);
    work_.Note(
        Format("spile keeps the watermark on {} itself. The first run reads all rows, and "
               "each run reads up to the present.",
               Join(columns, " and ")));
  }

  std::vector<MappedColumn> TranslateColumns() {
    Names added;
    for (const Value& column : copy_.from.activity.Take("additionalColumns").items()) {
      added.push_back(column["name"].text);
      work_.Note(Format("The additional column {} is left out; a model can add it.", added.back()));
    }
    std::vector<MappedColumn> mapped = ReadMapping(copy_.options.Take("translator"), added, work_);
    Names columns = mapped.empty() ? read_.columns : Names();
    Yaml rename = Yaml::Map();
    Yaml types = Yaml::Map();
    for (const auto& [source, sink, type] : mapped) {
      columns.push_back(source);
      if (sink != source) rename.Set(source, work_.Write("mapping", sink));
      if (!type.empty() && sink_.typed) types.Set(source, type);
    }
    if (!columns.empty()) {
      Set("columns", work_.WriteList("list of columns", columns));
      work_.Note("Any key or watermark column that it left out is added after the others.");
    }
    if (!rename.empty()) Set("rename", rename.Inline());
    if (!types.empty()) Set("types", types.Inline());
    return mapped;
  }

  void TranslateWriting(const std::vector<MappedColumn>& columns) {
    using enum Sink::Way;
    const bool incremental = result_.keeps_position;
    if (sink_.way == kAppend || (sink_.way == kFiles && incremental)) {
      Set("write", Yaml::Text("append"));
      work_.Note("It appends each version of a row once, however often that is read.");
    } else if (sink_.way == kUpsert) {
      Names key = sink_.key;
      for (std::string& name : key) {
        const auto mapped = std::ranges::find(columns, name, &MappedColumn::sink);
        if (mapped != columns.end()) name = mapped->source;
      }
      if (!key.empty()) Set("key", work_.WriteList("key", key));
      Set("deletes", Yaml::Text("keep").Remark("as before; `move` follows SAP's deletes"));
    } else if (incremental) {
      work_.Note(
          "Changes are merged by key, so the table holds all rows, not just the last run's.");
    }
  }

  CopyActivity& copy_;
  Work& work_;
  SapRead read_;
  Sink sink_;
  TranslatedCopy result_;
  bool follows_changes_ = false;
  bool windowed_ = false;
};

}  // namespace

TranslatedCopy TranslateCopy(CopyActivity& copy, Work& work) {
  return CopyTranslator(copy, work).Translate();
}

}  // namespace spile::importer
