#include <thread>

#include "spile/app/demo/starter.h"
#include "spile/cli/handlers.h"
#include "spile/settings/files.h"

namespace spile::cli {
namespace {

constexpr char kDemoFolder[] = "spile-demo";

constexpr char kTotals[] =
    R"(SELECT TransactionCurrency, count(*) AS orders, sum(TotalNetAmount) AS net
    FROM sales.orders GROUP BY ALL ORDER BY ALL)";
constexpr char kDeliveries[] =
    R"(SELECT WAERK, sum(NETWR) AS stored, sum(true_amount(NETWR, WAERK)) AS net
    FROM deliveries.LIKP GROUP BY ALL ORDER BY ALL)";
constexpr char kSpend[] =
    R"(SELECT Region[1].RegionId AS market, count(*) AS requests, sum(Amount)::DECIMAL(18,2) AS usd
    FROM spend.requests WHERE Currency = 'USD' AND market <> '' GROUP BY ALL ORDER BY ALL)";
constexpr char kVanished[] =
    "SELECT SalesOrder, TotalNetAmount, _deleted_at FROM sales.orders_deleted";
constexpr char kBestCustomers[] =
    R"(SELECT s.ConsigneeName AS customer, l.City AS city, count(DISTINCT ShipmentId) AS shipments,
      sum(i.NetAmount)::DECIMAL(18,2) AS eur
    FROM business.ShipmentItem i
    JOIN business.Shipment s USING (ShipmentId)
    JOIN business.CustomerLocation l ON l.CustomerId = s.ConsigneeCustomerAccountId
    WHERE i.CurrencyCode = 'EUR' AND s.ShipmentTypeId <> 'LR' AND year(s.GoodsIssueDate) = 2024
    GROUP BY l.CustomerId, customer, city ORDER BY eur DESC LIMIT 5)";

constexpr char kTrialBalance[] =
    R"(SELECT AccountId, AccountName, sum(Debit)::DECIMAL(18,2) AS debit,
      sum(Credit)::DECIMAL(18,2) AS credit, arg_max(ClosingBalance, FiscalPeriod)::DECIMAL(18,2) AS balance
    FROM books.TrialBalance JOIN books.Account USING (AccountId)
    WHERE CompanyId = '1010' AND FiscalYear = year(current_date - 180)
    GROUP BY ALL ORDER BY ALL)";
constexpr char kDifferences[] = "SELECT count(*) AS differences FROM books.TrialBalanceDifference";
constexpr char kCompany[] = R"({"awkward": true})";

/// Shows a command as it would be typed, and runs it in the demo's project.
Status Show(const Call& demo, const std::string& command, const std::string& select = "") {
  Print(Format("\n$ spile {}{}\n", command, select.empty() ? "" : " \"" + select + '"'));
  SPILE_TRY(FlushOutput());
  Names words = Split(Format("{} --project {}", command, kDemoFolder), ' ');
  if (!select.empty()) words.push_back(select);
  const std::vector<Command> commands = Commands();
  SPILE_ASSIGN(const Arguments arguments, ParseArguments(ProgramCommand(), commands, words));
  Handler* handler = std::ranges::find(commands, arguments.command, &Command::name)->handler;
  SPILE_ASSIGN(const int code, handler({arguments, {}, demo.stop}));
  SPILE_TRY(Context{demo.stop}.Check());
  if (code == kExitDone) return {};
  return Fail(ErrorKind::kData, "the demo stops, because that step failed");
}

/// Changes orders. That also changes their customers, which SAP would note in change documents.
Status ChangeOrders(const app::Sandbox& sandbox, const std::string& state, const Context& context) {
  SPILE_ASSIGN(
      const std::string reply,
      sandbox.Control("change", R"({"insert": 5, "update": 20, "delete": 2})", state, context));
  const Json changed = Json::parse(reply);
  for (const Json& customer : changed.at("customers")) {
    const Json document = {{"class", "DEBI"}, {"id", customer}};
    SPILE_TRY(sandbox.Control("change-document", document.dump(), state, context));
  }
  return {};
}

/// Pays an invoice in SAP, and shows that the clearing arrives though its document is not dated.
Status ShowClearing(const Call& call, const app::Sandbox& sandbox, const std::string& state,
                    const Context& context) {
  SPILE_ASSIGN(
      const std::string reply,
      sandbox.Control("finance/clear", R"({"count": 1, "where": "KOART = 'D' AND SHKZG = 'S'"})",
                      state, context));
  const Json item = Json::parse(reply).at("BSEG").at("updated").at(0);
  Names conditions;
  for (const char* column : {"BUKRS", "BELNR", "GJAHR"}) {
    conditions.push_back(Format("{} = {}", column, Quote(item.at(column).get<std::string>())));
  }
  const std::string invoice = Join(conditions, " AND ");
  const std::string dates = "SELECT BELNR, CPUDT, AEDAT, UPDDT FROM BKPF\n    WHERE " + invoice;
  const std::string clearing = Format(
      "SELECT BELNR, WRBTR, AUGBL AS cleared_by, AUGDT AS cleared_on FROM finance.BSEG\n"
      "    WHERE {} AND KOART = 'D'",
      invoice);

  Print("\nIn SAP, a customer now pays an invoice. The copy still has it as open.\n");
  SPILE_TRY(Show(call, "sql", clearing));
  Print("\nSAP has moved none of the invoice's dates, so no watermark sees that.\n");
  SPILE_TRY(Show(call, "lookup ecc", dates));
  Print("\nspile knows to check BSEG's open items, so the next run brings the clearing.\n");
  SPILE_TRY(Show(call, "run finance"));
  return Show(call, "sql", clearing);
}

Status ShowBuild(const Call& call, const app::TemplateRequest& model) {
  std::string command = "model init " + model.template_name;
  if (model.name != app::TemplateRequest().name) command += " --name " + model.name;
  for (const auto& [name, value] : model.parameters) command += Format(" --set {}={}", name, value);
  SPILE_TRY(Show(call, command));
  return Show(call, "run " + model.name);
}

Status ShowModels(const Call& call) {
  const auto [sales, finance] = app::DemoModels();
  Print("\nA template turns SAP's tables into business tables.\n");
  SPILE_TRY(ShowBuild(call, sales));
  Print("\nWhich customers did we ship the most to in 2024, in euros?\n");
  SPILE_TRY(Show(call, "sql", kBestCustomers));
  Print("\nAnother makes a trial balance of the journal's lines.\n");
  SPILE_TRY(ShowBuild(call, finance));
  SPILE_TRY(Show(call, "sql", kTrialBalance));
  Print("\nEach account and period is checked against SAP's own totals, to the cent.\n");
  SPILE_TRY(Show(call, "sql", kDifferences));
  return Show(call, "model check " + finance.name);
}

/// Serves the demo's project until Ctrl-C, while business goes on in the sandbox.
Result<int> ServeDemo(const Call& demo, const app::Sandbox& sandbox, const std::string& state) {
  constexpr Micros kPause = 15 * kSecond;
  const std::jthread business([&](std::stop_token stop) {
    const Context context{std::move(stop)};
    // A change that fails, as when no open item is left to clear, does no harm.
    do {
      std::ignore = ChangeOrders(sandbox, state, context);
      std::ignore = sandbox.Control("finance/post", R"({"count": 3})", state, context);
      std::ignore = sandbox.Control("finance/clear", R"({"count": 2})", state, context);
    } while (context.Sleep(kPause));
  });
  Print(R"(
Business goes on in SAP, and spile follows it every minute. In the console, choose Mapping, books and
Whole model to see that the trial balance agrees with SAP's totals. Here is its address:

)");
  Call call = demo;
  call.values["--project"] = {kDemoFolder};
  return ServeCommand(call);
}

void PrintNextSteps() {
  Print(Format(R"(
The fictional system has stopped. The copy is a set of Delta tables in {0}/lake. Try:

  spile status --project {0}
  spile model lineage business.Shipment --project {0}
  spile sql "SELECT * FROM business.Customer LIMIT 5" --project {0}

For your own system, run `spile init` in an empty folder.

To see it in the web console, with the system alive and changing, run:

  spile demo --serve
)",
               kDemoFolder));
}

}  // namespace

Result<int> InitCommand(const Call& call) {
  if (call.Has("--profile")) {
    return Fail(ErrorKind::kUsage, "init writes spile.yaml, and takes no --profile");
  }
  SPILE_ASSIGN(const std::string path, app::InitProject(call.ProjectFolder()));
  if (call.json()) {
    PrintJson({{"path", path}});
  } else {
    PrintLine("Wrote " + path);
    PrintLine("Put your system's url and user into it, set S4_PASSWORD, and run `spile check`.");
  }
  return kExitDone;
}

Result<int> DemoCommand(const Call& call) {
  if (call.Has("--project") || call.Has("--profile")) {
    return Fail(ErrorKind::kUsage, "the demo works in ./{}, and takes no --project or --profile",
                kDemoFolder);
  }
  if (call.Has("--port") && !call.Has("--serve"))
    return Fail(ErrorKind::kUsage, "--port needs --serve");
  SPILE_ASSIGN(const auto sandbox, app::Sandbox::Start());
  SPILE_TRY(app::WriteDemoProject(kDemoFolder, sandbox.url));
  PrintLine(Format("A fictional SAP system is running at {}.", sandbox.url));
  PrintLine(Format("{}/spile.yaml says to copy its orders, deliveries, ledger and Ariba requests.",
                   kDemoFolder));
  SPILE_ASSIGN(const auto project, project::Project::Load(kDemoFolder, ""));
  const std::string& state = project.SharedStateFolder();
  // This lifts Ariba's rate limits, so that the demo does not wait for them.
  SPILE_TRY(sandbox.Control("faults", R"({"ariba_second_ms": 0})", state, {call.stop}));
  SPILE_TRY(sandbox.Control("finance", kCompany, state, {call.stop}));

  // In full, because tables left by an earlier demo came from another system.
  const bool again = settings::Exists(Format("{}/lake", kDemoFolder));
  SPILE_TRY(Show(call, again ? "run --full --allow-mass-delete" : "run --full"));
  SPILE_TRY(Show(call, "sql", kTotals));
  SPILE_TRY(Show(call, "sql", kDeliveries));
  SPILE_TRY(Show(call, "sql", kSpend));

  SPILE_TRY(ChangeOrders(sandbox, state, {call.stop}));
  Print(
      "\nIn SAP, 5 orders are now added, 20 changed and 2 deleted. The next run picks that up.\n");
  SPILE_TRY(Show(call, "run"));
  SPILE_TRY(Show(call, "sql", kVanished));
  SPILE_TRY(Show(call, "verify sales deliveries --rows"));

  SPILE_TRY(ShowClearing(call, sandbox, state, {call.stop}));
  SPILE_TRY(ShowModels(call));
  if (call.Has("--serve")) return ServeDemo(call, sandbox, state);
  PrintNextSteps();
  return kExitDone;
}

}  // namespace spile::cli
