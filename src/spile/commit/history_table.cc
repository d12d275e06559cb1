#include "spile/commit/history_table.h"

#include <algorithm>
#include <climits>

#include <arrow/type.h>
#include <nlohmann/json.hpp>

namespace spile {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kHistoryFormat = 1;

bool HasRecord(const std::optional<std::string>& position) {
  return position && OrderedJson::parse(*position, nullptr, false).contains("history");
}

std::string WithRecord(const std::optional<std::string>& position, const HistoryRecord& record) {
  OrderedJson json = OrderedJson::parse(position.value_or("{}"));
  json["history"] = {{"version", kHistoryFormat},
                     {"current", record.current},
                     {"versions", record.versions},
                     {"latest", record.latest}};
  if (record.key) json["history"]["key"] = *record.key;
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

bool HasValidityColumns(const Table& table) {
  return table.version() && std::ranges::all_of(kValidityColumns, [&](const std::string& name) {
           const auto field = table.schema()->GetFieldByName(name);
           return field && field->type()->Equals(TimestampType());
         });
}

}  // namespace

Result<std::unique_ptr<Table>> HistoryTable::Wrap(std::unique_ptr<Table> stored,
                                                  const HistoryOptions& options,
                                                  const Context& context) {
  // The columns alone say too little, since a model may copy them into a plain table.
  const bool is_history =
      HasValidityColumns(*stored) && (HasRecord(stored->position()) || stored->position() == "");
  if (!is_history && !options.wanted) return stored;
  auto history = std::make_unique<HistoryTable>(std::move(stored), options);
  const Status read = history->ReadRecord(context);
  // A table that has lost a file cannot be counted until it is salvaged, and says so itself.
  if (!read && (read.error().kind == ErrorKind::kMalformed || history->CheckIntact(context))) {
    return std::unexpected(read.error());
  }
  return history;
}

HistoryTable::HistoryTable(std::unique_ptr<Table> stored, const HistoryOptions& options)
    : stored_(std::move(stored)), options_(options), schema_(stored_->schema()) {
  if (!dated()) return;
  arrow::FieldVector fields = schema_->fields();
  std::erase_if(fields,
                [](const auto& field) { return Contains(kValidityColumns, field->name()); });
  schema_ = arrow::schema(std::move(fields));
}

bool HistoryTable::dated() const { return HasValidityColumns(*stored_); }

Status HistoryTable::ReadRecord(const Context& context) try {
  position_ = stored_->position();
  if (!HasRecord(position_)) return CountRows(context);
  OrderedJson json = OrderedJson::parse(*position_);
  const OrderedJson record = json.at("history");
  json.erase("history");
  position_ = json.empty() ? std::nullopt : std::optional(json.dump());
  if (record.at("version") != kHistoryFormat) {
    return Fail(ErrorKind::kMalformed, "a later version of spile wrote this history; upgrade");
  }
  record_ = {.current = record.at("current"),
             .versions = record.at("versions"),
             .latest = record.at("latest")};
  if (record.contains("key")) record_.key = record["key"].get<Names>();
  return record_.versions == stored_->rows() && !edited() ? Status() : CountRows(context);
} catch (const OrderedJson::exception&) {
  record_ = {};
  return CountRows(context);
}

Status HistoryTable::CountRows(const Context& context) {
  record_.current = stored_->rows();
  if (dated()) {
    SPILE_ASSIGN(const auto database, sql::Database::Open({.shared = true}));
    SPILE_ASSIGN(const std::string all,
                 stored_->Relation({.columns = kValidityColumns}, *database, context));
    SPILE_ASSIGN(const auto rows,
                 database->Rows(Format("SELECT count(*) - count({0}), greatest({2}, "
                                       "epoch_us(max({0})), epoch_us(max({1}))) FROM {3}",
                                       kValidToColumn, kValidFromColumn, record_.latest, all),
                                context));
    record_.current = rows[0][0].and_then(ParseInteger).value();
    record_.latest = rows[0][1].and_then(ParseInteger).value();
  }
  record_.versions = stored_->rows();
  return {};
}

Schema HistoryTable::WithValidity(const arrow::Schema& schema) const {
  arrow::FieldVector fields = schema.fields();
  // Columns that are added later come after these two, for readers that go by position.
  const int place = dated() ? stored_->schema()->GetFieldIndex(kValidFromColumn) : INT_MAX;
  fields.insert(fields.begin() + std::min(place, schema.num_fields()),
                {arrow::field(kValidFromColumn, TimestampType()),
                 arrow::field(kValidToColumn, TimestampType())});
  return arrow::schema(std::move(fields));
}

Micros HistoryTable::NextTime(const Context& context) {
  if (!options_.time) options_.time = context.clock->Now();
  return std::max(*options_.time, record_.latest + 1);
}

Micros HistoryTable::FirstTime(const Context& context) {
  return std::min(options_.read_at.value_or(INT64_MAX), NextTime(context) - 1);
}

Status HistoryTable::CheckWritable() const {
  SPILE_TRY(stored_->CheckWritable());
  if (!options_.wanted) {
    return Fail(ErrorKind::kData,
                "it is a history, and would lose its old versions without `write: history`; put "
                "that setting back, or start a table of another name");
  }
  for (const std::string& name : kValidityColumns) {
    if (!schema_ || !FindField(*schema_, name)) continue;
    return Fail(ErrorKind::kData,
                "it cannot become a history, since it has a column {} of its own; start a table of "
                "another name",
                name);
  }
  return {};
}

Result<bool> HistoryTable::Salvage(const Context& context) {
  SPILE_ASSIGN(const bool salvaged, stored_->Salvage(context));
  if (!salvaged) return false;
  if (dated() && stored_->rows() != record_.versions) {
    context.progress->Note("the versions that it held are lost, and leave gaps in the history");
  }
  SPILE_TRY(ReadRecord(context));
  return true;
}

Result<std::string> HistoryTable::Relation(const Scan& scan, sql::Database& database,
                                           const Context& context) const {
  if (!dated()) return stored_->Relation(scan, database, context);
  Scan current = scan;
  if (!scan.columns.empty()) AddMissing(current.columns, Names{kValidToColumn});
  current.where = AllOf({scan.where, {Condition::Op::kIsNull, kValidToColumn}});
  SPILE_ASSIGN(const std::string near, stored_->Relation(current, database, context));
  return Format("(SELECT {} FROM {} WHERE {} IS NULL)",
                scan.columns.empty() ? sql::Identifiers(schema_->field_names()) : "*", near,
                kValidToColumn);
}

Result<int64_t> HistoryTable::Write(const Commit& commit, sql::Database& database,
                                    const Context& context) {
  SPILE_TRY(CheckWritable());
  if (!next_ && (!commit.parts.empty() || commit.kind == Commit::Kind::kReplace)) {
    return Fail(ErrorKind::kUsage, "a history takes rows only as versions; nothing was changed");
  }
  if (!next_ && !dated()) return stored_->Write(commit, database, context);
  Commit versions = commit;
  versions.schema = WithValidity(*commit.schema);
  if (!versions.key.empty()) versions.key.emplace_back(kValidFromColumn);
  versions.position = WithRecord(commit.position, next_.value_or(record_));
  versions.idle = commit.idle && dated();
  return stored_->Write(versions, database, context);
}

}  // namespace spile
