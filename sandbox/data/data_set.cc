#include "sandbox/data/data_set.h"

#include <algorithm>
#include <unordered_set>

#include "sandbox/base/text.h"
#include "sandbox/data/values.h"

namespace sandbox {
namespace {

constexpr int kMaxItems = 5;
constexpr int kItemSlots = 8;  // An index entry is id * kItemSlots + item.
constexpr int kGapEvery = 20;  // Unused numbers let new orders appear between old ones.

Ticks Within(Random& random, Ticks span) { return static_cast<Ticks>(random.Below(span)); }

/// A record of which two in five have been changed since `created`.
Revision Aged(Random& random, Ticks created) {
  if (!random.Chance(0.4)) return {.created = created, .changed = created};
  return {.created = created, .changed = created + kHour + Within(random, 20 * kDay), .version = 1};
}

void Touch(Revision& revision, Ticks stamp) {
  revision.changed = std::max(stamp, revision.changed + kMillisecond);
  ++revision.version;
}

/// Calls `visit` with the item number of each row that an order has in `entity`.
void ForEachRow(Entity entity, const Row& order, const auto& visit) {
  const bool is_delivery = entity == Entity::kDelivery || entity == Entity::kDeliveryItem;
  if (order.revision.items == 0 || (is_delivery && !IsDelivered(order))) return;
  if (entity == Entity::kOrder || entity == Entity::kDelivery) return visit(0);
  for (int item = 1; item <= order.revision.items; ++item) visit(item);
}

}  // namespace

DataSet::DataSet(uint64_t seed, int orders) : seed_(seed), random_(seed) {
  const Ticks start = Midnight(2023, 1, 2);
  customers_.resize(std::clamp(orders / 10, 50, 200'000));
  for (Revision& customer : customers_) {
    customer = Aged(random_, start - Within(random_, 1000 * kDay));
  }

  const Ticks spacing = 700 * kDay / std::max(orders, 1);
  orders_.resize(1);
  for (int made = 0; made < orders; ++made) {
    if (orders_.size() % kGapEvery == 0) orders_.emplace_back();
    Revision order = Aged(random_, start + made * spacing + Within(random_, spacing));
    order.counter = counter_++;
    order.customer = static_cast<int>(random_.Below(customers_.size()));
    order.items = 1 + static_cast<int>(random_.Below(kMaxItems));
    orders_.push_back(order);
  }
  Reindex();
}

Row DataSet::At(Entity entity, size_t position) const {
  const int entry = Index(entity)[position];
  const int id = entry / kItemSlots;
  return {seed_, id, entry % kItemSlots,
          entity == Entity::kCustomer ? customers_[id] : orders_[id]};
}

std::vector<Row> DataSet::RowsOf(Entity entity, int order, const Revision& revision) const {
  std::vector<Row> rows;
  ForEachRow(entity, {seed_, order, 0, revision},
             [&](int item) { rows.push_back({seed_, order, item, revision}); });
  return rows;
}

Result<Touched> DataSet::Apply(const Change& change, Ticks now) {
  SANDBOX_TRY(Validate(change));

  std::unordered_set<int> named;
  for (const Choice* choice : {&change.update, &change.late, &change.remove, &change.silent}) {
    named.insert(choice->ids.begin(), choice->ids.end());
  }
  std::vector<int> candidates;
  for (int entry : Index(Entity::kOrder)) {
    if (!named.contains(entry / kItemSlots)) candidates.push_back(entry / kItemSlots);
  }
  Touched touched{.inserted = change.insert.ids,
                  .updated = Choose(change.update, candidates),
                  .late = Choose(change.late, candidates),
                  .deleted = Choose(change.remove, candidates),
                  .silent = Choose(change.silent, candidates)};

  const size_t old_customers = customers_.size();
  for (int order : change.insert.ids) Insert(order, now);
  for (int i = 0; i < change.insert.count; ++i) {
    touched.inserted.push_back(FreeOrderId());
    Insert(touched.inserted.back(), now);
  }
  for (int order : touched.late) Update(order, now - change.lateness);
  for (int order : touched.updated) Update(order, now);
  for (int order : touched.deleted) Store(order, {});
  for (int order : touched.silent) {
    ++orders_[order].silent;
    ++customers_[orders_[order].customer].silent;
  }
  Reindex();

  std::vector<int>& customers = touched.customers;
  for (int order : touched.silent) customers.push_back(orders_[order].customer);
  for (int order : touched.updated) customers.push_back(orders_[order].customer);
  for (int order : touched.late) customers.push_back(orders_[order].customer);
  for (size_t id = old_customers; id < customers_.size(); ++id) {
    customers.push_back(static_cast<int>(id));
  }
  std::ranges::sort(customers);
  customers.erase(std::unique(customers.begin(), customers.end()), customers.end());
  return touched;
}

bool DataSet::Exists(int order) const {
  return static_cast<size_t>(order) < orders_.size() && orders_[order].items > 0;
}

Result<> DataSet::Validate(const Change& change) const {
  if (change.insert.count > kMaxOrderId - std::ssize(orders_)) {
    return Fail(400, Format("Order numbers end at {}", kMaxOrderId));
  }
  std::unordered_set<int> seen;
  for (const Choice* choice :
       {&change.insert, &change.update, &change.late, &change.remove, &change.silent}) {
    for (int order : choice->ids) {
      if (!seen.insert(order).second) return Fail(400, Format("Order {} is named twice", order));
      if (Exists(order) == (choice == &change.insert)) {
        return Fail(400, Format("Order {} {}", order, Exists(order) ? "exists" : "does not exist"));
      }
    }
  }
  return {};
}

std::vector<int> DataSet::Choose(const Choice& choice, std::vector<int>& candidates) {
  std::vector<int> chosen = choice.ids;
  for (int i = 0; i < choice.count && !candidates.empty(); ++i) {
    std::swap(candidates[random_.Below(candidates.size())], candidates.back());
    chosen.push_back(candidates.back());
    candidates.pop_back();
  }
  return chosen;
}

int DataSet::FreeOrderId() {
  const int end = static_cast<int>(orders_.size());
  const int gap = static_cast<int>(random_.Below(end)) / kGapEvery * kGapEvery;
  const bool never_used = gap > 0 && orders_[gap].counter == 0;
  return never_used && random_.Chance(0.5) ? gap : end;
}

void DataSet::Insert(int order, Ticks now) {
  Revision revision{.created = now, .changed = now};
  const bool new_customer = random_.Chance(0.25);
  if (new_customer) customers_.push_back(revision);
  revision.customer =
      static_cast<int>(new_customer ? customers_.size() - 1 : random_.Below(customers_.size()));
  revision.items = 1 + static_cast<int>(random_.Below(kMaxItems));
  orders_.resize(std::max<size_t>(orders_.size(), order + 1));
  Store(order, revision);
}

void DataSet::Update(int order, Ticks stamp) {
  Revision revision = orders_[order];
  Touch(revision, stamp);
  Touch(customers_[revision.customer], stamp);
  if (random_.Chance(0.4)) {
    revision.items = std::clamp(revision.items + (random_.Chance(0.5) ? 1 : -1), 1, kMaxItems);
  }
  Store(order, revision);
}

void DataSet::Store(int order, Revision revision) {
  revision.counter = counter_++;
  journal_.push_back({order, orders_[order], revision});
  orders_[order] = revision;
}

void DataSet::Reindex() {
  for (std::vector<int>& index : indexes_) index.clear();

  std::vector<int>& customers = indexes_[static_cast<int>(Entity::kCustomer)];
  for (int range = 0; range < kCustomerRanges; ++range) {
    for (int id = 0; id < std::ssize(customers_); ++id) {
      if (CustomerRange(id) == range) customers.push_back(id * kItemSlots);
    }
  }
  for (int id = 0; id < std::ssize(orders_); ++id) {
    for (Entity entity :
         {Entity::kOrder, Entity::kOrderItem, Entity::kDelivery, Entity::kDeliveryItem}) {
      ForEachRow(entity, {seed_, id, 0, orders_[id]}, [&](int item) {
        indexes_[static_cast<int>(entity)].push_back(id * kItemSlots + item);
      });
    }
  }
}

}  // namespace sandbox
