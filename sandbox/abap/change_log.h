#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sandbox/abap/database.h"
#include "sandbox/abap/store.h"

namespace sandbox::abap {

struct ChangeDocument {
  /// An update names one field. An insert or a delete stands for the whole row.
  struct Entry {
    std::string table, key;
    std::string kind = "U";
    std::string field = "KEY";
    std::string before, after;
  };

  std::string object_class, object_id, transaction;
  std::string kind = "U";
  std::vector<Entry> entries;
};

/// CDHDR, CDPOS and TCDOB.
class ChangeLog {
 public:
  /// Adds the tables to `database`.
  ChangeLog(Database& database, uint64_t seed, bool clustered);

  /// Also lists the entries' tables under the class, in TCDOB.
  void Write(const ChangeDocument& document, Ticks at);

 private:
  void Register(const std::string& object_class, const std::string& table);
  std::string NextNumber();

  std::shared_ptr<Store> headers_, entries_, classes_;
  Random random_;
  std::array<int64_t, 3> next_of_server_{};
  int64_t next_block_ = 100'000;
};

}  // namespace sandbox::abap
