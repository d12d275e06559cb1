// The client against the add-on's real ABAP code, which the transpiler runs.

#include <array>

#include <arrow/record_batch.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/http/client.h"
#include "spile/source/abap/abap_source.h"

namespace spile::abap {
namespace {

/// Runs tests/abap/server.mjs, which ends when its input closes.
class TranspiledSystem {
 public:
  TranspiledSystem() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
      posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    }
    std::string node = "node";
    std::string script = SPILE_ABAP_SERVER;
    const std::array<char*, 3> arguments = {node.data(), script.data(), nullptr};
    posix_spawnp(&process_, node.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    for (char c = 0; read(socket_, &c, 1) == 1 && c != '\n';) url_ += c;
  }

  TranspiledSystem(const TranspiledSystem&) = delete;
  TranspiledSystem& operator=(const TranspiledSystem&) = delete;

  ~TranspiledSystem() {
    close(socket_);
    if (process_ > 0) waitpid(process_, nullptr, 0);
  }

  Settings SourceSettings() const {
    return {.http = {.url = url_,
                     .user = "EXTRACT",
                     .password = Secret("transpiled"),
                     .retries = 0,
                     .state_folder = state_.path},
            .client = "100"};
  }

  void Post(const std::string& path, const std::string& body) const {
    Must(Must(http::Client::Make(SourceSettings().http, {}))->Send({path, {}, body}, {}));
  }

 private:
  ScratchFolder state_;
  pid_t process_ = 0;
  int socket_ = -1;
  std::string url_;
};

/// What a read gave. Each block is a key range with its digest, as the engine would keep it.
struct Blocks {
  std::vector<std::pair<KeyRange, RowDigest>> blocks;
  int64_t rows = 0;
  int pages = 0;
  bool unchanged = false;
};

class Addon : public testing::Test {
 protected:
  static const TranspiledSystem& Sap() {
    static const TranspiledSystem system;
    return system;
  }

  /// 250 rows, in which texts have tabs, backslashes and, as U+F8FF, half a surrogate pair.
  void SetUp() override {
    Sap().Post("/system", R"({"release": "750", "unicode": true})");
    Sap().Post("/tables", R"({"rows": [], "table": {"name": "ZNOTES", "kind": "table", "columns": [
        {"name": "MANDT", "type": "CLNT", "length": 3, "key": true},
        {"name": "ID", "type": "INT4", "length": 10, "key": true},
        {"name": "NOTE", "type": "CHAR", "length": 30},
        {"name": "FLAG", "type": "CHAR", "length": 1},
        {"name": "_DATAAGING", "type": "DATS", "length": 8}]}})");
    Sql(R"(WITH RECURSIVE ids(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ids LIMIT 250)
           INSERT INTO ZNOTES SELECT '100', 2 * n, 'ü\' || char(9, 10) || n || iif(n = 7, char(63743), ''),
                                     iif(n % 2, 'X', ''), '00000000' FROM ids)");
    Open(Sap().SourceSettings());
  }

  static void Sql(const std::string& statement) { Sap().Post("/sql", statement); }

  void Open(Settings settings) {
    source_ = Must(MakeSource(std::move(settings)));
    object_ = Must(source_->Open({.name = "ZNOTES"}, {}));
  }

  Blocks Read(const KeyRange& range, const std::optional<RowDigest>& known = std::nullopt) const {
    Blocks read;
    std::optional<Key> after = range.after;
    const PageSink sink = [&](const Page& page) -> Result<bool> {
      const KeyColumns keys(*page.rows, object_->description().key);
      int64_t rows = 0;
      for (const RowDigest& digest : page.digests) {
        rows += digest.rows;
        const Key last = keys.At(rows - 1);
        read.blocks.emplace_back(KeyRange{std::exchange(after, last), last}, digest);
      }
      EXPECT_EQ(rows, page.rows->num_rows());
      read.rows += rows;
      ++read.pages;
      return true;
    };
    const ReadOptions options{.digest_rows = 50, .known_digest = known};
    read.unchanged = Must(object_->Read(query_, {range}, options, sink, {})).unchanged;
    return read;
  }

  /// For each block, the rows that came again, or -1 if it was the same.
  std::vector<int64_t> Compare(const Blocks& kept) const {
    std::vector<int64_t> outcomes;
    for (const auto& [range, digest] : kept.blocks) {
      const Blocks read = Read(range, digest);
      EXPECT_EQ(read.pages, read.unchanged ? 0 : 1);
      outcomes.push_back(read.unchanged ? -1 : read.rows);
    }
    return outcomes;
  }

  std::shared_ptr<Source> source_;
  std::shared_ptr<SourceObject> object_;
  Query query_{.columns = {"MANDT", "ID", "FLAG", "NOTE"}};
};

using Outcomes = std::vector<int64_t>;

TEST_F(Addon, NamesTheSystemAndItsAbilities) {
  EXPECT_EQ(source_->SystemId(), "DEV/100");
  EXPECT_TRUE(source_->Clock());
  EXPECT_TRUE(object_->description().capabilities.digests);
  const auto other_key = Must(source_->Open({.name = "ZNOTES", .key = Names{"NOTE"}}, {}));
  EXPECT_FALSE(other_key->description().capabilities.digests);
}

TEST_F(Addon, SendsOnlyTheRangesThatChanged) {
  const Blocks first = Read({});
  EXPECT_EQ(first.blocks.front().second.hash.size(), 32);
  EXPECT_EQ(Compare(first), Outcomes(5, -1));
  Sql("UPDATE ZNOTES SET NOTE = 'other' WHERE ID = 102; DELETE FROM ZNOTES WHERE ID = 300;"
      "INSERT INTO ZNOTES VALUES ('100', 401, '', '', '00000000')");
  EXPECT_EQ(Compare(first), (Outcomes{-1, 50, 49, -1, 51}));

  const auto& [range, digest] = first.blocks.back();
  EXPECT_EQ(Compare(Read(range, digest)), Outcomes(2, -1));
}

TEST_F(Addon, WorksOutTheDigestOfRowsUnlessAValueWasRescued) {
  std::vector<std::optional<bool>> agrees;
  const PageSink sink = [&](const Page& page) -> Result<bool> {
    int64_t first = 0;
    for (const RowDigest& sent : page.digests) {
      const auto own = object_->DigestOf(page.rows->Slice(first, sent.rows));
      agrees.push_back(
          own.transform([&](const RowDigest& mine) { return mine.hash == sent.hash; }));
      first += sent.rows;
    }
    return true;
  };
  Must(object_->Read(query_, {}, {.digest_rows = 50}, sink, {}));
  EXPECT_EQ(agrees, (std::vector<std::optional<bool>>{std::nullopt, true, true, true, true}));
}

TEST_F(Addon, TiesADigestToTheColumnsButNotTheBounds) {
  const Blocks first = Read({});
  const auto& [range, digest] = first.blocks.back();
  EXPECT_TRUE(Read({.after = range.after}, digest).unchanged);
  query_.columns.pop_back();
  EXPECT_EQ(Compare(first), Outcomes(5, 50));
}

TEST_F(Addon, DigestsTheRowsThatSapChooses) {
  // SAP runs only the first part.
  query_.where =
      AllOf({{Condition::Op::kEqual, "FLAG", "X"}, {Condition::Op::kGreater, "NOTE", "ü"}});
  ASSERT_FALSE(object_->CanPushDown(query_.where));
  const Blocks first = Read({});
  Sql("UPDATE ZNOTES SET NOTE = '' WHERE ID IN (4, 498)");
  EXPECT_EQ(Compare(first), (Outcomes{-1, -1, 42}));
}

TEST_F(Addon, DigestsSmallPagesWithoutUnicode) {
  Sql("DELETE FROM ZNOTES WHERE ID = 14 OR ID > 122");
  Sap().Post("/system", R"({"release": "750", "unicode": false})");
  Settings settings = Sap().SourceSettings();
  settings.page_size = 20;
  Open(settings);
  EXPECT_EQ(Compare(Read({})), Outcomes(3, -1));
}

TEST_F(Addon, ReadsAgedRowsOnRequest) {
  Sql("UPDATE ZNOTES SET _DATAAGING = '20190101' WHERE ID <= 200");
  EXPECT_EQ(Read({}).rows, 150);
  EXPECT_TRUE(object_->description().notes.at(0).contains("takes them for deleted"));
  Settings settings = Sap().SourceSettings();
  settings.aged_rows = true;
  Open(settings);
  EXPECT_EQ(Read({}).rows, 250);
  EXPECT_EQ(Must(object_->Count(query_, {})), 250);
  settings.reader = ReaderKind::kReadTable;
  EXPECT_TRUE(Fails(MakeSource(settings), ErrorKind::kUsage, "only the add-on"));
}

}  // namespace
}  // namespace spile::abap
