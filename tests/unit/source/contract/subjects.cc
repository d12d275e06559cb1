// A source joins the contract with a function here and an entry in `SourceKinds`.

#include "http/scripted_server.h"
#include "source/contract/sandbox.h"
#include "source/contract/subject.h"
#include "source/fake_source.h"
#include "spile/source/abap/abap_source.h"
#include "spile/source/ariba/ariba_source.h"
#include "spile/source/odata/odata_source.h"

namespace spile::contract {
namespace {

using nlohmann::json;

constexpr int kPageSize = 10;

Subject Fake(fake::Dataset dataset, Names columns) {
  const auto source = std::make_shared<fake::FakeSource>();
  fake::Dataset& data = source->Add(std::move(dataset));
  data.page_size = kPageSize;
  Subject subject{source, {.name = data.description.name}, std::move(columns)};
  subject.truth = [&data](const Names& names) {
    std::vector<Key> rows;
    for (const fake::Row& row : data.Rows()) rows.push_back(fake::KeyOf(row, names));
    return rows;
  };
  if (!data.description.capabilities.changes) return subject;
  subject.change = [&data, &clock = source->clock] {
    clock.Advance(kHour);
    for (const int64_t number : {2, 1000}) {
      fake::Row order = fake::Order(number);
      fake::Stamp(order, clock.Now() - kMinute, 1000 + number);
      data.Put(order);
    }
    if (!data.cursor) data.Erase({fake::Order(3)["Order"]});
  };
  return subject;
}

Subject FakeTable() { return Fake(fake::Items(20), {"Material", "Amount"}); }

Subject FakeFeed() {
  fake::Dataset orders = fake::Orders(35);
  orders.description.capabilities.changes = orders.description.capabilities.digests = true;
  return Fake(orders, {"Customer", "Note", "ChangedAt"});
}

Subject FakeCursor() {
  fake::Dataset orders = fake::Orders(35);
  orders.UseCursor("ChangedAt");
  return Fake(orders, {"Customer", "ChangedAt"});
}

http::Settings SapLogon(const std::string& path = "") {
  http::Settings http = Sandbox::Get().Http();
  http.url += path;
  http.parameters = {{"sap-client", "100"}};
  http.user = "EXTRACT";
  http.password = Secret("sandbox");
  return http;
}

auto SapTruth(const std::string& set) {
  return [set](const Names& columns) {
    const json reply = Sandbox::Get().Control("rows?set=" + set + "&columns=" + Join(columns, ","));
    std::vector<Key> rows;
    for (const json& row : reply["rows"]) rows.emplace_back(std::from_range, row.get<Names>());
    return rows;
  };
}

void ChangeOrders() {
  Sandbox::Get().Control("change", {{"insert", 1}, {"update", 2}, {"delete", 1}});
}

/// The sandbox's services send only valid dates.
std::shared_ptr<SourceObject> ODataWithImpossibleDate(bool v4) {
  static std::unique_ptr<http::ScriptedServer> server;
  const std::string metadata = Format(
      R"(<Edmx Version="{}"><DataServices><Schema Namespace="N">
           <EntityType Name="T"><Property Name="DAY" Type="Edm.{}"/></EntityType>
           <EntityContainer Name="C"><EntitySet Name="S" EntityType="N.T"/></EntityContainer>
         </Schema></DataServices></Edmx>)",
      v4 ? "4.0" : "1.0", v4 ? "DateTimeOffset" : "DateTime");
  const std::string page =
      Format(R"({{"{}":[{{"DAY":"2023-02-30T00:00:00"}}]}})", v4 ? "value" : "d");
  server = std::make_unique<http::ScriptedServer>(
      Names{http::Reply(200, metadata), http::Reply(200, page)});
  http::Settings http = Sandbox::Get().Http();
  http.url = server->url() + "/service";
  return Must(Must(odata::MakeSource({.http = http}))->Open({.name = "S"}, {}));
}

Subject OData(const std::string& object, const std::string& set, Names columns,
              odata::WireFormat format = odata::WireFormat::kJson) {
  return {Must(odata::MakeSource({.http = SapLogon(), .page_size = kPageSize, .format = format})),
          {.name = object},
          std::move(columns),
          SapTruth(set)};
}

Subject ODataV2() {
  Subject subject =
      OData("API_SALES_ORDER_SRV.A_SalesOrderItem", "A_SalesOrderItem", {"Material", "NetAmount"});
  subject.impossible_date = [] { return ODataWithImpossibleDate(false); };
  subject.impossible_text = "2023-02-30T00:00:00";
  return subject;
}

Subject ODataAtom() {
  return OData("API_SALES_ORDER_SRV.A_SalesOrder", "A_SalesOrder",
               {"TransactionCurrency", "LastChangeDate"}, odata::WireFormat::kAtom);
}

Subject ODataOdp() {
  Subject subject = OData("ZORDERS_ODP_SRV.FactsOfZORDERS", "A_SalesOrder",
                          {"TransactionCurrency", "TotalNetAmount"});
  subject.change = ChangeOrders;
  return subject;
}

Subject ODataV4() {
  Subject subject =
      OData("API_SALES.SalesOrderItem", "A_SalesOrderItem", {"Material", "NetAmount"});
  subject.change = ChangeOrders;
  subject.impossible_date = [] { return ODataWithImpossibleDate(true); };
  subject.impossible_text = "2023-02-30T00:00:00";
  return subject;
}

Subject Abap(abap::ReaderKind reader) {
  const auto source = Must(abap::MakeSource(
      {.http = SapLogon(), .reader = reader, .client = "100", .page_size = kPageSize}));
  const auto impossible_date = [source] {
    Sandbox::Get().Control("table", json::parse(R"({"name": "ZIMPOSSIBLE",
        "fields": [{"name": "ID", "type": "CHAR", "length": 4, "key": true},
                   {"name": "DAY", "type": "DATS", "length": 8}],
        "rows": [{"ID": "A", "DAY": "20230230"}]})"));
    return Must(source->Open({.name = "ZIMPOSSIBLE"}, {}));
  };
  return {.source = source,
          .table = {.name = "VBAP"},
          .columns = {"MATNR", "NETWR", "AEDAT"},
          .truth = SapTruth("VBAP"),
          .impossible_date = impossible_date,
          .impossible_text = "20230230"};
}

Subject Ariba() {
  const Sandbox& sandbox = Sandbox::Get();
  sandbox.Control("faults", json::parse(R"({"ariba_second_ms": 0, "ariba_job_ms": 0,
      "ariba_job_records": 10, "ariba_file_records": 6, "ariba_daily_jobs": 100000,
      "ariba_daily_results": 100000, "ariba_daily_synchronous": 100000})"));
  ariba::Settings settings{.http = sandbox.Http(),
                           .realm = "ACME",
                           .api_key = Secret("ariba-key"),
                           .reporting = ariba::Reporting::kProcurement};
  settings.http.token_url = settings.http.url;
  settings.http.client_id = "acme-reporting";
  settings.http.client_secret = Secret("ariba-secret");
  Subject subject{Must(ariba::MakeSource(settings)),
                  {.name = "InvoiceSystemView", .from = ParseTimestamp("2021-12-31").micros},
                  {"StatusString", "TimeUpdated"}};
  subject.truth = [&sandbox](const Names& columns) {
    const json reply = sandbox.Control("ariba/records?template=InvoiceSystemView");
    std::vector<Key> rows;
    for (const json& record : reply["records"]) {
      Key& row = rows.emplace_back();
      for (const std::string& column : columns) row.emplace_back(record[column].get<std::string>());
    }
    return rows;
  };
  subject.change = [&sandbox] {
    // Ariba's times are whole seconds, so the clock moves before and after.
    sandbox.Control("clock", {{"advance", 5}});
    sandbox.Control("ariba/change", {{"insert", 1}, {"update", 2}});
    sandbox.Control("clock", {{"advance", 5}});
  };
  return subject;
}

}  // namespace

std::vector<SourceKind> SourceKinds() {
  return {{"FakeTable", FakeTable},
          {"FakeFeed", FakeFeed},
          {"FakeCursor", FakeCursor},
          {"ODataV2", ODataV2},
          {"ODataAtom", ODataAtom},
          {"ODataOdp", ODataOdp},
          {"ODataV4", ODataV4},
          {"AbapAddon", [] { return Abap(abap::ReaderKind::kAddon); }},
          {"AbapReadTable", [] { return Abap(abap::ReaderKind::kReadTable); }},
          {"Ariba", Ariba}};
}

}  // namespace spile::contract
