#include "sandbox/data/values.h"

#include <array>

#include "sandbox/base/text.h"

namespace sandbox {
namespace {

enum Purpose {
  kPlace,
  kName,
  kTrade,
  kHouse,
  kCredit,
  kKind,
  kShipping,
  kProduct,
  kPlant,
  kAmount
};

struct Place {
  const char *country, *currency, *organization, *city, *postal_code, *street, *legal_form;
  std::array<const char*, 4> names, trades;
};

// clang-format off
constexpr std::array<Place, 7> kPlaces{{
    {"DE", "EUR", "1010", "München", "80331", "Gießereistraße", "GmbH",
     {"Grünwälder", "Süßbach", "Ölmühle", "Nordlicht"},
     {"Maschinenbau", "Kühltechnik", "Getränke", "Stahl & Rohr"}},
    {"DE", "EUR", "1010", "Dresden", "01067", "Am Färberhof", "AG",
     {"Elbtal", "Weißdorn", "Drei Türme", "Löwenzahn"},
     {"Fördertechnik", "Feinoptik", "Baustoffe", "Anlagenbau"}},
    {"CH", "CHF", "1010", "Zürich", "8005", "Mühlegasse", "AG",
     {"Gämsberg", "Föhn", "Seeblick", "Dreiländer"},
     {"Präzision", "Uhrenteile", "Pharma", "Bergbahnen"}},
    {"FR", "EUR", "1210", "Besançon", "25000", "Rue de l'Écluse", "S.A.",
     {"L'Étoile", "Côte d'Argent", "Cœur de Chêne", "Belle Rivière"},
     {"Métallurgie", "Équipements", "Hydraulique", "Emballages"}},
    {"US", "USD", "1710", "Coeur d'Alene", "83814", "Foundry Road", "Inc.",
     {"Miner's Creek", "Blue Heron", "\"Big Sky\"", "Lakeside"},
     {"Pumps", "Tool & Die", "Freight", "Supply,"}},
    {"JP", "JPY", "1510", "大阪市", "530-0001", "北区梅田", "株式会社",
     {"青空", "ひかり", "若葉", "𠮷野原"}, {"精機", "電装", "物産", "製作所"}},
    {"CN", "CNY", "1310", "苏州市", "215000", "星湖街", "有限公司",
     {"蓝湖", "远帆", "金桥", "青松"}, {"机械", "电子", "贸易", "物流"}},
}};
// clang-format on

struct Product {
  const char *number, *text;
  int64_t cents, grams;
};

constexpr std::array<Product, 8> kProducts{{
    {"PUMP-100", "Centrifugal pump, 1.5 kW", 48'999, 18'400},
    {"PUMP-250", "Centrifugal pump, 4 kW", 129'950, 41'250},
    {"VALVE-12", "Ball valve 1/2\"", 1'999, 310},
    {"VALVE-50", "Gate valve DN50, <16 bar", 14'275, 9'800},
    {"SEAL-040", "O-ring Ø 40 mm", 37, 4},
    {"HOSE-010", "Pressure hose, 10 m", 6'410, 3'125},
    {"SENS-T85", "Sensor, -40 to 85 °C", 8'905, 95},
    {"KIT-0007", "Nuts & bolts, service kit", 2'333, 1'050},
}};

template <typename T, size_t N>
const T& Pick(const std::array<T, N>& choices, const Row& row, Purpose purpose) {
  return choices[Draw(row, purpose, N)];
}

Row Header(const Row& row) { return {row.seed, row.id, 0, row.revision}; }

const Place& PlaceOf(const Row& customer) { return Pick(kPlaces, customer, kPlace); }

const Place& BuyerPlace(const Row& order) { return PlaceOf({order.seed, order.revision.customer}); }

bool IsReturn(const Row& order) { return Draw(Header(order), kKind, 40) == 0; }

int64_t SumOverItems(Row order, int64_t (*value)(const Row&)) {
  int64_t sum = 0;
  for (order.item = 1; order.item <= order.revision.items; ++order.item) sum += value(order);
  return sum;
}

}  // namespace

int64_t Draw(const Row& row, int purpose, int64_t bound) {
  const uint64_t drawn = Mix(Mix(row.seed, row.id), purpose * 256 + row.item);
  return static_cast<int64_t>(drawn % bound);
}

int CustomerRange(int id) { return id % 15 == 14 ? 1 + id / 15 % (kCustomerRanges - 1) : 0; }

std::string CustomerNumber(int id) {
  constexpr std::array<const char*, kCustomerRanges> kPrefixes{"000", "CPD", "EU/", "O'B"};
  return Format("{}{:07}", kPrefixes[CustomerRange(id)], id + 1);
}

std::string CustomerName(const Row& customer) {
  const Place& place = PlaceOf(customer);
  return Format("{} {} {}", Pick(place.names, customer, kName),
                Pick(place.trades, customer, kTrade), place.legal_form);
}

std::string Street(const Row& customer) {
  return Format("{} {}", PlaceOf(customer).street, 1 + Draw(customer, kHouse, 180));
}

std::string PostalCode(const Row& customer) { return PlaceOf(customer).postal_code; }
std::string City(const Row& customer) { return PlaceOf(customer).city; }
std::string Country(const Row& customer) { return PlaceOf(customer).country; }

int64_t CreditLimitCents(const Row& customer) {
  return (10 + Draw(customer, kCredit, 490) + customer.revision.Edits()) * 100'000;
}

bool IsBlocked(const Row& customer) { return Draw(customer, kKind, 25) == 0; }

std::string OrderNumber(const Row& order) { return Format("{:010}", order.id); }
std::string SoldTo(const Row& order) { return CustomerNumber(order.revision.customer); }
std::string OrderType(const Row& order) { return IsReturn(order) ? "RE" : "OR"; }
std::string SalesOrganization(const Row& order) { return BuyerPlace(order).organization; }
std::string Currency(const Row& order) { return BuyerPlace(order).currency; }

std::string PurchaseOrder(const Row& order) {
  const int64_t number = Draw(Header(order), kName, 100'000);
  return number % 5 == 0 ? "" : Format("PO-{:05}", number);
}

int64_t TotalNetCents(const Row& order) { return SumOverItems(order, NetCents); }
bool IsDelivered(const Row& order) { return Draw(Header(order), kShipping, 10) < 7; }
std::string DeliveryNumber(const Row& order) { return Format("{:010}", 80'000'000 + order.id); }

Ticks DeliveryDate(const Row& order) {
  const int64_t days = 3 + Draw(Header(order), kTrade, 14) + order.revision.Edits();
  return Floor(SystemTime(order.revision.created), kDay) + days * kDay;
}

int64_t TotalGrams(const Row& order) { return SumOverItems(order, Grams); }

std::string ItemNumber(const Row& item) { return Format("{:06}", item.item * 10); }
std::string Material(const Row& item) { return Pick(kProducts, item, kProduct).number; }
std::string MaterialText(const Row& item) { return Pick(kProducts, item, kProduct).text; }
std::string Plant(const Row& item) {
  return Pick(std::array{"1010", "1020", "1710"}, item, kPlant);
}

int64_t Quantity(const Row& item) {
  // Every change to an order changes its first item.
  return 1 + (Draw(item, kAmount, 50) + (item.item == 1 ? item.revision.Edits() : 0)) % 50;
}

int64_t NetCents(const Row& item) {
  const int64_t price = Pick(kProducts, item, kProduct).cents;
  const int64_t scale = Currency(item) == "JPY" ? 200 : 1;  // The yen has no cents.
  return (IsReturn(item) ? -1 : 1) * Quantity(item) * price * scale;
}

int64_t Grams(const Row& item) { return Quantity(item) * Pick(kProducts, item, kProduct).grams; }

}  // namespace sandbox
