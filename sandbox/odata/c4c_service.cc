#include "sandbox/odata/c4c_service.h"

#include "sandbox/base/text.h"
#include "sandbox/data/values.h"

namespace sandbox::odata {
namespace {

/// Looks like a UUID, and sorts as the rows do.
std::string ObjectId(int range, const Row& row) {
  return Format("00163E{:02X}{:08X}{:X}{:015X}", range, row.id, row.item,
                Draw(row, 100 + range, int64_t{1} << 60));
}

std::string AccountObjectId(const Row& row) { return ObjectId(CustomerRange(row.id), row); }
std::string OrderObjectId(const Row& row) { return ObjectId(kCustomerRanges, {row.seed, row.id}); }
std::string ItemObjectId(const Row& row) { return ObjectId(kCustomerRanges, row); }

Value Created(const Row& row) { return row.revision.created; }
Value Changed(const Row& row) { return row.revision.changed; }

Column ETag() {
  return {.name = "ETag", .type = Type::kTimestamp, .get = Changed, .filterable = false};
}

Table Accounts(const DataSet& data) {
  return TableOf(data, Entity::kCustomer,
                 {Key(Text("ObjectID", 70, AccountObjectId)),
                  Text("AccountID", 10, [](const Row& row) { return CustomerNumber(row.id); }),
                  Text("Name", 80, CustomerName),
                  Text("City", 40, City),
                  Text("CountryCode", 3, Country),
                  Amount("CreditLimit", 31, 14, CreditLimitCents),
                  {"SalesSupportBlockingIndicator", Type::kBoolean, IsBlocked},
                  {"CreationOn", Type::kTimestamp, Created},
                  {"EntityLastChangedOn", Type::kTimestamp, Changed},
                  ETag()});
}

Table Orders(const DataSet& data) {
  return TableOf(data, Entity::kOrder,
                 {Key(Text("ObjectID", 70, OrderObjectId)),
                  Text("ID", 35, OrderNumber),
                  Text("BuyerPartyID", 60, SoldTo),
                  Amount("NetAmount", 28, 6, TotalNetCents),
                  Text("CurrencyCode", 3, Currency),
                  {"CreationDateTime", Type::kTimestamp, Created},
                  {"EntityLastChangedOn", Type::kTimestamp, Changed},
                  ETag()});
}

Table Items(const DataSet& data) {
  const auto quantity = [](const Row& row) { return Quantity(row) * PowerOfTen(14); };
  return TableOf(
      data, Entity::kOrderItem,
      {Key(Text("ObjectID", 70, ItemObjectId)), Text("ParentObjectID", 70, OrderObjectId),
       Text("ID", 10, ItemNumber), Text("ProductID", 60, Material),
       Decimal("Quantity", 31, 14, quantity), Amount("NetAmount", 28, 6, NetCents), ETag()});
}

}  // namespace

Service C4cService(const DataSet& data) {
  return {.name = "c4codata",
          .path = "/sap/c4c/odata/v1/c4codataapi",
          .description = "Cloud for Customer",
          .dialect = Dialect::kC4c,
          .sets = {{"CorporateAccountCollection", Accounts(data), "CorporateAccount"},
                   {.name = "SalesOrderCollection",
                    .table = Orders(data),
                    .type = "SalesOrder",
                    .items = "SalesOrderItemCollection"},
                   {"SalesOrderItemCollection", Items(data), "SalesOrderItem"}},
          .default_page = 1000,
          .max_page = 1000,
          .has_clients = false,
          .link_origin = ""};
}

}  // namespace sandbox::odata
