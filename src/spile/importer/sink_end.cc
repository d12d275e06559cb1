#include "spile/importer/sink_end.h"

#include <algorithm>

#include "spile/importer/sink_service.h"

namespace spile::importer {
namespace {

void ReadCsvFormat(End& end, Yaml& settings, Work& work) {
  Options& dataset = end.dataset;
  const auto sign = [&](const char* key, std::string_view option, std::string_view usual) {
    const Value& value = dataset.Take(option);
    const std::string text = value.kind == Value::Kind::kNull ? std::string(usual) : value.text;
    if (text.empty() && !usual.empty()) {
      work.Note(Format("An empty {} is left out: spile quotes values that need it.", option));
    }
    if (!text.empty()) settings.Set(key, work.Write(option, text));
  };
  // Data Factory's defaults are not spile's.
  sign("delimiter", "columnDelimiter", ",");
  sign("quote", "quoteChar", "\"");
  sign("escape", "escapeChar", "\\");
  const std::string header = Lower(dataset.Text("firstRowAsHeader"));
  settings.Set("header", work.Write("firstRowAsHeader", header.empty() ? "false" : header));
  sign("null_value", "nullValue", "");
  const std::string& line_end = dataset.Take("rowDelimiter").text;
  settings.Set("line_end", line_end == "\n" ? "lf" : "crlf");
  if (!Contains(Names{"", "\n", "\r\n"}, line_end))
    work.Note("Lines end in CRLF, not in rowDelimiter.");
  const std::string encoding = dataset.Text("encodingName");
  if (!encoding.empty() && !Lower(encoding).starts_with("utf-8")) {
    work.Note(Format("The files are UTF-8, not {}.", Abbreviate(work.unknowns().Show(encoding))));
  }
}

void ReadParquetFormat(End& end, Yaml& settings, Work& work) {
  const std::string codec = Lower(end.dataset.Text("compressionCodec"));
  const bool offered = Contains(Names{"snappy", "zstd", "gzip", "none"}, codec);
  settings.Set("compression", offered ? codec : "snappy");
  if (offered || codec.empty()) return;
  work.Note(Format("The files are compressed by snappy, not {}.",
                   Abbreviate(work.unknowns().Show(codec))));
}

/// The folders for a table's JOB/TABLE. Those of one run cannot be, nor can the table's own old
/// folder, whose readers would see its rows twice.
Names LastingFolders(std::string_view path, bool own, Work& work) {
  Names folders = Split(ReplaceAll(path, "\\", "/"), '/');
  std::erase(folders, "");
  folders.erase(std::ranges::find_if(
                    folders, [&](const auto& name) { return work.unknowns().Varying(name); }),
                folders.end());
  if (own && !folders.empty()) folders.pop_back();
  for (std::string& folder : folders) folder = work.ProjectText("folder", folder);
  return folders;
}

bool ReadFileSink(End& end, bool csv, Sink& sink, Work& work) {
  const Value& location = end.dataset.Take("location");
  const std::string& folder = location["folderPath"].text;
  const std::string& file = location["fileName"].text;
  Yaml settings = Yaml::Map();
  settings.Set("type", csv ? "csv" : "parquet");
  settings.Set("path", "");
  const auto store = ReadStoreService(end.service, location, settings, work);
  if (!store) return false;
  csv ? ReadCsvFormat(end, settings, work) : ReadParquetFormat(end, settings, work);
  sink = {.destination = {end.service.name, std::move(settings),
                          work.ProjectText("store", store->root)},
          .way = Sink::Way::kFiles,
          .was = store->was,
          .typed = !csv};
  if (store->takes_folders) sink.destination.folders = LastingFolders(folder, file.empty(), work);
  for (const std::string& part : {folder, file}) sink.was += part.empty() ? "" : "/" + part;
  if (std::ranges::contains(work.unknowns().In(folder + file), Unknown::Kind::kNow,
                            &Unknown::kind)) {
    work.Note("Runs no longer get files or folders named by their time; the table has one folder.");
  }
  Options format(end.activity.Take("formatSettings"));
  if (format.Take("quoteAllText").IsTrue()) {
    work.Note("quoteAllText is left out: spile quotes the values that need it.");
  }
  if (!file.empty() || !format.Rest().empty()) work.Note("spile names and sizes the files itself.");
  work.ReportRest(Options(end.activity.Take("storeSettings")));
  return true;
}

/// Whether `script` only empties a table.
bool EmptiesTable(std::string_view script) {
  std::string words = Lower(Trim(script));
  if (words.ends_with(';')) words.pop_back();
  return (words.starts_with("truncate ") || words.starts_with("delete from ")) &&
         !words.contains("where") && !words.contains(';');
}

/// Refuses a way of writing whose table would not be like any of spile's.
void CheckWriteMethod(const Options& sink, Work& work) {
  static const Names kKnown = {"",       "none",  "append",    "insert",          "bulkinsert",
                               "upsert", "merge", "overwrite", "overwriteschema", "copycommand"};
  for (const Value& option : sink.all().items()) {
    const std::string key = Lower(option.key);
    const std::string method = Lower(Trim(option.text));
    const bool chooses = Contains(Names{"tableactionoption", "writebehavior", "writemethod"}, key);
    if (chooses ? method.contains("scd") : key.starts_with("scd") && !option.IsBlank()) {
      work.Refuse(
          "It keeps history as SCD type 2, with the dates between which each version held, which "
          "spile does not write. `write: append` keeps each version with the time of its arrival.");
    } else if (chooses && !Contains(kKnown, method)) {
      work.Refuse(Format("Its {} is {}, which spile does not know.", option.key,
                         Abbreviate(work.unknowns().Show(option.text))));
    }
  }
}

/// What any sink of tables says of its table, and of how rows get into it.
void ReadTableSink(End& end, Sink& sink, Work& work) {
  std::string schema = end.dataset.Text("schema");
  sink.table = end.dataset.Text("table");
  if (const std::string whole = end.dataset.Text("tableName"); sink.table.empty()) {
    std::string bare = whole;
    std::erase_if(bare, [](char c) { return c == '[' || c == ']' || c == '"'; });
    sink.table = bare.substr(bare.rfind('.') + 1);
    if (bare.contains('.')) schema = bare.substr(0, bare.rfind('.'));
  }
  if (sink.table.empty()) return;
  sink.was =
      Format("{}{}{} in {}", schema, schema.empty() ? "" : ".", sink.table, end.service.name);
  const std::string action =
      Lower(end.activity.Text("tableActionOption") + end.activity.Text("writeBehavior") +
            end.activity.all()["writeMethod"].text);
  const std::string script = end.activity.Text("preCopyScript");
  if (!script.empty() && !EmptiesTable(script)) work.Note("Its preCopyScript is not run.");
  if (action.contains("upsert") || action.contains("merge")) {
    sink.way = Sink::Way::kUpsert;
    for (const Value& key : end.activity.Take("upsertSettings")["keys"].items()) {
      sink.key.push_back(key.text);
    }
    for (const Value& key : end.activity.Take("keyColumns").items()) sink.key.push_back(key.text);
  } else if (!action.contains("overwrite") && script.empty()) {
    sink.way = Sink::Way::kAppend;
  }
}

}  // namespace

Sink ReadSinkEnd(End& end, Work& work) {
  if (end.dangling && end.dangling->kind != ErrorKind::kNotFound)
    work.Refuse(end.dangling->message);
  if (end.dangling) work.Note(end.dangling->message);
  const std::string type = Lower(end.type);
  Sink sink{.was = end.type.empty() ? end.name : Format("{} ({})", end.name, end.type)};
  CheckWriteMethod(end.activity, work);
  bool translated = false;
  if (type == "parquet" || type == "delimitedtext") {
    translated = ReadFileSink(end, type != "parquet", sink, work);
  } else {
    ReadTableSink(end, sink, work);
    if (auto destination = ReadTableService(end.service, type, work)) {
      sink.destination = *std::move(destination);
      translated = true;
    }
  }
  if (translated) {
    for (const Options* rest : {&end.activity, &end.dataset, &end.service.options}) {
      work.ReportRest(*rest);
    }
  } else if (type.starts_with("sap")) {
    work.Refuse("It writes into SAP, which spile never does.");
  } else if (!type.empty()) {
    work.Note(Format("spile cannot write {}{}, so it takes the project's lake.",
                     Abbreviate(end.type),
                     end.service.type.empty() ? "" : " to " + Abbreviate(end.service.type)));
  }
  return sink;
}

}  // namespace spile::importer
