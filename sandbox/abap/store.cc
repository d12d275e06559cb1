#include "sandbox/abap/store.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_set>
#include <utility>

namespace sandbox::abap {
namespace {

constexpr size_t kRecentTexts = 1 << 14;

std::vector<int> Numbers(int begin, int end) {
  std::vector<int> numbers(end - begin);
  std::ranges::iota(numbers, begin);
  return numbers;
}

}  // namespace

Store::Store(Table definition)
    : definition_(std::move(definition)), texts_(sizeof(uint32_t), '\0'), recent_(kRecentTexts) {
  for (const Field& field : definition_.fields) {
    if (field.key && !field.IsClient()) key_.push_back(columns_.size());
    positions_[field.name] = columns_.size();
    columns_.push_back({Keep(field.Initial())});
  }
}

const std::vector<int>& Store::Rows() const {
  if (ordered_ == count_) return order_;
  std::vector<int> added = Numbers(std::exchange(ordered_, count_), count_);
  Sort(added, key_);

  // Merging from the back moves each old row once, and compares few of them.
  const auto before = [&](int a, int b) { return Before(a, b, key_); };
  order_.resize(order_.size() + added.size());
  auto end = order_.end() - std::ssize(added);
  for (ptrdiff_t i = std::ssize(added); i-- > 0;) {
    const auto place = std::upper_bound(order_.begin(), end, added[i], before);
    std::move_backward(place, end, end + i + 1);
    place[i] = added[i];
    end = place;
  }
  return order_;
}

std::optional<int> Store::Find(const Cells& key) const {
  const auto compare = [&](int row) {
    auto order = std::partial_ordering::equivalent;
    for (size_t i = 0; i < key_.size() && order == 0; ++i) {
      order = Order(key_[i], View(row, key_[i]), key[i]);
    }
    return order;
  };
  const std::vector<int>& rows = Rows();
  const auto found = std::ranges::partition_point(rows, [&](int row) { return compare(row) < 0; });
  return found != rows.end() && compare(*found) == 0 ? std::optional(*found) : std::nullopt;
}

void Store::Sort(std::vector<int>& rows, std::span<const size_t> positions) const {
  std::ranges::stable_sort(rows, [&](int a, int b) { return Before(a, b, positions); });
}

int Store::Insert(std::initializer_list<Assignment> values) {
  Set(count_, values);
  return count_++;
}

void Store::Set(int row, std::initializer_list<Assignment> values) {
  ++version_;
  for (const auto& [field, text] : values) {
    const size_t position = Position(field);
    if (View(row, position) == text) continue;
    Column& column = columns_[position];
    if (std::ssize(column.cells) <= row) column.cells.resize(row + 1, column.initial);
    column.cells[row] = Keep(text);
    if (row < reported_) updated_.insert(row);
  }
}

void Store::Remove(std::span<const int> rows) {
  ++version_;
  Rows();
  const std::unordered_set<int> gone(rows.begin(), rows.end());
  std::erase_if(order_, [&](int row) { return gone.contains(row); });
  removed_.append_range(rows);
}

void Store::Restore(const Store& copy) {
  const uint64_t next = version_ + 1;
  *this = copy;
  version_ = next;
}

Store::Changes Store::TakeChanges() {
  Changes changes{Numbers(std::exchange(reported_, count_), count_),
                  {updated_.begin(), updated_.end()},
                  std::exchange(removed_, {})};
  updated_.clear();
  return changes;
}

uint32_t Store::Keep(std::string_view text) {
  uint32_t& offset = recent_[NameHash()(text) % kRecentTexts];
  if (TextAt(offset) == text) return offset;
  offset = static_cast<uint32_t>(texts_.size());
  const auto length = static_cast<uint32_t>(text.size());
  texts_.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
  return offset;
}

std::string_view Store::TextAt(uint32_t offset) const {
  uint32_t length = 0;
  std::memcpy(&length, texts_.data() + offset, sizeof length);
  return {texts_.data() + offset + sizeof length, length};
}

std::string_view Store::View(int row, size_t position) const {
  const Column& column = columns_[position];
  return TextAt(row < std::ssize(column.cells) ? column.cells[row] : column.initial);
}

std::partial_ordering Store::Order(size_t position, std::string_view a, std::string_view b) const {
  const Field& field = definition_.fields[position];
  if (field.type->kind <= Kind::kTime) return a <=> b;
  return field.Compare(std::string(a), std::string(b));
}

bool Store::Before(int a, int b, std::span<const size_t> positions) const {
  for (const size_t position : positions) {
    const auto order = Order(position, View(a, position), View(b, position));
    if (order != 0) return order < 0;
  }
  return false;
}

Table Showing(const std::shared_ptr<Store>& store) {
  Table table = store->Definition();
  for (size_t i = 0; i < table.fields.size(); ++i) {
    table.fields[i].get = [store, i](const Row& row) { return store->Get(row.id, i); };
  }
  table.size = [store] { return store->Rows().size(); };
  table.at = [store](size_t position) { return Row{.id = store->Rows()[position]}; };
  table.holds = nullptr;
  table.usage = nullptr;
  return table;
}

}  // namespace sandbox::abap
