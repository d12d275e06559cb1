#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type.h>

#include "spile/core/calendar.h"
#include "spile/source/source.h"

// What a `FakeSource` holds.
namespace spile::fake {

/// 2025-03-01T09:00:00Z.
inline constexpr Micros kStart = 1'740'819'600 * kSecond;

/// Stands still until it is moved.
class FakeClock final : public Clock {
 public:
  Micros Now() const override { return now_; }
  void Advance(Micros duration) { now_ += duration; }
  void Set(Micros instant) { now_ = instant; }

 private:
  std::atomic<Micros> now_ = kStart;
};

/// Each cell as `CellText` writes it, by its column. A null is left out.
using Row = std::map<std::string, std::string>;

inline Key KeyOf(const Row& row, const Names& columns) {
  Key key;
  for (const std::string& column : columns) {
    const auto cell = row.find(column);
    key.push_back(cell == row.end() ? std::nullopt : std::optional(cell->second));
  }
  return key;
}

/// One object of the source: how it behaves, and its rows. A copy is a backup.
struct Dataset {
  /// The source gives changes by the time in a column, a window at a time, as Ariba does.
  struct Cursor {
    std::string column;
    Micros first = kStart - 2 * kDay;
    Micros window = kDay;
  };

  struct Record {
    Row row;
    bool deleted = false;
  };

  Description description;  ///< Its capabilities, and its columns' `filterable`, are heeded.
  int64_t page_size = 100;
  bool checkpoints = true;
  bool pages_by_key = true;  ///< Otherwise by offset, so that a delete makes a read miss a row.
  std::optional<Cursor> cursor;

  std::map<Key, Row> rows;  ///< Change them with `Put` and `Erase`.
  std::vector<Record> log;  ///< Every change, which is also the feed.
  int subscription = 1;

  /// Inserts or replaces a row. Without a key, it always inserts.
  void Put(const Row& row) {
    rows[description.key.empty() ? Key{Format("{:09}", log.size())} : KeyOf(row, description.key)] =
        row;
    log.push_back({row});
  }

  void Erase(const Key& key) {
    if (const auto gone = rows.extract(key)) log.push_back({gone.mapped(), true});
  }

  std::vector<Row> Rows() const {
    std::vector<Row> all;
    all.reserve(rows.size());
    for (const auto& [key, row] : rows) all.push_back(row);
    return all;
  }

  /// Gives it a cursor on the timestamp `column`, and a quota.
  void UseCursor(std::string column) {
    cursor = {std::move(column)};
    description.capabilities = {.count = true,
                                .changes = true,
                                .costs_quota = true,
                                .serial_slices = true,
                                .checks_totals = true};
  }
};

/// Sets every watermark of an order.
inline void Stamp(Row& order, Micros time, int64_t counter) {
  const Micros second = time / kSecond * kSecond;
  order["ChangedAt"] = FormatTimestamp(time);
  order["ChangedOn"] = FormatDate(DayOf(time));
  order["ChangedTime"] = FormatTimeOfDay(second - DayOf(time) * kDay);
  order["ChangeStamp"] = FormatStamp(time);
  order["Counter"] = std::to_string(counter);
}

/// An order that last changed a day before `kStart`, plus a second for each of its `number`.
inline Row Order(int64_t number) {
  Row order = {{"Order", Format("{:010}", number)},
               {"Company", number % 3 == 0 ? "1710" : "1010"},
               {"Customer", Format("Müller & Söhne '{}'", number % 7)},
               {"Amount", FormatScaled(number * 1237 % 100'000, 2)},
               {"Blocked", number % 5 == 0 ? "true" : "false"},
               {"Weight", Format("{}", static_cast<double>(number) / 4)}};
  if (number % 4 != 0) order["Note"] = Format("note {}", number);
  Stamp(order, kStart - kDay + number * kSecond, number);
  return order;
}

inline Row Item(int64_t order, int64_t item) {
  return {{"Order", Format("{:010}", order)},
          {"Item", std::to_string(item)},
          {"Company", order % 3 == 0 ? "1710" : "1010"},
          {"Material", Format("M-{}", order * item % 11)},
          {"Note", Format("item {}", item)},
          {"Amount", FormatScaled(order * item * 311 % 100'000, 2)}};
}

/// Orders 1 to `count`, with a key of one column and a watermark of each kind.
inline Dataset Orders(int64_t count) {
  const Type& text = arrow::utf8();
  Dataset orders{{.name = "Orders",
                  .interface = "fake",
                  .columns = {{"Order", text},
                              {"Company", text},
                              {"Customer", text},
                              {"Note", text},
                              {"Amount", arrow::decimal128(15, 2)},
                              {"Blocked", arrow::boolean()},
                              {"Weight", arrow::float64()},
                              {"ChangedAt", TimestampType()},
                              {"ChangedOn", arrow::date32()},
                              {.name = "ChangedTime", .type = text, .time_of_day = true},
                              {"ChangeStamp", arrow::decimal128(15, 0)},
                              {"Counter", arrow::int64()}},
                  .key = {"Order"},
                  .capabilities = {.count = true, .key_ranges = true, .first_rows = true}}};
  for (int64_t number = 1; number <= count; ++number) orders.Put(Order(number));
  return orders;
}

/// Items 5 and 10 of orders 1 to `orders`. Only their parent tells that they have changed.
inline Dataset Items(int64_t orders) {
  const Type& text = arrow::utf8();
  Dataset items{{.name = "Items",
                 .interface = "fake",
                 .columns = {{"Order", text},
                             {"Item", arrow::int32()},
                             {"Company", text},
                             {"Material", text},
                             {"Note", text},
                             {"Amount", arrow::decimal128(15, 2)}},
                 .key = {"Order", "Item"},
                 .capabilities = {.count = true, .key_ranges = true, .first_rows = true},
                 .parents = {{"Orders", {"Order"}, {"Order"}}}}};
  for (int64_t order = 1; order <= orders; ++order) {
    for (const int64_t item : {5, 10}) items.Put(Item(order, item));
  }
  return items;
}

}  // namespace spile::fake
