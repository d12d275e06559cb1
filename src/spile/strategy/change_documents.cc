#include "spile/strategy/change_documents.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "spile/read/completeness.h"
#include "spile/strategy/chooser.h"

namespace spile {
namespace {

constexpr char kObjectId[] = "OBJECTID";
constexpr char kClient[] = "MANDANT";

/// The characters of an ABAP field, whose type reads like "CHAR(10)".
std::optional<int64_t> WidthOf(const Column& column) {
  const Names parts = Split(ReplaceAll(column.source_type, ")", "("), '(');
  return parts.size() > 1 ? ParseInteger(parts[1]) : std::nullopt;
}

/// The bytes of the first `count` characters of UTF-8 text.
size_t BytesOf(std::string_view text, size_t count) {
  size_t end = 0;
  for (; end < text.size(); ++end) {
    if ((text[end] & 0xC0) != 0x80 && count-- == 0) break;
  }
  return end;
}

}  // namespace

Result<std::vector<Batch>> ChangeLog::Since(const Bookmark& bookmark, const Timing& timing,
                                            const Context& context) {
  const std::vector<Condition> since = date_.Since(bookmark, timing);
  Key from;
  for (const Condition& test : Conjuncts(since.back())) from.emplace_back(test.value);
  const std::scoped_lock lock(mutex_);
  if (!read_from_ || from < *read_from_) {
    // One query for both conditions, since each is a scan of the class.
    std::vector<Batch> read;
    const BatchSink keep = [&](const Batch& rows) -> Status {
      SPILE_ASSIGN(read.emplace_back(), KeepRows(rows, headers_.Belong(*rows)));
      return {};
    };
    SPILE_TRY(ReadCompletely(*headers_.object, headers_.QueryFor(AnyOf(since)), keep, context));
    documents_ = std::move(read);
    read_from_ = from;
  }
  std::vector<Batch> recent;
  for (const Batch& rows : documents_) {
    SPILE_ASSIGN(recent.emplace_back(), KeepRows(rows, Evaluate(AnyOf(since), *rows)));
  }
  return recent;
}

Result<std::shared_ptr<ChangeLog>> ChangeLogs::Open(Source& source, const std::string& change_class,
                                                    Micros now, const Context& context) {
  constexpr Micros kMaxAge = 5 * kMinute;
  const std::scoped_lock lock(mutex_);
  const std::string stored_class = Upper(change_class);
  std::shared_ptr<ChangeLog>& log = logs_[stored_class];
  if (log && std::abs(now - log->opened_at()) < kMaxAge) return log;
  const TableSettings settings{.object = {.name = "CDHDR"},
                               .columns = {kClient, kObjectId, "UDATE", "UTIME"},
                               .where = {Condition::Op::kEqual, "OBJECTCLAS", stored_class}};
  SPILE_ASSIGN(const Projection headers, OpenProjection(settings, source, context));
  const std::vector<Column>& columns = headers.description().columns;
  SPILE_ASSIGN(const WatermarkColumn date,
               WatermarkColumn::Make(*FindColumn(columns, "UDATE").value(),
                                     FindColumn(columns, "UTIME").value()));
  log = std::make_shared<ChangeLog>(headers, date, now);
  return log;
}

Result<ObjectIds> ObjectIds::Make(const Names& layout, const Description& table) {
  ObjectIds ids;
  ids.may_lead_with_client_ = layout.empty();
  bool any = false;
  for (const std::string& part : layout.empty() ? table.key : layout) {
    if (const auto skipped = ParseInteger(part); skipped && *skipped > 0) {
      ids.fields_.push_back({.width = static_cast<size_t>(*skipped)});
      continue;
    }
    SPILE_ASSIGN(const Column* column, FindColumn(table.columns, part));
    if (layout.empty() && column->source_type.starts_with("CLNT")) continue;
    const auto width = WidthOf(*column);
    if (!width || !column->filterable) {
      if (layout.empty() && any) break;
      return Fail(ErrorKind::kUsage, "{} is {}, which an OBJECTID cannot hold", column->name,
                  column->source_type);
    }
    ids.fields_.push_back({*column, static_cast<size_t>(*width)});
    any = true;
  }
  if (!any) return Fail(ErrorKind::kUsage, "name the columns that an OBJECTID holds in `key`");
  return ids;
}

void ObjectIds::Cut(const arrow::RecordBatch& documents,
                    std::map<Names, std::vector<Key>>& objects) const {
  const KeyColumns cells(documents, {kObjectId, kClient});
  for (int64_t row = 0; row < documents.num_rows(); ++row) {
    const Key document = cells.At(row);
    const std::string id = document[0].value_or("");
    const std::string client = document[1].value_or("");
    CutOne(id, objects);
    // Nothing says whether a class leads with the client, and a needless lookup does no harm.
    if (may_lead_with_client_ && !client.empty() && id.starts_with(client)) {
      CutOne(std::string_view(id).substr(client.size()), objects);
    }
  }
}

/// An id that ends early names all rows that agree in the columns that it reaches.
void ObjectIds::CutOne(std::string_view id, std::map<Names, std::vector<Key>>& objects) const {
  Names columns;
  Key values;
  for (const auto& [column, width] : fields_) {
    if (id.empty()) break;
    std::string text(id.substr(0, BytesOf(id, width)));
    id.remove_prefix(text.size());
    if (!column) continue;
    text.erase(text.find_last_not_of(' ') + 1);
    const Key spelt = {text};
    const auto typed = BatchOfKeys({&*column, 1}, {&spelt, 1});
    if (!typed) break;
    columns.push_back(column->name);
    values.push_back(CellText(*(*typed)->column(0), 0));
  }
  if (!columns.empty()) objects[columns].push_back(std::move(values));
}

}  // namespace spile
