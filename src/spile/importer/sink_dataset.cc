#include <algorithm>

#include "spile/importer/datasets.h"

namespace spile::importer {
namespace {

void ReadCsvFormat(Dataset& dataset, Yaml& settings, ActivityContext& context) {
  Options& options = dataset.options;
  const auto sign = [&](const char* key, std::string_view option, std::string_view usual) {
    const Value& value = options.Take(option);
    const std::string text = value.kind == Value::Kind::kNull ? std::string(usual) : value.text;
    if (text.empty() && !usual.empty()) {
      context.Note("An empty {} is left out: spile quotes values that need it.", option);
    }
    if (!text.empty()) settings.Set(key, context.Write(option, text));
  };
  // Data Factory's defaults are not spile's.
  sign("delimiter", "columnDelimiter", ",");
  sign("quote", "quoteChar", "\"");
  sign("escape", "escapeChar", "\\");
  const std::string header = Lower(options.Text("firstRowAsHeader"));
  settings.Set("header", context.Write("firstRowAsHeader", header.empty() ? "false" : header));
  sign("null_value", "nullValue", "");
  const std::string& line_end = options.Take("rowDelimiter").text;
  settings.Set("line_end", line_end == "\n" ? "lf" : "crlf");
  if (!Contains(Names{"", "\n", "\r\n"}, line_end))
    context.Note("Lines end in CRLF, not in rowDelimiter.");
  const std::string encoding = options.Text("encodingName");
  if (!encoding.empty() && !Lower(encoding).starts_with("utf-8")) {
    context.Note("The files are UTF-8, not {}.", Abbreviate(context.unknowns().Show(encoding)));
  }
}

void ReadParquetFormat(Dataset& dataset, Yaml& settings, ActivityContext& context) {
  const std::string codec = Lower(dataset.options.Text("compressionCodec"));
  const bool offered = Contains(Names{"snappy", "zstd", "gzip", "none"}, codec);
  settings.Set("compression", offered ? codec : "snappy");
  if (offered || codec.empty()) return;
  context.Note("The files are compressed by snappy, not {}.",
               Abbreviate(context.unknowns().Show(codec)));
}

/// The folders of `path` that go before JOB/TABLE. Folders named after a run are dropped. So is the
/// table's `own` old folder, whose readers would see its rows twice.
Names StableFolders(std::string_view path, bool own, ActivityContext& context) {
  Names folders = Split(ReplaceAll(path, "\\", "/"), '/');
  std::erase(folders, "");
  folders.erase(std::ranges::find_if(
                    folders, [&](const auto& name) { return context.unknowns().Varying(name); }),
                folders.end());
  if (own && !folders.empty()) folders.pop_back();
  for (std::string& folder : folders) folder = context.ProjectText("folder", folder);
  return folders;
}

bool ReadFileSink(Dataset& dataset, bool csv, Sink& sink, ActivityContext& context) {
  const Value& location = dataset.options.Take("location");
  const std::string& folder = location["folderPath"].text;
  const std::string& file = location["fileName"].text;
  Yaml settings = Yaml::Map();
  settings.Set("type", csv ? "csv" : "parquet");
  settings.Set("path", "");
  const auto store = ReadStoreService(dataset.service, location, settings, context);
  if (!store) return false;
  csv ? ReadCsvFormat(dataset, settings, context) : ReadParquetFormat(dataset, settings, context);
  sink = {.destination = {dataset.service.name, std::move(settings),
                          context.ProjectText("store", store->root)},
          .method = Sink::Method::kFiles,
          .was = store->was,
          .typed = !csv};
  if (store->takes_folders) sink.destination.folders = StableFolders(folder, file.empty(), context);
  for (const std::string& part : {folder, file}) sink.was += part.empty() ? "" : "/" + part;
  if (std::ranges::contains(context.unknowns().In(folder + file), Unknown::Kind::kNow,
                            &Unknown::kind)) {
    context.Note(
        "Runs no longer get files or folders named by their time; the table has one folder.");
  }
  Options format(dataset.activity.Take("formatSettings"));
  if (format.Take("quoteAllText").IsTrue()) {
    context.Note("quoteAllText is left out: spile quotes the values that need it.");
  }
  if (!file.empty() || !format.Unused().empty())
    context.Note("spile names and sizes the files itself.");
  context.ReportUnused(Options(dataset.activity.Take("storeSettings")));
  return true;
}

/// Whether `script` only empties a table.
bool EmptiesTable(std::string_view script) {
  std::string words = Lower(Trim(script));
  if (words.ends_with(';')) words.pop_back();
  return (words.starts_with("truncate ") || words.starts_with("delete from ")) &&
         !words.contains("where") && !words.contains(';');
}

/// Refuses a write method that spile has no equivalent for.
void CheckWriteMethod(const Options& activity, const Sink& sink, ActivityContext& context) {
  static const Names kKnown = {"",       "none",  "append",    "insert",          "bulkinsert",
                               "upsert", "merge", "overwrite", "overwriteschema", "copycommand"};
  for (const Value& option : activity.all().items()) {
    const std::string key = Lower(option.key);
    const std::string method = Lower(Trim(option.text));
    const bool chooses = Contains(Names{"tableactionoption", "writebehavior", "writemethod"}, key);
    const bool known =
        Contains(kKnown, method) || (method == "scd2" && sink.method == Sink::Method::kHistory);
    if (chooses ? !known : key.starts_with("scd") && !option.IsBlank()) {
      context.Refuse("Its {} is {}, which spile does not know.", option.key,
                     chooses ? Abbreviate(context.unknowns().Show(option.text)) : "set");
    }
  }
}

/// Reads the table's name and write method, which all table sinks give alike.
void ReadTableSink(Dataset& dataset, Sink& sink, ActivityContext& context) {
  std::string schema = dataset.options.Text("schema");
  sink.table = dataset.options.Text("table");
  if (const std::string whole = dataset.options.Text("tableName"); sink.table.empty()) {
    std::string bare = whole;
    std::erase_if(bare, [](char c) { return c == '[' || c == ']' || c == '"'; });
    sink.table = bare.substr(bare.rfind('.') + 1);
    if (bare.contains('.')) schema = bare.substr(0, bare.rfind('.'));
  }
  if (sink.table.empty()) return;
  sink.was =
      Format("{}{}{} in {}", schema, schema.empty() ? "" : ".", sink.table, dataset.service.name);
  const std::string action =
      Lower(dataset.activity.Text("tableActionOption") + dataset.activity.Text("writeBehavior") +
            dataset.activity.all()["writeMethod"].text);
  const std::string script = dataset.activity.Text("preCopyScript");
  if (!script.empty() && !EmptiesTable(script)) context.Note("Its preCopyScript is not run.");
  if (action.contains("upsert") || action.contains("merge") || action.contains("scd2")) {
    sink.method = action.contains("scd2") ? Sink::Method::kHistory : Sink::Method::kUpsert;
    for (const Value& key : dataset.activity.Take("upsertSettings")["keys"].items()) {
      sink.key.push_back(key.text);
    }
    for (const Value& key : dataset.activity.Take("keyColumns").items())
      sink.key.push_back(key.text);
  } else if (!action.contains("overwrite") && script.empty()) {
    sink.method = Sink::Method::kAppend;
  }
}

}  // namespace

Sink ReadSinkDataset(Dataset& dataset, ActivityContext& context) {
  if (dataset.dangling && dataset.dangling->kind != ErrorKind::kNotFound)
    context.Refuse("{}", dataset.dangling->message);
  if (dataset.dangling) context.Note("{}", dataset.dangling->message);
  const std::string type = Lower(dataset.type);
  Sink sink{.was = dataset.type.empty() ? dataset.name
                                        : Format("{} ({})", dataset.name, dataset.type)};
  bool translated = false;
  if (type == "parquet" || type == "delimitedtext") {
    translated = ReadFileSink(dataset, type != "parquet", sink, context);
  } else {
    ReadTableSink(dataset, sink, context);
    if (auto destination = ReadTableService(dataset.service, type, context)) {
      sink.destination = *std::move(destination);
      translated = true;
    }
  }
  CheckWriteMethod(dataset.activity, sink, context);
  if (translated) {
    for (const Options* rest : {&dataset.activity, &dataset.options, &dataset.service.options}) {
      context.ReportUnused(*rest);
    }
  } else if (type.starts_with("sap")) {
    context.Refuse("It writes into SAP, which spile never does.");
  } else if (!type.empty()) {
    context.Note("spile cannot write {}{}, so it takes the project's lake.",
                 Abbreviate(dataset.type),
                 dataset.service.type.empty() ? "" : " to " + Abbreviate(dataset.service.type));
  }
  return sink;
}

}  // namespace spile::importer
