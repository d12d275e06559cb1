// What source/source.h promises, checked against every source by its capabilities.

#include <algorithm>
#include <future>
#include <map>
#include <ranges>
#include <set>
#include <stop_token>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/outcomes.h"
#include "source/contract/subject.h"
#include "spile/core/cell.h"
#include "spile/source/key_lookup.h"

namespace spile::contract {
namespace {

using Op = Condition::Op;
using Pages = std::vector<Page>;

/// Each row's cells, by its key.
using Table = std::map<Key, Key>;

PageSink Collect(Pages& pages) {
  return [&pages](Page page) {
    pages.push_back(std::move(page));
    return true;
  };
}

bool IsDelete(const arrow::RecordBatch& rows, int64_t row) {
  const auto deletes = rows.GetColumnByName(kDeleteColumn);
  return deletes && CellText(*deletes, row) == "true";
}

class SourceContract : public testing::TestWithParam<SourceKind> {
 protected:
  void SetUp() override { Open(subject_.table); }

  /// Also makes `query_` ask for the key and the subject's columns.
  void Open(const ObjectSettings& settings) {
    object_ = Must(subject_.source->Open(settings, {}));
    query_ = {.columns = key()};
    AddMissing(query_.columns, subject_.columns);
  }

  const Names& key() const { return object_->description().key; }
  const Capabilities& can() const { return object_->description().capabilities; }
  const std::string& text_column() const { return subject_.columns.front(); }

  std::vector<Slice> Plan(const Query& query, int wanted = 1) const {
    return Must(object_->Plan(query, std::ssize(subject_.truth(key())), wanted, {}));
  }

  /// Reads every slice of a plan. Returns the end of the last.
  Result<ReadEnd> ReadPlan(const Query& query, const PageSink& sink) const {
    ReadEnd end;
    for (const Slice& slice : Plan(query)) {
      SPILE_ASSIGN(end, object_->Read(query, slice, {}, sink, {}));
    }
    return end;
  }

  Pages ReadAll(const Query& query) const {
    Pages pages;
    Must(ReadPlan(query, Collect(pages)));
    return pages;
  }

  Pages ReadSlice(const Query& query, const Slice& slice, const ReadOptions& options = {}) const {
    Pages pages;
    Must(object_->Read(query, slice, options, Collect(pages), {}));
    return pages;
  }

  /// The planned slice that has the most pages.
  Slice LongestSlice(const Query& query) const {
    return std::ranges::max(Plan(query), {},
                            [&](const Slice& slice) { return ReadSlice(query, slice).size(); });
  }

  /// Applies the rows of `pages` that match `where` to `table`, in order.
  Table Apply(const Pages& pages, const Condition& where = {}, Table table = {}) const {
    for (const Page& page : pages) {
      const KeyColumns keys(*page.rows, key());
      const KeyColumns cells(*page.rows, query_.columns);
      const std::vector<bool> matches = Evaluate(where, *page.rows);
      for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
        if (IsDelete(*page.rows, row)) {
          table.erase(keys.At(row));
        } else if (matches[row]) {
          table[keys.At(row)] = cells.At(row);
        }
      }
    }
    return table;
  }

  /// A plain query, and one that begins to follow changes if the table has a feed.
  std::vector<Query> FullReads() const {
    std::vector<Query> queries = {query_};
    if (subject_.change) queries.emplace_back(query_).changes = Changes{};
    return queries;
  }

  /// Conditions on each column, with constants from a row in the middle.
  std::vector<Condition> Conditions(const Table& table) const {
    const Key& middle = std::next(table.begin(), std::ssize(table) / 2)->second;
    const Key& last = table.rbegin()->second;
    std::vector<Condition> conditions;
    for (size_t i = key().size() - 1; i < query_.columns.size(); ++i) {
      const std::string& column = query_.columns[i];
      conditions.push_back({Op::kIsNull, column});
      if (!middle[i] || !last[i]) continue;
      for (const Op op : {Op::kEqual, Op::kGreaterEqual, Op::kLess}) {
        conditions.push_back({op, column, *middle[i]});
      }
      conditions.push_back(
          AnyOf({{Op::kEqual, column, *middle[i]}, {Op::kEqual, column, *last[i]}}));
    }
    conditions.push_back({Op::kLike, text_column(), middle[key().size()]->substr(0, 1) + "%"});
    return conditions;
  }

  const Subject subject_ = GetParam().make();
  std::shared_ptr<SourceObject> object_;
  Query query_;
};

TEST_P(SourceContract, DescribesAnObjectThatItLists) {
  const Description& description = object_->description();
  EXPECT_FALSE(description.interface.empty());
  EXPECT_FALSE(key().empty());
  EXPECT_EQ(NamesOf(Must(SelectColumns(description.columns, key()))), key());
  const Names names = NamesOf(description.columns);
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
  EXPECT_FALSE(Contains(names, kRescuedColumn));
  EXPECT_THAT(Must(subject_.source->List(description.name, {})),
              testing::Contains(testing::Field(&Listing::name, description.name)));
}

TEST_P(SourceContract, ChecksItsConnectionAndNamesItself) {
  Names steps;
  Must(subject_.source->Check([&](auto step, auto) { steps.emplace_back(step); }, {}));
  EXPECT_FALSE(steps.empty());
  EXPECT_FALSE(subject_.source->Identity().empty());
  EXPECT_EQ(subject_.source->Identity(), GetParam().make().source->Identity());
  EXPECT_GE(subject_.source->Connections(), 1);
}

TEST_P(SourceContract, RefusesUnknownNames) {
  const auto names_it = [&](const ObjectSettings& settings) {
    const auto opened = subject_.source->Open(settings, {});
    return Fails(opened, ErrorKind::kUsage, "NOPE") || Fails(opened, ErrorKind::kNotFound, "NOPE");
  };
  ObjectSettings object = subject_.table;
  object.name += "NOPE";
  EXPECT_TRUE(names_it(object));
  object = subject_.table;
  object.key = {"NOPE"};
  EXPECT_TRUE(names_it(object));
  object = subject_.table;
  object.types = {{"NOPE", arrow::utf8()}};
  EXPECT_TRUE(names_it(object));
}

TEST_P(SourceContract, ReadsTheTruthInValidPages) {
  const Schema schema =
      SchemaOf(Must(SelectColumns(object_->description().columns, query_.columns)));
  const Pages pages = ReadAll(query_);
  EXPECT_GT(pages.size(), 1);
  Names texts = key();
  texts.push_back(text_column());
  std::set<Key> read;
  for (const Page& page : pages) {
    ASSERT_TRUE(page.rows->schema()->Equals(*schema)) << page.rows->schema()->ToString();
    ASSERT_TRUE(page.rows->ValidateFull().ok());
    EXPECT_EQ(std::ssize(Apply({page})), page.rows->num_rows()) << "a key stands twice in a page";
    EXPECT_EQ(page.rows->GetColumnByName(kRescuedColumn)->null_count(), page.rows->num_rows());
    const KeyColumns cells(*page.rows, texts);
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) read.insert(cells.At(row));
  }
  EXPECT_EQ(read, std::set(std::from_range, subject_.truth(texts)));
}

TEST_P(SourceContract, CountsAndEstimates) {
  const int64_t rows = std::ssize(subject_.truth(key()));
  EXPECT_EQ(Must(object_->Count(query_, {})), can().count ? std::optional(rows) : std::nullopt);
  const auto cost = Must(object_->Estimate(query_, {}));
  EXPECT_EQ(cost.has_value(), can().costs_quota);
  if (cost) {
    EXPECT_EQ(cost->rows, rows);
  }
  EXPECT_LE(Must(ReadPlan(query_, [](const Page&) { return true; })).at_least, rows);
}

TEST_P(SourceContract, PlannedSlicesHoldEachRowOnce) {
  const Table all = Apply(ReadAll(query_));
  for (const int wanted : {2, 3, 100}) {
    const std::vector<Slice> slices = Plan(query_, wanted);
    EXPECT_TRUE(std::ssize(slices) <= wanted || can().serial_slices);
    EXPECT_TRUE(slices.size() > 1 || !can().key_ranges);
    // Slices must be readable on another machine, and unless they are serial, all at once.
    Open(subject_.table);
    const auto policy = can().serial_slices ? std::launch::deferred : std::launch::async;
    std::vector<std::future<Table>> reads;
    reads.reserve(slices.size());
    for (const Slice& slice : slices) {
      reads.push_back(std::async(policy, [&] { return Apply(ReadSlice(query_, slice)); }));
    }
    Table joined;
    size_t total = 0;
    for (std::future<Table>& read : reads) {
      const Table part = read.get();
      total += part.size();
      joined.insert_range(part);
    }
    EXPECT_EQ(joined, all);
    EXPECT_EQ(total, all.size());
  }
}

TEST_P(SourceContract, ReadsAndCountsKeyRanges) {
  if (!can().key_ranges) GTEST_SKIP();
  // The source's order of keys may differ from ours, so the bounds come from its own read.
  std::vector<Key> keys;
  for (const Page& page : ReadAll(query_)) {
    const KeyColumns cells(*page.rows, key());
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
      if (!std::ranges::contains(keys, cells.At(row))) keys.push_back(cells.At(row));
    }
  }
  const auto check = [&](const KeyRange& range, int64_t first, int64_t end) {
    Query query = query_;
    query.range = range;
    EXPECT_THAT(std::vector(std::from_range, std::views::keys(Apply(ReadAll(query)))),
                testing::UnorderedElementsAreArray(keys.begin() + first, keys.begin() + end));
    EXPECT_EQ(Must(object_->Count(query, {})), end - first);
  };
  check({.up_to = keys[4]}, 0, 5);
  check({keys[4], keys[17]}, 5, 18);
  check({.after = keys[17]}, 18, std::ssize(keys));
  check({keys[4], keys[4]}, 5, 5);
}

TEST_P(SourceContract, AConditionLosesNoRowAndIsCountedIfPushedDown) {
  const Pages all = ReadAll(query_);
  int pushed_down = 0;
  for (const Condition& condition : Conditions(Apply(all))) {
    SCOPED_TRACE(ToSql(condition));
    Query query = query_;
    query.where = Must(Bind(condition, object_->description().columns));
    const Table expected = Apply(all, query.where);
    EXPECT_EQ(Apply(ReadAll(query), query.where), expected);
    // Counting may show that the source does not run the condition, so ask afterwards.
    const auto count = Must(object_->Count(query, {}));
    if (!object_->CanPushDownExactly(query.where)) continue;
    ++pushed_down;
    EXPECT_TRUE(object_->CanPushDown(query.where));
    EXPECT_EQ(count.value_or(std::ssize(expected)), std::ssize(expected));
  }
  EXPECT_GT(pushed_down, 0);
  EXPECT_TRUE(object_->CanPushDownExactly({}));
}

TEST_P(SourceContract, LooksUpRowsByKey) {
  const Table all = Apply(ReadAll(query_));
  const Table wanted = {*all.begin(), *all.rbegin()};
  const std::vector keys(std::from_range, std::views::keys(wanted));
  Pages pages;
  Must(ReadByValues(*object_, query_, key(), keys, Collect(pages), {}));
  EXPECT_EQ(Apply(pages), wanted);
}

TEST_P(SourceContract, ReadsInAnOrder) {
  Query query = query_;
  const std::string& column = query.columns.back();
  query.order = {{column, /*descending=*/true}};
  query.limit = 5;
  Pages pages;
  const auto read = object_->Read(query, {}, {}, Collect(pages), {});
  if (!Must(FindColumn(object_->description().columns, column))->sortable) {
    EXPECT_TRUE(Fails(read, ErrorKind::kUsage, column));
    return;
  }
  Must(read);
  EXPECT_EQ(Apply(pages), Apply(ReadAll(query_))) << "the limit is only a hint";
  std::set<Key> seen;
  std::shared_ptr<arrow::Array> previous;
  for (const Page& page : pages) {
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
      const auto cell = page.rows->GetColumnByName(column)->Slice(row, 1);
      if (!seen.insert(KeyColumns(*page.rows, key()).At(row)).second || cell->IsNull(0)) continue;
      EXPECT_TRUE(!previous || CompareCells(*previous, 0, *cell, 0) >= 0);
      previous = cell;
    }
  }
}

TEST_P(SourceContract, ResumesFromEveryCheckpoint) {
  for (const Query& query : FullReads()) {
    const Slice slice = LongestSlice(query);
    const Pages pages = ReadSlice(query, slice);
    int resumed = 0;
    for (auto page = pages.begin(); page != pages.end(); ++page) {
      if (page->checkpoint.empty()) continue;
      SCOPED_TRACE(page->checkpoint);
      ++resumed;
      Open(subject_.table);
      const Table before = Apply({pages.begin(), page + 1});
      const Pages rest = ReadSlice(query, slice, {.checkpoint = page->checkpoint});
      EXPECT_EQ(Apply(rest, {}, before), Apply(pages));
      EXPECT_TRUE(before.empty() || Apply(rest).size() < Apply(pages).size()) << "it started over";
    }
    EXPECT_GT(resumed, 0);
  }
}

TEST_P(SourceContract, StopsWhenTheSinkWantsNoMoreOrFails) {
  for (const Query& query : FullReads()) {
    const Slice slice = LongestSlice(query);
    for (const Result<bool>& answer :
         {Result<bool>(false), Result<bool>(Fail(ErrorKind::kStorage, "the disk is full"))}) {
      int pages = 0;
      const PageSink sink = [&](const Page&) {
        ++pages;
        return answer;
      };
      const auto end = object_->Read(query, slice, {}, sink, {});
      EXPECT_EQ(pages, 1);
      EXPECT_TRUE(answer ? end.has_value() : Fails(end, ErrorKind::kStorage, "the disk is full"));
    }
  }
}

TEST_P(SourceContract, StopsWhenCancelled) {
  const Slice slice = LongestSlice(query_);
  std::stop_source stop;
  const Context context{stop.get_token()};
  const PageSink cancel = [&](const Page&) {
    stop.request_stop();
    return true;
  };
  EXPECT_TRUE(
      Fails(object_->Read(query_, slice, {}, cancel, context), ErrorKind::kInterrupted, ""));
  EXPECT_TRUE(Fails(object_->Count(query_, context), ErrorKind::kInterrupted, ""));
  EXPECT_TRUE(
      Fails(GetParam().make().source->Open(subject_.table, context), ErrorKind::kInterrupted, ""));
  EXPECT_FALSE(Apply(ReadSlice(query_, slice)).empty()) << "the object must stay usable";
}

TEST_P(SourceContract, ChangesBringACopyUpToDate) {
  if (!can().changes) GTEST_SKIP();
  Query query = query_;
  query.changes = Changes{.overlap = 0};
  Pages pages;
  const auto first = ReadPlan(query, Collect(pages));
  if (!subject_.change) {
    EXPECT_TRUE(Fails(first, ErrorKind::kUsage, "does not track changes"));
    return;
  }
  Table copy = Apply(pages);
  EXPECT_EQ(copy.size(), subject_.truth(key()).size());
  query.changes->since = Must(first).position.value();
  subject_.change();
  for (const bool changed : {true, false}) {
    Open(subject_.table);
    pages.clear();
    query.changes->since = Must(ReadPlan(query, Collect(pages))).position.value();
    EXPECT_LT(Apply(pages).size(), copy.size()) << "it read everything again";
    const Table updated = Apply(pages, {}, copy);
    EXPECT_EQ(updated != copy, changed);
    copy = updated;
  }
  Must(object_->EndChanges({}));
  EXPECT_EQ(copy, Apply(ReadAll(query_)));
}

TEST_P(SourceContract, AKnownDigestSparesTheRead) {
  if (!can().digests) GTEST_SKIP();
  const Page first = ReadSlice(query_, {}, {.digest_rows = 4}).front();
  int64_t rows = 0;
  for (const RowDigest& digest : first.digests) rows += digest.rows;
  ASSERT_EQ(rows, first.rows->num_rows());
  const KeyColumns keys(*first.rows, key());
  const auto read_up_to = [&](int64_t row, Pages& pages) {
    const ReadOptions options{.digest_rows = 4, .known_digest = first.digests.front()};
    return Must(object_->Read(query_, {{.up_to = keys.At(row)}}, options, Collect(pages), {}));
  };
  Pages pages;
  EXPECT_TRUE(read_up_to(first.digests.front().rows - 1, pages).unchanged);
  EXPECT_TRUE(pages.empty());
  EXPECT_FALSE(read_up_to(first.digests.front().rows, pages).unchanged);
  EXPECT_EQ(std::ssize(Apply(pages)), first.digests.front().rows + 1);
}

TEST_P(SourceContract, AValueThatDoesNotFitFailsOrIsRescued) {
  const Table all = Apply(ReadAll(query_));
  ObjectSettings settings = subject_.table;
  settings.types[text_column()] = arrow::int32();
  Open(settings);
  Pages pages;
  const auto read = ReadPlan(query_, Collect(pages));
  if (!can().rescues_any_value) {
    EXPECT_TRUE(Fails(read, ErrorKind::kData, text_column() + " holds '"));
    EXPECT_TRUE(Apply(pages).empty());
    return;
  }
  Must(read);
  EXPECT_EQ(Apply(pages).size(), all.size());
  for (const Page& page : pages) {
    const KeyColumns cells(*page.rows, {text_column(), kRescuedColumn});
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
      const auto& text = all.at(KeyColumns(*page.rows, key()).At(row))[key().size()];
      EXPECT_EQ(cells.At(row), (Key{std::nullopt, nlohmann::json{{text_column(), *text}}.dump()}));
    }
  }
}

TEST_P(SourceContract, ABadValueInTheKeyAlwaysFails) {
  ObjectSettings settings = subject_.table;
  settings.key = key();
  settings.key->push_back(text_column());
  settings.types[text_column()] = arrow::int32();
  Open(settings);
  Pages pages;
  EXPECT_TRUE(
      Fails(ReadPlan(query_, Collect(pages)), ErrorKind::kData, text_column() + " holds '"));
  EXPECT_TRUE(Apply(pages).empty());
}

TEST_P(SourceContract, AnImpossibleDateIsRescued) {
  if (!subject_.impossible_date) GTEST_SKIP();
  object_ = subject_.impossible_date();
  const Page page = ReadSlice({.columns = NamesOf(object_->description().columns)}, {}).at(0);
  ASSERT_EQ(page.rows->num_rows(), 1);
  EXPECT_EQ(KeyColumns(*page.rows, {"DAY", kRescuedColumn}).At(0),
            (Key{std::nullopt, nlohmann::json{{"DAY", subject_.impossible_text}}.dump()}));
}

INSTANTIATE_TEST_SUITE_P(, SourceContract, testing::ValuesIn(SourceKinds()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace spile::contract
