#include <atomic>
#include <thread>

#include "destination/delta/lake.h"

namespace spile {
namespace {

using Kind = Commit::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct DeltaTable : testing::Test, Lake {
  Schema schema = SchemaFrom("id integer; v string");

  Commit Make(Kind kind, const std::vector<Names>& parts, std::string position = "p") const {
    Commit commit{kind, schema, {schema->field(0)->name()}, {}, std::move(position)};
    for (const Names& rows : parts) commit.parts.push_back(PartFrom(storage, schema, rows));
    return commit;
  }

  int64_t Write(Kind kind, const std::vector<Names>& parts, std::string position = "p") const {
    return Must(Open()->Write(Make(kind, parts, std::move(position)), SharedDatabase(), {}));
  }

  /// Commits the first version's metadata again, with one change.
  void Alter(std::string_view from, std::string_view to) const {
    Foreign(ReplaceAll(Split(Log(0), '\n').at(2), from, to));
  }
};

TEST_F(DeltaTable, AdoptsPartsAndKeepsEveryValue) {
  EXPECT_THAT(Must(destination->List({})), IsEmpty());
  schema = SchemaFrom(kEveryType);
  const Commit commit = Make(Kind::kReplace, {ExtremeRows(), {}});
  EXPECT_EQ(Must(Open()->Write(commit, SharedDatabase(), {})), 0);
  EXPECT_THAT(Log(0), HasSubstr(commit.parts[0].path));
  EXPECT_THAT(Log(0), HasSubstr(R"({"minReaderVersion":1,"minWriterVersion":2})"));
  EXPECT_EQ(Rows(), Sorted(ExtremeRows()));
  Write(Kind::kMerge, {ExtremeRows()});
  EXPECT_EQ(Rows(), Sorted(ExtremeRows()));
  EXPECT_THAT(Strays(), IsEmpty());
  EXPECT_THAT(Must(destination->List({})), ElementsAre(name));
  EXPECT_TRUE(Fails(Open()->Write(commit, SharedDatabase(), {}), ErrorKind::kConflict, "before"));
}

TEST_F(DeltaTable, ShowsAnEmptyTableAndColumnsThatOldFilesLack) {
  Write(Kind::kReplace, {});
  EXPECT_THAT(Rows("id, v"), IsEmpty());
  Write(Kind::kAppend, {{"1|a"}});
  schema = SchemaFrom("id integer; v string; file_row_number date; /BIC/Z.a\"b string");
  EXPECT_EQ(Count(Write(Kind::kAppend, {{"2|b|2024-01-01|z"}}), "remove"), 0);
  Write(Kind::kMerge, {{"2|c|2024-01-02|y"}});
  EXPECT_THAT(Rows(), ElementsAre("1|a|~|~", "2|c|2024-01-02|y"));
}

TEST_F(DeltaTable, WideningRewritesEveryFile) {
  Write(Kind::kReplace, {{"1|a"}, {"2|b"}});
  schema = SchemaFrom("id decimal(12,1); v string");
  EXPECT_EQ(Count(Write(Kind::kMerge, {{"2|c", "2.5|d"}}), "remove"), 2);
  EXPECT_THAT(Rows(), ElementsAre("1.0|a", "2.0|c", "2.5|d"));
}

TEST_F(DeltaTable, MergeRewritesOnlyTheFilesThatHoldAKey) {
  const Commit first = Make(Kind::kReplace, {{"1|a", "9|a"}, {"4|a", "6|a"}, {"20|a"}, {"~|a"}});
  Must(Open()->Write(first, SharedDatabase(), {}));
  const std::string far = Must(storage->Read(first.parts[2].path));
  Must(storage->Put(first.parts[2].path, "statistics spare this file from being read"));
  EXPECT_EQ(Count(Write(Kind::kMerge, {{"4|b", "~|b", "30|b"}}), "remove"), 2);
  Must(storage->Put(first.parts[2].path, far));
  EXPECT_EQ(Rows(), Sorted({"1|a", "9|a", "4|b", "6|a", "20|a", "~|b", "30|b"}));
}

TEST_F(DeltaTable, SearchesItsFilesOnceForTheSameKeys) {
  const Commit first = Make(Kind::kReplace, {{"1|a", "9|a"}, {"2|b", "8|b"}, {"3|c", "7|c"}});
  Must(Open()->Write(first, SharedDatabase(), {}));
  const auto table = Open();
  const auto files_with = [&](const std::string& ids) {
    const Scan scan{
        .key = {"id"}, .keys = Format("(SELECT unnest([{}]) AS id)", ids), .sparse = true};
    const std::string rows = Must(table->Relation(scan, SharedDatabase(), {}));
    return Must(SharedDatabase().Rows("SELECT string_agg(DISTINCT v, '' ORDER BY v) FROM " + rows,
                                      {}))[0][0];
  };
  EXPECT_EQ(files_with("2, 3"), "bc");
  EXPECT_EQ(files_with("2, 9"), "ab");
  EXPECT_EQ(files_with("23"), std::nullopt);
  Must(storage->Put(first.parts[0].path, "the first search has ruled this file out"));
  EXPECT_EQ(files_with("3, 2"), "bc");
}

TEST_F(DeltaTable, MergeKeepsOrderAcrossBatchesAndFilesNearTheirSize) {
  Write(Kind::kReplace, {Numbered(0, 200'000, "|a")});
  const int64_t version = Write(
      Kind::kMerge, {{"0|b", "8191|b", "8192|b", "65536|b", "199999|b", "200000|b", "200001|b"}});
  EXPECT_EQ(Count(version, "add"), 1);
  const std::string relation = Must(Open()->Relation({}, SharedDatabase(), {}));
  Names found;
  Must(SharedDatabase().Query(
      Format("SELECT id, id = n FROM (SELECT *, row_number() OVER () - 1 AS n FROM {}) "
             "WHERE v = 'b' OR id <> n",
             relation),
      CollectInto(found), {}));
  EXPECT_THAT(found, ElementsAre("0|true", "8191|true", "8192|true", "65536|true", "199999|true",
                                 "200000|true", "200001|true"));
}

TEST_F(DeltaTable, MergeLeavesNoOldValueInADictionary) {
  Names rows = Numbered(2, 100'000, "|common");
  rows.insert(rows.begin(), {"0|Zx9 secret", "1|~"});
  Write(Kind::kReplace, {rows});
  const std::string log = Log(Write(Kind::kMerge, {{"0|~", "1|new", "70000|other"}}));
  EXPECT_THAT(log, HasSubstr(R"(\"maxValues\":{\"id\":99999,\"v\":\"other\"})"));
  rows[0] = "0|~";
  rows[1] = "1|new";
  rows[70'000] = "70000|other";
  EXPECT_TRUE(Rows() == Sorted(rows));
  Must(Open()->Maintain({.retention = 0}, {}));
  for (const std::string& path : scratch.Files()) {
    EXPECT_FALSE(path.ends_with(".parquet") && Must(scratch.storage()->Read(path)).contains("Zx9"));
  }
}

TEST_F(DeltaTable, MergeFillsAColumnThatWasAllNull) {
  Write(Kind::kReplace, {Numbered(0, 70'000, "|~")});
  Write(Kind::kMerge, {{"5|~"}});
  Write(Kind::kMerge, {{"7|a"}});
  EXPECT_THAT(Rows("count(v) OVER ()"), testing::Each("1"));
}

TEST_F(DeltaTable, CheckpointsStandInForTheLogAndKeepWhatOthersWrote) {
  Write(Kind::kReplace, {{"0|a"}});
  Alter(R"("configuration":{)", R"("description":"ours","configuration":{"owner":"finance",)");
  Foreign(R"({"txn":{"appId":"other","version":42}})");
  for (int id = 3; id <= 10; ++id) Write(Kind::kAppend, {Numbered(id, id + 1, "|a")}, "ten");
  const Names rows = Rows();
  for (int version = 0; version <= 10; ++version) {
    Must(storage->Remove(Format("_delta_log/{:020}.json", version)));
  }
  EXPECT_EQ(Must(storage->Read("_delta_log/_last_checkpoint")), R"({"version":10,"size":14})");
  EXPECT_EQ(Rows(), rows);
  EXPECT_EQ(Open()->position(), "ten");
  schema = SchemaFrom("id integer; v string; w string");
  EXPECT_THAT(Log(Write(Kind::kAppend, {}, "next")),
              AllOf(HasSubstr(R"("owner":"finance")"), HasSubstr(R"("description":"ours")")));
  Names txns;
  Must(ReadPart(*storage, {Format("_delta_log/{:020}.checkpoint.parquet", 10)}, {"txn"},
                CollectInto(txns)));
  EXPECT_THAT(txns, testing::Contains(AllOf(HasSubstr("other"), HasSubstr("42"))));
}

TEST_F(DeltaTable, NamesADamagedLog) {
  for (int i = 0; i < 3; ++i) Write(Kind::kAppend, {{"1|a"}});
  const std::string path = Format("_delta_log/{:020}.json", 1);
  for (const std::string& text : Names{"", Log(1).substr(0, 50), R"({"add":{"path":7}})",
                                       R"({"remove":{"path":"a","size":1e39}})"}) {
    Must(storage->Put(path, text));
    EXPECT_TRUE(Fails(destination->Open(name, {}), ErrorKind::kMalformed, path));
  }
  Must(storage->Remove(path));
  EXPECT_TRUE(Fails(destination->Open(name, {}), ErrorKind::kMalformed, "1.json is missing"));
}

TEST_F(DeltaTable, OfRacingWritersOneCommits) {
  Write(Kind::kReplace, {{"1|a"}});
  std::atomic<int> conflicts = 0;
  std::vector<std::unique_ptr<Table>> tables(4);
  std::ranges::generate(tables, [&] { return Open(); });
  std::vector<std::jthread> writers(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    writers[i] = std::jthread([&, i] {
      const Commit commit = Make(Kind::kMerge, {{Format("1|{}", i)}}, std::to_string(i));
      const auto version = tables[i]->Write(commit, *Must(sql::Database::Open({})), {});
      if (Fails(version, ErrorKind::kConflict, "another writer")) ++conflicts;
    });
  }
  writers.clear();
  EXPECT_EQ(conflicts, 3);
  EXPECT_THAT(Rows(), ElementsAre("1|" + *Open()->position()));
  EXPECT_EQ(Strays().size(), 3);  // The losers' parts, and nothing that they wrote themselves.
}

TEST_F(DeltaTable, CommitsOverACompactionOfOtherFilesOnly) {
  Write(Kind::kReplace, {{"1|a"}, {"2|a"}});
  const auto stale = Open();
  const auto overtaken = Open();
  EXPECT_EQ(Must(Open()->Maintain({}, {})).files_compacted, 2);
  EXPECT_TRUE(Fails(overtaken->Write(Make(Kind::kMerge, {{"1|b"}}), SharedDatabase(), {}),
                    ErrorKind::kConflict, "OPTIMIZE"));
  EXPECT_EQ(Must(stale->Write(Make(Kind::kMerge, {{"3|b"}}), SharedDatabase(), {})), 2);
  EXPECT_THAT(Rows(), ElementsAre("1|a", "2|a", "3|b"));
}

TEST_F(DeltaTable, SeesAForeignOverwriteUntilItIsUndoneOrSuperseded) {
  const auto operation = [&](std::string_view name, std::string_view parameters) {
    Foreign(Format(R"({{"commitInfo":{{"operation":"{}","operationParameters":{{{}}}}}}})", name,
                   parameters));
    return Open()->overwritten();
  };
  Write(Kind::kReplace, {{"1|a"}});
  EXPECT_FALSE(operation("DELETE", R"("predicate":"id = 7")"));
  EXPECT_TRUE(operation("WRITE", R"("mode":"Overwrite")"));
  EXPECT_TRUE(operation("OPTIMIZE", ""));
  EXPECT_FALSE(operation("RESTORE", R"("version":1)"));
  EXPECT_TRUE(operation("RESTORE", R"("version":"3")"));
  Write(Kind::kReplace, {{"1|a"}});
  EXPECT_FALSE(Open()->overwritten());
}

TEST_F(DeltaTable, RefusesDutiesByName) {
  Write(Kind::kReplace, {{"1|a"}});
  const std::string properties = R"("configuration":{)";
  Alter(properties, properties + R"("delta.constraints.positive":"id > 0",)");
  EXPECT_TRUE(Fails(Open()->CheckWritable(), ErrorKind::kRefused, "delta.constraints.positive"));
  Alter(R"(\"metadata\":{})", R"(\"metadata\":{\"delta.invariants\":\"\"})");
  EXPECT_TRUE(Fails(Open()->CheckWritable(), ErrorKind::kRefused, "invariants (on id)"));
  Alter(R"(\"nullable\":true)", R"(\"nullable\":false)");
  EXPECT_TRUE(Fails(Open()->Write(Make(Kind::kMerge, {{"1|~"}}), SharedDatabase(), {}),
                    ErrorKind::kData, "v NOT NULL"));
  Foreign(R"({"protocol":{"minReaderVersion":1,"minWriterVersion":7,)"
          R"("writerFeatures":["appendOnly","catalogManaged"]}})");
  EXPECT_TRUE(Fails(Open()->Maintain({}, {}), ErrorKind::kRefused, "uses catalogManaged;"));
  EXPECT_THAT(Rows(), ElementsAre("1|a"));
  Foreign(R"({"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["novel"]}})");
  EXPECT_TRUE(Fails(destination->Open(name, {}), ErrorKind::kRefused, "uses novel"));
}

TEST_F(DeltaTable, RefusesFilesOutsideItsFolder) {
  Write(Kind::kReplace, {});
  Foreign(R"({"add":{"path":"../u/part.parquet","size":1}})");
  EXPECT_TRUE(Fails(destination->Open(name, {}), ErrorKind::kRefused, "outside its folder"));
}

TEST_F(DeltaTable, MaintainsWithoutTouchingWhatIsNeeded) {
  Write(Kind::kReplace, {{"1|a"}, {"2|a"}, Numbered(10, 130'000, "|a"), {"200000|a"}});
  const Part unfinished = PartFrom(storage, schema, {"3|a"});
  const Part stray = PartFrom(storage, schema, {"4|a"});
  for (const char* path : {"_side/file", ".hidden", "inner/_delta_log/0", "inner/data"}) {
    Must(storage->Put(path, ""));
  }
  for (const std::string& path : scratch.Files()) {
    std::filesystem::last_write_time(scratch.storage()->Locate(path),
                                     std::chrono::file_clock::now() - std::chrono::days(30));
  }
  const Names before = scratch.Files();
  const Maintenance planned = Must(Open()->Maintain({.dry_run = true}, {}));
  EXPECT_EQ(planned.files_compacted, 2);
  EXPECT_EQ(planned.files_removed, 2);
  EXPECT_EQ(scratch.Files(), before);

  const Maintenance done = Must(Open()->Maintain({.spare = {unfinished.path}}, {}));
  EXPECT_EQ(done.files_written, 1);
  EXPECT_EQ(done.files_removed, 1);
  EXPECT_EQ(done.bytes_freed, stray.bytes);
  EXPECT_THAT(Log(1), Not(HasSubstr(R"("dataChange":true)")));
  Alter(R"("configuration":{)",
        R"("configuration":{"delta.deletedFileRetentionDuration":"interval 6 weeks",)");
  EXPECT_EQ(Must(Open()->Maintain({.retention = 0}, {})).files_removed, 0);
  Alter("unchanged", "");
  EXPECT_EQ(Must(Open()->Maintain({.retention = 0}, {})).files_removed, 3);
  EXPECT_EQ(Rows("id").size(), 129'993);
  EXPECT_EQ(Open()->position(), "p");
}

}  // namespace
}  // namespace spile
