#include "spile/cli/handlers.h"

namespace spile::cli {
namespace {

using enum Parameter::Kind;

const Parameter kEscape{"--escape-formulas", kFlag,
                        "In CSV, put ' before text that a spreadsheet would run"};
const Parameter kSource{"SOURCE", kRequired, "A source of the project"};
const Parameter kTable{"TABLE", kRequired, "JOB.TABLE"};
const Parameter kParam{"--param", kRepeated, "An argument of a CDS view or function", "NAME=VALUE"};

std::vector<Command> StartingCommands() {
  return {
      {"demo",
       "Try spile on a fictional SAP system, in ./spile-demo",
       {{"--serve", kFlag, "Then serve its console, with the system alive, until Ctrl-C"},
        {"--port", kOptional, "The console's port; 7745 by default", "PORT"}},
       {"spile demo", "spile demo --serve"},
       DemoCommand},
      {"init",
       "Write a commented spile.yaml",
       {kJson},
       {"spile init", "spile init --project erp"},
       InitCommand},
      {"check",
       "Test sources, their tables and destinations step by step",
       {{"NAME", kOptional, "A source or destination; all if none is named"}, kJson},
       {"spile check", "spile check s4 --profile qa"},
       CheckCommand},
      {"list",
       "Find a source's services and objects",
       {kSource, {"PATTERN", kOptional, "Part of a name, or a whole one with * and ?"}, kFormat},
       {"spile list s4", "spile list s4 SALES", "spile list s4 'API_SALES_ORDER_SRV.*'"},
       ListCommand},
      {"describe",
       "Show an object's key, columns and usable watermarks",
       {kSource,
        {"OBJECT", kRequired, "SERVICE.Set, or just Set if the source's url is one service"},
        kParam,
        kFormat},
       {"spile describe s4 API_SALES_ORDER_SRV.A_SalesOrder"},
       DescribeCommand},
      {"lookup",
       "Run a simple SELECT on the live source",
       {kSource,
        {"SELECT", kRequired, "Columns or count(*), FROM, WHERE, ORDER BY and LIMIT"},
        kParam,
        {"--first-row", kFlag, "Read only the first row"},
        kFormat},
       {R"(spile lookup s4 "SELECT count(*) FROM API_SALES_ORDER_SRV.A_SalesOrder")",
        R"(spile lookup s4 "SELECT * FROM API_BUSINESS_PARTNER.A_Customer" --first-row --json)"},
       LookupCommand},
  };
}

std::vector<Command> CopyingCommands() {
  return {
      {"run",
       "Copy tables or bring them up to date, then build models",
       {kTables,
        kFull,
        {"--failed", kFlag, "Only the tables whose last run did not end well"},
        {"--dry-run", kFlag, "Say what would be read and what that costs, and write nothing"},
        kBackfill,
        kMassDelete,
        kJson},
       {"spile run", "spile run sales --dry-run", "spile run sales.A_SalesOrder --full"},
       RunCommand},
      {"verify",
       "Compare the copy with the source",
       {kTables,
        {"--rows", kFlag, "Compare every value, not just the counts"},
        {"--repair", kFlag, "Mend the rows that differ"},
        {"--where", kOptional, "Compare only the rows that match", "CONDITION"},
        {"--sum", kRepeated, "Give exact totals on both sides", "COLUMNS"},
        {"--by", kRepeated, "Group the totals", "COLUMNS"},
        {"--report", kOptional, "Write totals, versions and times for an auditor", "FILE"},
        {"--spend-quota", kFlag, "Allow reading rows from a source that rations them"},
        kMassDelete,
        kJson},
       {"spile verify", "spile verify sales.A_SalesOrder --repair",
        "spile verify sales.A_SalesOrder --sum TotalNetAmount --by TransactionCurrency"},
       VerifyCommand},
      {"sql",
       "Query the copied tables",
       {{"SELECT", kRequired, "One query in DuckDB's SQL; tables are JOB.TABLE"},
        {"--as-of", kOptional, "Read the tables as they were tagged, or at a time", "TAG|TIME"},
        {"--output", kOptional, "Write a .parquet, .csv or .xlsx file", "FILE"},
        kFormat},
       {R"(spile sql "SELECT count(*) FROM sales.A_SalesOrder")",
        R"(spile sql "SELECT count(*) FROM sales.A_SalesOrder" --as-of close-2025-12)",
        R"(spile sql "FROM sales.A_SalesOrder_deleted" --format csv > deleted.csv)"},
       SqlCommand},
  };
}

std::vector<Command> KeepingCommands() {
  return {
      {"status",
       "Show how fresh each table is",
       {kTables,
        {"--check", kFlag, "Exit 3 if a table was never copied, failed last time or is too old"},
        {"--max-age", kOptional, "How old a table may be, such as 26h", "DURATION"},
        kFormat},
       {"spile status", "spile status sales --check --max-age 26h"},
       StatusCommand},
      {"history",
       "Show past runs and other work on tables, latest first",
       {kTables,
        {"--limit", kOptional, "How many; 50 by default", "N"},
        {"--runs", kFlag, "Show only runs"},
        kFormat},
       {"spile history", "spile history sales.A_SalesOrder --limit 1000 --format csv"},
       HistoryCommand},
      {"position",
       "Show, rewind or forget how far a table has been read",
       {},
       {"spile position show sales.A_SalesOrder"}},
      {"position show",
       "Show where the next run starts",
       {kTable, kJson},
       {"spile position show sales.A_SalesOrder"},
       PositionCommand},
      {"position set",
       "Rewind a table, or adopt one that another tool wrote",
       {kTable, {"VALUE", kRequired, "A time, date or number; or a delta token"}, kJson},
       {"spile position set sales.A_SalesOrder 2025-01-31T00:00:00Z"},
       PositionCommand},
      {"position reset",
       "Make the next run read everything, and end any subscription",
       {kTable, kJson},
       {"spile position reset sales.A_SalesOrder"},
       PositionCommand},
      {"maintain",
       "Compact small files and remove unused ones",
       {kTables,
        {"--retain", kOptional, "Keep unused files this long; 7d by default", "DURATION"},
        {"--force", kFlag, "Allow less than 7d"},
        {"--dry-run", kFlag, "Say what would be done, and write nothing"},
        kJson},
       {"spile maintain", "spile maintain sales --retain 30d --dry-run"},
       MaintainCommand},
  };
}

}  // namespace

Command ProgramCommand() {
  return {"spile",
          "Copies data out of SAP into a lakehouse, keeps it current and answers SQL on it.",
          {{"--project", kOptional, "The project's folder; the current one by default", "DIR"},
           {"--profile", kOptional, "Lay spile.NAME.yaml over the project", "NAME"},
           {"--verbose", kFlag, "Show each request and decision on stderr"},
           {"--version", kFlag, "Print the version and exit"}},
          {"spile demo", "spile init && spile check && spile run",
           R"(spile sql "SELECT count(*) FROM sales.A_SalesOrder")", "spile run --help"}};
}

std::vector<Command> Commands() {
  std::vector<Command> commands;
  for (const auto& group :
       {StartingCommands(), AddCommands(), ImportCommands(), CopyingCommands(), ModelCommands(),
        KeepingCommands(), TagCommands(), EraseCommands(), ServeCommands(), ClusterCommands(),
        DbtCommands(), SetupCommands(), SupportCommands()}) {
    commands.append_range(group);
  }
  for (Command& command : commands) {
    std::vector<Parameter>& parameters = command.parameters;
    if (command.Takes(kFormat.name)) parameters.insert(parameters.end(), {kJson, kEscape});
  }
  return commands;
}

}  // namespace spile::cli
