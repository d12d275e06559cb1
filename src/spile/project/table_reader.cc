#include "spile/project/table_reader.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "spile/project/ariba_reader.h"
#include "spile/sql/parse.h"

namespace spile::project {
namespace {

constexpr size_t kMaxNameLength = 200;
constexpr size_t kMaxAncestors = 16;
const Names kJobKeys = {"source", "destination", "schedule", "defaults", "tables", "type_mapping"};
const Names kTableKeys = {"object",  "service", "parameters", "mode",       "watermark",
                          "overlap", "write",   "key",        "deletes",    "sweep_every",
                          "columns", "where",   "query",      "large_rows", "types",
                          "rename",  "from",    "to",         "flatten",    "max_rows"};

/// A key without a value may remove one of `defaults`, which may be null.
void ExpectTableKeys(const Node& map, const Node* defaults, Reader& reader) {
  Names may_be_empty = {"parameters", "types", "rename"};
  if (defaults != nullptr) AddMissing(may_be_empty, defaults->Keys());
  reader.Expect(map, kTableKeys, may_be_empty);
}

/// Names in the lake that are taken, in lower case, and by what.
class TakenNames {
 public:
  void Take(const std::string& name, std::string what, const Node& node, Reader& reader) {
    const auto [first, fresh] = taken_.try_emplace(Lower(name), what + " at " + node.Place());
    if (fresh) return;
    reader.Reject(node, Format("{} and {} would both be called {}; rename one (a table's `object` "
                               "can name what it reads)",
                               what, first->second, name));
  }

 private:
  std::map<std::string, std::string> taken_;
};

std::string ReadName(const Node& node, Reader& reader) {
  std::string name = SanitizeName(node.key);
  if (name.empty() || name.size() > kMaxNameLength) {
    reader.Reject(node, Format("the name '{}' needs a letter or digit, and at most {} characters",
                               Abbreviate(node.key), kMaxNameLength));
  }
  return name;
}

class TableReader {
 public:
  /// `child` is the reader of the table whose parent this is, if any. `ancestors` counts the
  /// parents read so far, by whichever route.
  TableReader(const TableEntry& entry, std::span<const TableEntry> tables, Reader& reader,
              size_t& ancestors, const TableReader* child = nullptr)
      : entry_(entry), tables_(tables), reader_(reader), ancestors_(ancestors), child_(child) {}

  TableSettings Read() {
    ExpectTableKeys(*entry_.table, entry_.job->Find("defaults"), reader_);
    TableSettings table{.name = entry_.name, .object = ReadObject()};
    const auto type = SourceType();
    const TableKeys find = [&](std::string_view key) { return Find(key); };
    if (type == "ariba") {
      ReadAribaTable(find, reader_, table.object);
    } else if (type) {
      RefuseAribaKeys(find, reader_);
    }
    table.object.type_mapping = ReadTypeMapping(type);
    ReadMode(table, /*by_itself=*/type.value_or("ariba") == "ariba");
    ReadWriting(table);
    table.sweep_every = reader_.Duration(Find("sweep_every")).value_or(table.sweep_every);
    table.large_rows =
        reader_.Integer(Find("large_rows"), 0, 1'000'000'000'000).value_or(table.large_rows);
    table.max_rows = reader_.Integer(Find("max_rows"), 1, 1'000'000'000'000);
    if (table.max_rows && table.mode != Mode::kFull) {
      reader_.Reject(
          *Find("max_rows"),
          "'max_rows' is only for `mode: full`, since later runs would never fetch the rest");
    }
    if (const auto columns = reader_.List(Find("columns"))) {
      if (columns->empty()) reader_.Reject(*Find("columns"), "leave 'columns' out to copy all");
      table.columns = *columns;
    }
    table.where = ReadWhere();
    table.rename = ReadRename();
    return table;
  }

 private:
  bool IsOwn(std::string_view key) const { return entry_.table->Child(key) != nullptr; }

  /// The table's own value, where even an empty one overrides the job's default.
  const Node* Find(std::string_view key) const {
    if (IsOwn(key)) return entry_.table->Find(key);
    const Node* defaults = entry_.job->Find("defaults");
    return defaults != nullptr ? defaults->Find(key) : nullptr;
  }

  /// Nothing while it is not yet known.
  std::optional<std::string> SourceType() {
    const auto name = reader_.Text(entry_.job->Find("source"));
    const Node* source = name ? entry_.sources->Child(*name) : nullptr;
    return source != nullptr ? reader_.Text(source->Find("type")).transform(Lower) : std::nullopt;
  }

  TypeMapping ReadTypeMapping(const std::optional<std::string>& source_type) {
    Names choices = {"exact"};
    if (source_type != "ariba") choices.emplace_back("data-factory");
    if (source_type.value_or("ariba") == "ariba") choices.emplace_back("data-fusion");
    const auto choice = reader_.Choice(entry_.job->Find("type_mapping"), choices);
    if (choice == "data-factory") return TypeMapping::kDataFactory;
    return choice == "data-fusion" ? TypeMapping::kDataFusion : TypeMapping::kExact;
  }

  ObjectSettings ReadObject() {
    ObjectSettings object;
    object.name = reader_.Text(Find("object")).value_or(entry_.table->key);
    object.service = reader_.Text(Find("service")).value_or("");
    for (auto& pair : reader_.Pairs(Find("parameters"))) object.parameters.insert(std::move(pair));
    object.query = reader_.Text(Find("query")).value_or("");
    object.key = reader_.List(Find("key"));
    for (const Node& column : reader_.Entries(Find("types"))) {
      const auto text = reader_.Text(&column);
      if (!text) continue;
      if (const auto type = ParseType(*text)) {
        object.types[column.key] = *type;
      } else if (text->contains('(') && !text->contains(')')) {
        reader_.RejectValue(column, "inside {}, a type with a comma needs quotes: 'decimal(9,2)'");
      } else {
        reader_.RejectValue(column, type.error().message);
      }
    }
    return object;
  }

  /// Of two keys that contradict each other, a table's own wins over its job's default. A source
  /// that keeps its position `by_itself` needs no watermark.
  void ReadMode(TableSettings& table, bool by_itself) {
    auto mode = reader_.Choice(Find("mode"), {"full", "incremental", "changes"});
    const Node* watermark = Find("watermark");
    if (watermark != nullptr && mode && mode != "incremental") {
      if (IsOwn("mode") == IsOwn("watermark")) {
        reader_.Reject(*watermark, Format("a watermark contradicts `mode: {}`; remove one", *mode));
      } else if (IsOwn("mode")) {
        watermark = nullptr;
      }
    }
    if (watermark != nullptr) {
      table.mode = Mode::kIncremental;
      table.watermarks = ReadWatermarks(*watermark);
    } else if (mode == "changes") {
      table.mode = Mode::kChanges;
    } else if (mode == "incremental" && by_itself) {
      table.mode = Mode::kIncremental;
    } else if (mode == "incremental") {
      reader_.Reject(*entry_.table,
                     "`mode: incremental` needs a 'watermark'; `spile describe` "
                     "shows those that can serve");
    }
    const auto overlap = reader_.Duration(Find("overlap"));
    if (table.mode == Mode::kIncremental) {
      table.overlap = overlap;
    } else if (overlap && IsOwn("overlap")) {
      reader_.Reject(*Find("overlap"), by_itself ? "'overlap' needs `mode: incremental`"
                                                 : "'overlap' needs a 'watermark'");
    }
  }

  void ReadWriting(TableSettings& table) {
    if (reader_.Choice(Find("write"), {"merge", "append"}) == "append") {
      table.write = Write::kAppend;
    }
    const auto deletes = reader_.Choice(Find("deletes"), {"move", "remove", "keep"});
    if (deletes == "remove") table.deletes = Deletes::kRemove;
    if (deletes == "keep") table.deletes = Deletes::kKeep;
    if (deletes && table.write == Write::kAppend && (IsOwn("deletes") || !IsOwn("write"))) {
      reader_.Reject(*Find("deletes"), "'deletes' contradicts `write: append`, which drops no row");
    }
  }

  std::vector<Watermark> ReadWatermarks(const Node& node) {
    if (node.kind != Node::Kind::kList) return {ReadWatermark(node)};
    if (node.children.empty()) reader_.Reject(node, "'watermark' is an empty list");
    std::vector<Watermark> watermarks;
    for (Node item : node.children) {
      item.key = node.key;
      watermarks.push_back(ReadWatermark(item));
    }
    return watermarks;
  }

  Watermark ReadWatermark(const Node& node) {
    if (node.kind != Node::Kind::kMap) return {.column = ReadColumn(&node)};
    reader_.Expect(node, {"date", "time", "parent", "join"});
    if (node.Child("parent") == nullptr && node.Child("join") == nullptr) {
      return {.column = ReadColumn(reader_.Require(node, "date")),
              .time = ReadColumn(reader_.Require(node, "time"))};
    }
    if (node.Child("date") != nullptr || node.Child("time") != nullptr) {
      reader_.Reject(node, "a watermark has either date and time, or parent and join");
    }
    Watermark watermark;
    const Node* join = reader_.Require(node, "join");
    if (join != nullptr && join->kind == Node::Kind::kMap) {
      for (const Node& pair : reader_.Entries(join)) {
        watermark.join.push_back(pair.key);
        watermark.parent_join.push_back(ReadColumn(&pair));
      }
      if (watermark.join.empty()) reader_.Reject(node, "'join' needs a column");
    } else if (const auto names = reader_.List(join)) {
      if (names->empty()) reader_.Reject(node, "'join' needs a column");
      watermark.join = watermark.parent_join = *names;
    }
    watermark.parent = ReadParent(reader_.Require(node, "parent"));
    return watermark;
  }

  std::string ReadColumn(const Node* node) {
    const auto name = reader_.Text(node);
    if (name && name->empty()) reader_.Reject(*node, Quote(node->key) + " needs a column");
    return name.value_or("");
  }

  const TableEntry* FindParent(const std::string& name, const Node& node) {
    const std::string mangled = SanitizeName(name);
    Names siblings;
    for (const TableEntry& other : tables_) {
      if (EqualsIgnoringCase(other.name.ToString(), name)) return &other;
      if (other.job != entry_.job) continue;
      if (EqualsIgnoringCase(other.name.table, mangled)) return &other;
      siblings.push_back(other.name.table);
    }
    reader_.RejectValue(node, Format("the job {} has no table {}{}", entry_.name.job,
                                     Abbreviate(name), DidYouMean(name, siblings)));
    return nullptr;
  }

  std::shared_ptr<const TableSettings> ReadParent(const Node* node) {
    const auto name = reader_.Text(node);
    const TableEntry* parent = name ? FindParent(*name, *node) : nullptr;
    if (parent == nullptr) return nullptr;
    std::string chain = parent->name.table;
    for (const TableReader* at = this; at != nullptr; at = at->child_) {
      chain = at->entry_.name.table + " -> " + chain;
      if (at->entry_.name == parent->name) reader_.Reject(*node, "parents form a cycle: " + chain);
    }
    if (++ancestors_ > kMaxAncestors) {
      reader_.Reject(*node, Format("a table may have at most {} ancestors", kMaxAncestors));
    }
    if (reader_.Text(parent->job->Find("source")) != reader_.Text(entry_.job->Find("source"))) {
      reader_.Reject(*node, "a parent must come from the same source");
    }
    if (!reader_.status()) return nullptr;
    auto settings = std::make_shared<TableSettings>(
        TableReader(*parent, tables_, reader_, ancestors_, this).Read());
    if (settings->watermarks.empty()) {
      reader_.Reject(*node, Format("the parent {} at {} has no watermark", parent->name.table,
                                   parent->table->Place()));
    }
    return settings;
  }

  Condition ReadWhere() {
    const auto text = reader_.Text(Find("where"));
    // Parsing starts DuckDB, which is too slow to do for tables that are not used.
    if (!text || !reader_.in_use()) return {};
    auto condition = sql::ParseCondition(*text);
    if (!condition) reader_.RejectValue(*Find("where"), condition.error().message);
    return std::move(condition).value_or(Condition());
  }

  std::map<std::string, std::string> ReadRename() {
    std::map<std::string, std::string> rename;
    std::set<std::string> taken = {kRescuedColumn, kDeleteColumn};
    for (const Node& column : reader_.Entries(Find("rename"))) {
      const auto name = reader_.Text(&column);
      if (!name) continue;
      if (name->empty() || !taken.insert(Lower(*name)).second) {
        reader_.RejectValue(column,
                            Format("the new name '{}' is empty or taken", Abbreviate(*name)));
      }
      rename[column.key] = *name;
    }
    return rename;
  }

  const TableEntry& entry_;
  std::span<const TableEntry> tables_;
  Reader& reader_;
  size_t& ancestors_;
  const TableReader* child_;
};

}  // namespace

std::string SanitizeName(std::string_view name) {
  std::string mangled;
  for (const unsigned char c : name) {
    const bool continues_character = (c & 0xC0) == 0x80;
    if (c < 0x80 && std::isalnum(c) != 0) {
      mangled += static_cast<char>(c);
    } else if (!mangled.empty() && !continues_character) {
      mangled += '_';
    }
  }
  return mangled;
}

Result<std::vector<TableEntry>> ListTables(const Node& jobs, const Node& sources,
                                           const std::string& folder) {
  Reader reader(folder, Pass::kCheck);
  std::vector<TableEntry> entries;
  TakenNames taken;
  for (const Node& job : jobs.children) {
    reader.Expect(job, kJobKeys, {"defaults", "tables"});
    if (const Node* defaults = job.Find("defaults")) ExpectTableKeys(*defaults, nullptr, reader);
    const std::string job_name = ReadName(job, reader);
    taken.Take(job_name, "the job " + Abbreviate(job.key), job, reader);
    for (const Node& table : reader.Entries(reader.Require(job, "tables"))) {
      const TableName name{job_name, ReadName(table, reader)};
      const std::string written = Abbreviate(table.key);
      taken.Take(name.ToString(), "the table " + written, table, reader);
      taken.Take(name.Deleted().ToString(), "the deleted rows of " + written, table, reader);
      entries.push_back({name, &job, &table, &sources});
    }
  }
  return reader.Finish(std::move(entries));
}

Result<TableSettings> ReadTable(const TableEntry& entry, std::span<const TableEntry> tables,
                                const std::string& folder, Pass pass) {
  Reader reader(folder, pass);
  size_t ancestors = 0;
  return reader.Finish(TableReader(entry, tables, reader, ancestors).Read());
}

}  // namespace spile::project
