#pragma once

#include <algorithm>

#include <gmock/gmock.h>

#include "spile/destination/delta/delta_destination.h"
#include "stage/text_rows.h"
#include "storage/scratch.h"

namespace spile {

inline sql::Database& SharedDatabase() {
  static const auto database = Must(sql::Database::Open({}));
  return *database;
}

inline Names Sorted(Names rows) {
  std::ranges::sort(rows);
  return rows;
}

/// An empty lake, and ways to look at its table `job.t`.
struct Lake {
  Scratch scratch;
  TableName name{"job", "t"};
  std::shared_ptr<Storage> storage = scratch.storage()->Below("job/t");
  std::shared_ptr<Destination> destination = delta::MakeDestination(scratch.storage());

  std::unique_ptr<Table> Open() const { return Must(destination->Open(name, {})); }

  /// Sorted as text; none if there is no such table.
  Names Rows(const TableName& of, std::string_view columns = "*") const {
    const auto table = Must(destination->Open(of, {}));
    Names rows;
    if (!table->version()) return rows;
    const std::string relation = Must(table->Relation({}, SharedDatabase(), {}));
    Must(SharedDatabase().Query(Format("SELECT {} FROM {}", columns, relation), CollectInto(rows),
                                {}));
    EXPECT_EQ(table->rows(), std::ssize(rows));
    return Sorted(rows);
  }

  Names Rows(std::string_view columns = "*") const { return Rows(name, columns); }

  std::string Log(int64_t version) const {
    return Must(storage->Read(Format("_delta_log/{:020}.json", version)));
  }

  /// How many actions of a kind, such as "add", a commit has.
  int64_t Count(int64_t version, std::string_view action) const {
    return std::ranges::count_if(Split(Log(version), '\n'), [&](const std::string& line) {
      return line.starts_with(Format("{{\"{}\":", action));
    });
  }

  /// Commits as another engine would.
  void Foreign(std::string_view actions) const {
    const int64_t version = Open()->version().value_or(-1) + 1;
    Must(storage->PutIfAbsent(Format("_delta_log/{:020}.json", version), actions));
  }

  /// The Parquet files that no commit mentions.
  Names Strays() const {
    std::string logs;
    Names strays;
    for (const std::string& path : scratch.Files()) {
      if (path.ends_with(".json")) logs += Must(scratch.storage()->Read(path));
    }
    for (const std::string& path : scratch.Files()) {
      const std::string file = Split(path, '/').back();
      if (!path.contains("_delta_log") && !logs.contains(Split(file, '.').front()))
        strays.push_back(file);
    }
    return strays;
  }
};

}  // namespace spile
