#include "spile/catalog/functions.h"

#include <cctype>

#include "spile/catalog/exchange_rates.h"
#include "spile/catalog/fiscal_calendar.h"
#include "spile/sql/scalar_function.h"
#include "spile/sql/temporary_table.h"

namespace spile {
namespace {

using Copies = SqlFunction::Copies;
using Arguments = std::span<const sql::ScalarFunction::Argument>;
using Answer = Result<std::optional<Int128>>;
using enum sql::ScalarFunction::Parameter;

/// A date as the number YYYYMMDD.
constexpr char kDayNumber[] =
    "(year(on_date::DATE) * 10000 + month(on_date::DATE) * 100 + day(on_date::DATE))";

/// Defines `_spile_nanos`, which gives an exact number in billionths.
Status DefineNanos(sql::Database& database, const Context& context) {
  return database.Execute(R"(CREATE MACRO IF NOT EXISTS _spile_nanos(x, caller) AS CASE
      WHEN typeof(x) IN ('FLOAT', 'DOUBLE', 'VARCHAR') OR x <> x::DECIMAL(28,9)
      THEN error(caller || ' takes integers, and decimals of up to nine places')
      ELSE (x::DECIMAL(28,9) * 1000000000)::HUGEINT END)",
                          context);
}

/// Defines a function that gives a currency's decimals, and returns its name. As a subquery, TCURX
/// would be planned and read anew for each amount.
Result<std::string> DefineDecimals(const std::string& tcurx, sql::Database& database,
                                   const Context& context) {
  SPILE_ASSIGN(const auto rows,
               database.Rows(Format("SELECT DISTINCT CURRKEY, CURRDEC::INTEGER FROM {} "
                                    "WHERE CURRKEY IS NOT NULL AND CURRDEC IS NOT NULL",
                                    tcurx),
                             context));
  std::map<std::string, Int128, std::less<>> decimals;
  for (const sql::Row& row : rows) {
    if (decimals.emplace(*row[0], *ParseInteger(*row[1])).second) continue;
    return Fail(ErrorKind::kUsage, "TCURX gives {} two numbers of decimals", Abbreviate(*row[0]));
  }
  const auto find = [decimals = std::move(decimals)](Arguments arguments) -> Answer {
    const auto found = decimals.find(arguments[0].text);
    return found == decimals.end() ? 2 : found->second;
  };
  std::string name = sql::TemporaryName();
  SPILE_TRY(database.Define({name, {kText}, find}));
  return name;
}

Result<std::string> TrueAmount(const Copies& copies, sql::Database& database,
                               const Context& context) {
  SPILE_ASSIGN(const std::string decimals_of,
               DefineDecimals(copies.at("TCURX"), database, context));
  // The stored digits count minor units, wherever the column puts its point. A product or a double
  // has other digits, so the type is checked. Division and `power` would give doubles.
  return Format(
      R"(CASE
      WHEN typeof(amount) NOT LIKE 'DECIMAL(%,' || decimals || ')' THEN error(
        'true_amount takes an amount column or its sum, not ' || typeof(amount) ||
        '; if the column itself has other than two decimals, add an argument such as decimals := 3')
      WHEN currency IS NOT NULL THEN CASE {0}(currency)
        WHEN decimals THEN amount::DECIMAL(38,5)
        ELSE replace(amount::VARCHAR, '.', '')::HUGEINT::DECIMAL(38,0) *
          (CASE {0}(currency)
            WHEN 0 THEN 1 WHEN 1 THEN 0.1 WHEN 2 THEN 0.01 WHEN 3 THEN 0.001 WHEN 4 THEN 0.0001
            WHEN 5 THEN 0.00001 ELSE error('TCURX gives ' || currency || ' over five decimals')
          END)::DECIMAL(6,5)
        END
      END)",
      decimals_of);
}

/// The quotient of two numbers of one scale, cut after 19 decimals. Null if the divisor is zero.
Answer DivideExactly(Arguments arguments) {
  if (arguments[1].integer == 0) return std::nullopt;
  return Fraction{arguments[0].integer, arguments[1].integer}.Cut(19);
}

/// DuckDB divides decimals as doubles. These divide whole numbers, and round half away from zero.
Result<std::string> Quotient(const Copies& /*copies*/, sql::Database& database,
                             const Context& context) {
  const std::string divide = sql::TemporaryName();
  SPILE_TRY(DefineNanos(database, context));
  SPILE_TRY(database.Define({divide, {kInteger, kInteger}, DivideExactly}));
  return Format(
      "((2000000 * abs({0}) + abs({1})) // (2 * abs({1})) * sign(a) * sign(b))::DECIMAL(32,0) * "
      "0.000001, "
      "(a, b, places) AS round(CASE WHEN places > 18 THEN error('quotient gives up to 18 places') "
      "ELSE {2}({0}, {1})::DECIMAL(38,0) * 0.0000000000000000001 END, places)",
      "_spile_nanos(a, 'quotient')", "_spile_nanos(b, 'quotient')", divide);
}

Result<std::string> ConvertCurrency(const Copies& copies, sql::Database& database,
                                    const Context& context) {
  SPILE_ASSIGN(auto rates, ExchangeRates::Read(copies, database, context));
  const auto convert =
      [rates = std::make_shared<ExchangeRates>(std::move(rates))](Arguments arguments) -> Answer {
    return rates->Convert(arguments[0].integer,
                          {std::string(arguments[4].text), std::string(arguments[1].text),
                           std::string(arguments[2].text)},
                          static_cast<int>(arguments[3].integer));
  };
  const std::string name = sql::TemporaryName();
  SPILE_TRY(DefineNanos(database, context));
  SPILE_TRY(database.Define({name, {kInteger, kText, kText, kInteger, kText}, convert}));
  return Format(
      "{}(_spile_nanos(amount, 'convert_currency'), from_currency, to_currency, {}, rate_type)"
      "::DECIMAL(38,0) * 0.00001",
      name, kDayNumber);
}

template <int FiscalPeriod::* kPart>
Result<std::string> FiscalPart(const Copies& copies, sql::Database& database,
                               const Context& context) {
  SPILE_ASSIGN(auto calendar, FiscalCalendar::Read(copies, database, context));
  const auto find = [calendar = std::move(calendar)](Arguments arguments) -> Answer {
    SPILE_ASSIGN(const auto period, calendar.PeriodOf(static_cast<int>(arguments[0].integer),
                                                      std::string(arguments[1].text)));
    return period.transform([](const FiscalPeriod& found) { return Int128{found.*kPart}; });
  };
  const std::string name = sql::TemporaryName();
  SPILE_TRY(database.Define({name, {kInteger, kText}, find}));
  return Format("{}({}, variant)::INTEGER", name, kDayNumber);
}

/// The terms are alternatives, of which the last is the net one.
constexpr char kDueDate[] =
    R"(baseline::DATE + CASE WHEN is_credit AND coalesce(invoice, '') = '' THEN 0
    ELSE coalesce(nullif(days3::INTEGER, 0), nullif(days2::INTEGER, 0), days1::INTEGER, 0) END)";

const std::vector<SqlFunction>& AllFunctions() {
  static const SqlFunction::Read tcurx{"TCURX", {"CURRKEY", "CURRDEC"}};
  static const std::vector<SqlFunction::Read> calendar = {
      {"T009", {"PERIV", "XKALE", "XJABH"}},
      {"T009B", {"PERIV", "BDATJ", "BUMON", "BUTAG", "POPER", "RELJR"}, true}};
  static const std::vector<SqlFunction> functions = {
      {kTrueAmount,
       "(amount, currency, decimals := 2)",
       {tcurx},
       TrueAmount,
       "hash('true_amount', amount, currency)::DECIMAL(38,5)"},
      {"quotient",
       "(a, b)",
       {},
       Quotient,
       "hash('quotient', a, b)::DECIMAL(38,6), "
       "(a, b, places) AS round(hash('quotient', a, b)::DECIMAL(38,19), places)"},
      {"convert_currency",
       "(amount, from_currency, to_currency, on_date, rate_type := 'M')",
       {{"TCURR", {"KURST", "FCURR", "TCURR", "GDATU", "UKURS"}},
        tcurx,
        {"TCURF", {"KURST", "FCURR", "TCURR", "GDATU", "FFACT", "TFACT", "ABWCT", "ABWGA"}},
        {"TCURV", {"KURST", "XINVR", "BWAER", "XBWRL"}}},
       ConvertCurrency,
       "hash('convert_currency', amount, from_currency, to_currency, on_date, rate_type)"
       "::DECIMAL(38,5)",
       /*serves_other_systems=*/true},
      {"fiscal_year", "(on_date, variant)", calendar, FiscalPart<&FiscalPeriod::year>,
       "hash('fiscal_year', on_date, variant)::INTEGER"},
      {"fiscal_period", "(on_date, variant)", calendar, FiscalPart<&FiscalPeriod::period>,
       "hash('fiscal_period', on_date, variant)::INTEGER"},
      {"due_date",
       "(baseline, days1, days2, days3, is_credit := false, invoice := '')",
       {},
       [](const Copies&, sql::Database&, const Context&) { return Result<std::string>(kDueDate); },
       kDueDate}};
  return functions;
}

/// `sql` is in lower case.
bool Calls(std::string_view sql, std::string_view function) {
  for (size_t at = sql.find(function); at != std::string_view::npos;
       at = sql.find(function, at + 1)) {
    const auto before = static_cast<unsigned char>(at == 0 ? ' ' : sql[at - 1]);
    const size_t after = sql.find_first_not_of("\" \t\r\n", at + function.size());
    if (std::isalnum(before) == 0 && before != '_' && after < sql.size() && sql[after] == '(') {
      return true;
    }
  }
  return false;
}

}  // namespace

Status SqlFunction::Define(const std::string& called, std::string_view macro_body,
                           sql::Database& database, const Context& context) const {
  return database.Execute(
      Format("CREATE MACRO IF NOT EXISTS {}{} AS {}", called, parameters, macro_body), context);
}

std::string SqlFunction::Failing(std::string_view message) {
  return Format("error({})", Quote(message));
}

std::vector<const SqlFunction*> FunctionsIn(std::string_view sql) {
  const std::string lower = Lower(sql);
  std::vector<const SqlFunction*> called;
  for (const SqlFunction& function : AllFunctions()) {
    if (Calls(lower, function.name)) called.push_back(&function);
  }
  return called;
}

}  // namespace spile
