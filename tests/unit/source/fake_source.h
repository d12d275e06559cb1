#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "source/fake_data.h"
#include "spile/core/column_builder.h"
#include "spile/source/source.h"

namespace spile::fake {

/// One request to the source.
struct Call {
  enum class Kind { kCheck, kList, kOpen, kCount, kPlan, kPage, kEndChanges };

  Kind kind;
  std::string object;
  int64_t number = 0;  ///< The first call is 1.
};

/// A source in memory. Change its members between calls, or in `before_call`. It must outlive the
/// objects that it opens.
class FakeSource final : public Source {
 public:
  FakeClock clock;
  std::map<std::string, Dataset> datasets;  ///< By name.
  std::string address = "fake://erp";
  std::string system_id = "FAK/100";
  std::string timezone = "UTC";
  int connections = 2;
  bool tells_time = true;

  /// How many more pages may be read of objects that cost quota; nothing for no limit.
  std::optional<int64_t> quota;

  /// Runs before each call, never twice at once. It may change rows, and its error is the call's.
  std::function<Status(const Call&)> before_call;

  int64_t calls = 0;
  int64_t rows_served = 0;

  Dataset& Add(Dataset dataset) {
    const std::string name = dataset.description.name;
    return datasets[name] = std::move(dataset);
  }

  /// Fails the `nth` call from now, once.
  void FailCall(int64_t nth, ErrorKind kind = ErrorKind::kUnavailable) {
    faults_[calls + nth] = kind;
  }

  std::string Identity() const override { return address; }
  std::string SystemId() const override { return system_id; }
  int Connections() const override { return connections; }
  std::string Timezone() const override { return timezone; }

  std::optional<Micros> Clock() const override {
    return tells_time ? std::optional(clock.Now()) : std::nullopt;
  }

  Status Check(const CheckSink& passed, const Context& context) override {
    SPILE_TRY(Serve(Call::Kind::kCheck, "", context));
    passed("connect", address);
    return {};
  }

  Result<std::vector<Listing>> List(std::string_view pattern, const Context& context) override {
    SPILE_ASSIGN(const auto lock, Serve(Call::Kind::kList, "", context));
    std::vector<Listing> found;
    for (const auto& [name, dataset] : datasets) {
      if (MatchesSearch(pattern, name)) found.push_back({name, "table", dataset.description.label});
    }
    return found;
  }

  Result<std::shared_ptr<SourceObject>> Open(const ObjectSettings& settings,
                                             const Context& context) override;

  /// Begins a call. Nothing else touches the source while the lock is held.
  Result<std::unique_lock<std::mutex>> Serve(Call::Kind kind, const std::string& object,
                                             const Context& context) {
    SPILE_TRY(context.Check());
    std::unique_lock lock(mutex_);
    ++calls;
    if (const auto fault = faults_.extract(calls)) {
      return Fail(fault.mapped(), "call {} failed as planned", calls);
    }
    if (before_call) SPILE_TRY(before_call({kind, object, calls}));
    return lock;
  }

 private:
  std::mutex mutex_;
  std::map<int64_t, ErrorKind> faults_;
};

/// The cells of `columns` in `rows`, as a batch.
inline Result<Batch> ToBatch(std::span<const Column> columns, std::span<const Row> rows) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const Column& column : columns) {
    ColumnBuilder builder(column.type);
    for (const Row& row : rows) {
      const auto cell = row.find(column.name);
      if (cell == row.end()) {
        builder.AppendNull();
      } else if (!builder.AppendText(cell->second)) {
        return Fail(ErrorKind::kData, "{} holds '{}', which is no {}", column.name, cell->second,
                    TypeName(*column.type));
      }
    }
    fields.push_back(arrow::field(column.name, column.type));
    SPILE_ASSIGN(arrays.emplace_back(), builder.Finish());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), std::ssize(rows), arrays);
}

/// A dataset as it was described when it was opened.
class FakeObject final : public SourceObject {
 public:
  FakeObject(FakeSource& source, Dataset& data, Description description)
      : source_(source), data_(data), description_(std::move(description)) {}

  const Description& description() const override { return description_; }

  std::optional<RowDigest> DigestOf(const Batch& batch) const override {
    const Names columns = Except(batch->schema()->field_names(), {kRescuedColumn});
    std::vector<Row> rows(batch->num_rows());
    for (const std::string& name : columns) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        if (const auto text = CellText(*batch->GetColumnByName(name), row)) rows[row][name] = *text;
      }
    }
    return DigestOf(rows, columns);
  }

  bool CanPushDown(const Condition& condition) const override {
    return std::ranges::all_of(ColumnsOf(condition), [&](const std::string& name) {
      return FindColumn(description_.columns, name).value()->filterable;
    });
  }

  Result<std::optional<int64_t>> Count(const Query& query, const Context& context) override {
    if (!description_.capabilities.count) return std::nullopt;
    SPILE_ASSIGN(const auto lock, source_.Serve(Call::Kind::kCount, description_.name, context));
    SPILE_ASSIGN(const auto rows, Select(query, {}));
    return std::ssize(rows);
  }

  Result<Batch> ReadFew(const Query& query, int64_t max_rows, const Context& context) override {
    SPILE_ASSIGN(const auto lock, source_.Serve(Call::Kind::kPage, description_.name, context));
    Reading reading;
    SPILE_TRY(Refresh(query, {}, reading));
    SPILE_ASSIGN(const Page page, NextPage(query, {}, reading));
    const bool all = reading.next == reading.rows.size() && page.rows->num_rows() <= max_rows;
    return all ? page.rows : Batch();
  }

  Result<std::optional<Cost>> Estimate(const Query& query, const Context& context) override {
    if (!description_.capabilities.costs_quota) return std::nullopt;
    SPILE_ASSIGN(const auto count, Count(query, context));
    const int64_t rows = count.value_or(0);
    return Cost{rows, (rows + data_.page_size - 1) / data_.page_size, 1};
  }

  Result<std::vector<Slice>> Plan(const Query& query, int64_t /*rows*/, int wanted,
                                  const Context& context) override {
    SPILE_ASSIGN(const auto lock, source_.Serve(Call::Kind::kPlan, description_.name, context));
    if (query.changes && data_.cursor) return Windows(*query.changes);
    std::vector<Slice> slices = {{query.range}};
    if (query.changes || !description_.capabilities.key_ranges || wanted == 1) return slices;
    SPILE_ASSIGN(const auto rows, Select(query, {}));
    const size_t step = rows.size() / wanted + 1;
    for (size_t end = step; end < rows.size() && !description_.key.empty(); end += step) {
      const Key bound = KeyOf(rows[end - 1], description_.key);
      slices.back().range.up_to = bound;
      slices.push_back({{bound, query.range.up_to}});
    }
    return slices;
  }

  Result<ReadEnd> Read(const Query& query, const Slice& slice, const ReadOptions& options,
                       const PageSink& sink, const Context& context) override {
    Reading reading = Resume(options.checkpoint);
    for (bool more = true; more;) {
      Page page;
      {
        SPILE_ASSIGN(const auto lock, source_.Serve(Call::Kind::kPage, description_.name, context));
        SPILE_TRY(SpendQuota());
        SPILE_TRY(Refresh(query, slice, reading));
        if (description_.capabilities.digests && options.known_digest && reading.sent == 0) {
          const RowDigest now = DigestOf(reading.rows, query.columns);
          if (now.hash == options.known_digest->hash) return ReadEnd{.unchanged = true};
        }
        SPILE_ASSIGN(page, NextPage(query, options, reading));
      }
      SPILE_ASSIGN(more, sink(std::move(page)));
      more = more && reading.next < reading.rows.size();
    }
    ReadEnd end{.gapless = reading.gapless};
    if (query.changes)
      end.position = data_.cursor ? Split(slice.detail, ' ').back() : reading.token;
    return end;
  }

  Status EndChanges(const Context& context) override {
    SPILE_ASSIGN(const auto lock,
                 source_.Serve(Call::Kind::kEndChanges, description_.name, context));
    ++data_.subscription;
    return {};
  }

 private:
  /// How far a read has come. Its first three members are the checkpoint.
  struct Reading {
    std::string token;  ///< The feed's position when the read began.
    size_t sent = 0;
    std::optional<Key> last;

    std::optional<size_t> seen;  ///< The length of the dataset's log when `rows` were selected.
    std::vector<Row> rows;
    size_t next = 0;
    bool gapless = true;
  };

  /// Orders a cell as its type does: null first, then numbers and times by value, text by bytes.
  using Rank = std::tuple<bool, Int128, std::string>;

  static constexpr char kSeparator = '\x1f';
  static constexpr char kNull[] = "\x1e";

  static std::string Checkpoint(const Reading& reading) {
    Names parts = {reading.token, std::to_string(reading.sent)};
    for (const auto& cell : reading.last.value_or(Key{})) parts.push_back(cell.value_or(kNull));
    return Join(parts, {&kSeparator, 1});
  }

  static Reading Resume(const std::string& checkpoint) {
    if (checkpoint.empty()) return {};
    const Names parts = Split(checkpoint, kSeparator);
    Reading reading{parts.at(0), std::stoul(parts.at(1)), Key{}};
    for (const std::string& cell : std::span(parts).subspan(2)) {
      reading.last->push_back(cell == kNull ? std::nullopt : std::optional(cell));
    }
    return reading;
  }

  static RowDigest DigestOf(std::span<const Row> rows, const Names& columns) {
    std::string text;
    for (const Row& row : rows) {
      for (const auto& cell : KeyOf(row, columns)) text += cell.value_or(kNull) + kSeparator;
    }
    return {std::ssize(rows), std::to_string(std::hash<std::string>()(text))};
  }

  static bool FollowsFeed(const Query& query, const Dataset& data) {
    return query.changes && query.changes->since && !data.cursor;
  }

  bool PagesByKey(const Query& query) const {
    return data_.pages_by_key && !description_.key.empty() && query.order.empty() &&
           !FollowsFeed(query, data_);
  }

  std::vector<Rank> Ranks(const Key& cells, const Names& columns) const {
    std::vector<Rank> ranks(cells.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      if (!cells[i]) continue;
      const arrow::DataType& type = *FindColumn(description_.columns, columns[i]).value()->type;
      if (IsExactNumber(type)) {
        ranks[i] = {true, ParseScaled(*cells[i], ScaleOf(type)).value_or(Scaled{}).value, ""};
      } else if (type.id() == arrow::Type::TIMESTAMP) {
        ranks[i] = {true, ParseTimestamp(*cells[i]).micros, ""};
      } else {
        ranks[i] = {true, 0, *cells[i]};
      }
    }
    return ranks;
  }

  std::vector<Rank> RanksOf(const Row& row, const Names& columns) const {
    return Ranks(KeyOf(row, columns), columns);
  }

  bool InRange(const std::vector<Rank>& key, const KeyRange& range) const {
    if (!description_.capabilities.key_ranges) return true;
    return (!range.after || key > Ranks(*range.after, description_.key)) &&
           (!range.up_to || key <= Ranks(*range.up_to, description_.key));
  }

  /// What the source runs of a query's condition, and the time that a cursor's slice spans.
  Condition FilterOf(const Query& query, const Slice& slice) const {
    std::vector<Condition> tests = Conjuncts(query.where);
    // Among changes, a row that no longer matches must still be seen.
    std::erase_if(tests, [&](const Condition& test) {
      return !CanPushDown(test) || (query.changes && query.changes->since);
    });
    if (const Names window = Split(slice.detail, ' '); window.size() == 3) {
      tests.push_back({Condition::Op::kGreaterEqual, data_.cursor->column, window[0]});
      tests.push_back({Condition::Op::kLessEqual, data_.cursor->column, window[1]});
    }
    return AllOf(std::move(tests));
  }

  /// The rows that a read would yield now, in its order.
  Result<std::vector<Row>> Select(const Query& query, const Slice& slice) const {
    std::vector<Row> all = data_.Rows();
    const Condition filter = FilterOf(query, slice);
    SPILE_ASSIGN(const auto tested, SelectColumns(description_.columns, ColumnsOf(filter)));
    SPILE_ASSIGN(const Batch cells, ToBatch(tested, all));
    const std::vector<bool> matches = Evaluate(filter, *cells);
    std::multimap<std::vector<Rank>, size_t> by_key;
    for (size_t i = 0; i < all.size(); ++i) {
      if (!matches[i]) continue;
      std::vector<Rank> key = RanksOf(all[i], description_.key);
      if (InRange(key, query.range) && InRange(key, slice.range)) by_key.emplace(std::move(key), i);
    }
    std::vector<Row> rows;
    for (const auto& [key, i] : by_key) rows.push_back(std::move(all[i]));
    for (size_t i = query.order.size(); i-- > 0;) {
      const Ordering& ordering = query.order[i];
      std::ranges::stable_sort(rows, [&](const Row& left, const Row& right) {
        const auto order = RanksOf(left, {ordering.column}) <=> RanksOf(right, {ordering.column});
        return ordering.descending ? order > 0 : order < 0;
      });
    }
    return rows;
  }

  /// The feed's records from one position to another. A position is a subscription and a place in
  /// the log.
  Result<std::vector<Row>> Records(const Changes& changes, const std::string& until) const {
    const Names from = Split(*changes.since, ':');
    const auto first = ParseInteger(from.back());
    const auto last = ParseInteger(Split(until, ':').back());
    if (from.front() != std::to_string(data_.subscription) || !first || *first > *last ||
        *last > std::ssize(data_.log)) {
      return Fail(ErrorKind::kRefused, "the position '{}' has expired", *changes.since);
    }
    std::vector<Row> records;
    for (const auto& [row, deleted] : std::span(data_.log).subspan(*first, *last - *first)) {
      Row& record = records.emplace_back(row);
      // A delete tells only its key.
      std::erase_if(record, [&](const auto& cell) {
        return deleted && !changes.as_log && !Contains(description_.key, cell.first);
      });
      record[kDeleteColumn] = deleted ? "true" : "false";
      for (const Column& column : description_.columns) {
        if (column.change_marker) record[column.name] = deleted ? "D" : "U";
      }
    }
    return records;
  }

  /// A cursor's slices. Each detail is the first and last instant, and the position after it.
  Result<std::vector<Slice>> Windows(const Changes& changes) const {
    Micros first = data_.cursor->first;
    if (changes.since) {
      const ParsedTime since = ParseTimestamp(*changes.since);
      if (since.state != ParsedTime::State::kValid) {
        return Fail(ErrorKind::kUsage, "the position '{}' is no time", *changes.since);
      }
      first = since.micros - changes.overlap.value_or(15 * kMinute);
    }
    const Micros now = source_.clock.Now();
    std::vector<Slice> slices;
    for (bool more = true; more;) {
      const Micros last = std::min(first + data_.cursor->window, now);
      more = last < now;
      // The last window has no end, since a row that changes meanwhile moves there.
      slices.push_back(
          {.detail = Format("{} {} {}", FormatTimestamp(first),
                            FormatTimestamp(more ? last : kLastInstant), FormatTimestamp(last)),
           .more = more && changes.stepwise});
      if (changes.stepwise) break;
      first = last + 1;
    }
    return slices;
  }

  Status SpendQuota() {
    if (!description_.capabilities.costs_quota || !source_.quota) return {};
    if (*source_.quota == 0) return Fail(ErrorKind::kTryLater, "the quota is spent");
    --*source_.quota;
    return {};
  }

  /// Selects the rows again if they have changed, and finds the read's place among them.
  Status Refresh(const Query& query, const Slice& slice, Reading& reading) const {
    if (std::exchange(reading.seen, data_.log.size()) == data_.log.size()) return {};
    if (query.changes && !description_.capabilities.changes) {
      return Fail(ErrorKind::kRefused, "{} does not track changes", description_.name);
    }
    if (reading.token.empty()) reading.token = Format("{}:{}", data_.subscription, *reading.seen);
    SPILE_ASSIGN(reading.rows, FollowsFeed(query, data_) ? Records(*query.changes, reading.token)
                                                         : Select(query, slice));
    reading.next = std::min(reading.sent, reading.rows.size());
    if (reading.sent == 0 || !PagesByKey(query)) return {};
    const auto rank = [&](const Row& row) { return RanksOf(row, description_.key); };
    reading.next =
        std::ranges::upper_bound(reading.rows, Ranks(*reading.last, description_.key), {}, rank) -
        reading.rows.begin();
    return {};
  }

  Result<Page> NextPage(const Query& query, const ReadOptions& options, Reading& reading) {
    std::span<Row> rows = std::span(reading.rows).subspan(reading.next);
    const int64_t size = std::clamp<int64_t>(query.limit.value_or(INT64_MAX), 1, data_.page_size);
    rows = rows.first(std::min(size, std::ssize(rows)));
    SPILE_ASSIGN(auto columns, SelectColumns(description_.columns, query.columns));
    columns.push_back({kRescuedColumn, arrow::utf8()});
    if (query.changes && !query.changes->as_log) {
      columns.push_back({kDeleteColumn, arrow::boolean()});
      for (Row& row : rows) row.emplace(kDeleteColumn, "false");
    }
    Page page{.durable = description_.capabilities.costs_quota};
    SPILE_ASSIGN(page.rows, ToBatch(columns, rows));
    const int64_t block = description_.capabilities.digests ? options.digest_rows : 0;
    for (int64_t at = 0; block > 0 && at < std::ssize(rows); at += block) {
      page.digests.push_back(
          DigestOf(rows.subspan(at, std::min(block, std::ssize(rows) - at)), query.columns));
    }
    if (reading.sent > 0 && !PagesByKey(query) && !FollowsFeed(query, data_)) {
      reading.gapless = false;
    }
    if (!rows.empty()) reading.last = KeyOf(rows.back(), description_.key);
    reading.sent += rows.size();
    reading.next += rows.size();
    source_.rows_served += std::ssize(rows);
    if (data_.checkpoints) page.checkpoint = Checkpoint(reading);
    return page;
  }

  FakeSource& source_;
  Dataset& data_;
  const Description description_;
};

inline Result<std::shared_ptr<SourceObject>> FakeSource::Open(const ObjectSettings& settings,
                                                              const Context& context) {
  SPILE_ASSIGN(const auto lock, Serve(Call::Kind::kOpen, settings.name, context));
  const auto found = datasets.find(settings.name);
  if (found == datasets.end()) return Fail(ErrorKind::kNotFound, "there is no {}", settings.name);
  Description description = found->second.description;
  for (const auto& [name, type] : settings.types) {
    SPILE_ASSIGN(const Column* column, FindColumn(description.columns, name));
    description.columns[column - description.columns.data()].type = type;
  }
  if (settings.key) {
    SPILE_ASSIGN(const auto key, SelectColumns(description.columns, *settings.key));
    description.key = NamesOf(key);
  }
  return std::make_shared<FakeObject>(*this, found->second, std::move(description));
}

}  // namespace spile::fake
