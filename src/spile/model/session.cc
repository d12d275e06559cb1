#include "spile/model/session.h"

#include <arrow/type.h>
#include <unistd.h>

#include "spile/catalog/true_amount.h"
#include "spile/model/dependencies.h"
#include "spile/sql/confine.h"

namespace spile::model {
namespace {

/// What does not fit is spilled to disk.
constexpr int64_t kMemoryLimit = 1'200'000'000;

/// DuckDB divides decimals as doubles. This divides whole numbers, and rounds half away from zero.
constexpr char kQuotientMacros[] = R"(
  CREATE MACRO _spile_nanos(x) AS CASE
    WHEN typeof(x) IN ('FLOAT', 'DOUBLE', 'VARCHAR') OR x <> x::DECIMAL(28,9)
    THEN error('quotient takes integers, and decimals of up to nine places')
    ELSE (x::DECIMAL(28,9) * 1000000000)::HUGEINT END;
  CREATE MACRO quotient(a, b) AS
    ((2000000 * abs(_spile_nanos(a)) + abs(_spile_nanos(b))) // (2 * abs(_spile_nanos(b)))
     * sign(a) * sign(b))::DECIMAL(32,0) * 0.000001)";

}  // namespace

Result<std::unique_ptr<Session>> Session::Open(Definition model, Inputs inputs,
                                               const std::string& spill_folder, Reach reach) {
  std::unique_ptr<Session> session(new Session);
  session->model_ = std::move(model);
  session->inputs_ = std::move(inputs);
  session->reach_ = reach;
  session->scratch_folder_ = Format("{}/{}-{}", spill_folder, getpid(), RandomUuid());
  session->inputs_.folders.push_back(session->scratch_folder_);
  SPILE_ASSIGN(session->database_,
               sql::Database::Open({.spill_folder = spill_folder, .memory_bytes = kMemoryLimit}));
  SPILE_TRY(session->database_->Execute("SET preserve_insertion_order = false", {}));
  for (const std::string& macro : Split(kQuotientMacros, ';')) {
    SPILE_TRY(session->database_->Execute(macro, {}));
  }
  SPILE_TRY(sql::Confine(*session->database_, session->inputs_.folders, {}));
  return session;
}

Result<Input*> Session::Source(const std::string& name, const Context& context) {
  if (!opened_.contains(name)) Substitute(name, inputs_.open(name, context));
  SPILE_ASSIGN(const auto input, opened_.at(name).input);
  return input.get();
}

Result<Schema> Session::Columns(const std::string& name, const Context& context) {
  SPILE_ASSIGN(Input* const input, Source(name, context));
  return input->Columns(*database_, context);
}

Result<InputVersion> Session::Peek(const std::string& name, const Context& context) const {
  return inputs_.open(name, context).transform(&Input::version);
}

Result<std::string> Session::AllVersionsOf(const std::string& name, const Context& context) {
  SPILE_ASSIGN(const Input* const input, Source(name, context));
  std::string other = name + " (all versions)";
  if (opened_.contains(other)) return other;
  auto versions = input->AllVersions();
  if (!versions)
    return Fail(ErrorKind::kUsage, "{} is no history, so it has no old versions", name);
  Substitute(other, std::move(versions));
  return other;
}

const Provenance& Session::ProvenanceOf(const std::string& name, const Context& context) {
  if (!provenances_.contains(name)) {
    provenances_[name] =
        OwnTable(name) != nullptr ? Provenance{model_} : inputs_.provenance(name, context);
  }
  return provenances_.at(name);
}

Result<std::string> Session::View(const std::string& name, const Names& columns,
                                  const Context& context) {
  SPILE_ASSIGN(Input* const input, Source(name, context));
  Names& shown = opened_.at(name).shown;
  Names wanted = shown;
  AddMissing(wanted, columns);
  if (wanted.empty()) {
    SPILE_ASSIGN(const Schema schema, Columns(name, context));
    wanted = {schema->field(0)->name()};
  }
  const size_t dot = name.find('.');
  const std::string owner =
      sql::Identifier(dot == std::string::npos ? "main" : name.substr(0, dot));
  std::string view = owner + "." + sql::Identifier(AliasOf(name));
  if (wanted == shown) return view;
  SPILE_ASSIGN(const std::string relation,
               input->Relation(reach_ == Reach::kRows ? wanted : Names(), *database_, context));
  SPILE_TRY(database_->Execute("CREATE SCHEMA IF NOT EXISTS " + owner, context));
  SPILE_TRY(database_->Execute(Format("CREATE OR REPLACE VIEW {} AS SELECT {} FROM {}", view,
                                      sql::Identifiers(wanted), relation),
                               context));
  shown = std::move(wanted);
  return view;
}

void Session::Substitute(const std::string& name, Result<std::shared_ptr<Input>> input) {
  opened_.insert_or_assign(name, Opened{std::move(input)});
}

Status Session::DefineTrueAmount(const Context& context) {
  SPILE_ASSIGN(const std::string name, CurrenciesOf(model_, known()));
  SPILE_ASSIGN(const Schema schema, Columns(name, context));
  Names fields;
  for (const char* wanted : {"CURRKEY", "CURRDEC"}) {
    const auto field = FindField(*schema, wanted);
    if (!field) return Fail(ErrorKind::kUsage, "true_amount needs {} in {}", wanted, name);
    fields.push_back(field->name());
  }
  SPILE_ASSIGN(const std::string view, View(name, fields, context));
  const std::string currencies =
      Format("(SELECT CURRKEY, CURRDEC::INTEGER AS CURRDEC FROM {})", view);
  return database_->Execute(
      Format("CREATE MACRO IF NOT EXISTS {}{}", kTrueAmount, TrueAmount(currencies)), context);
}

const TableSpec* Session::OwnTable(const std::string& name) const {
  const std::string prefix = model_.name + ".";
  return name.starts_with(prefix) ? Named(model_.tables, name.substr(prefix.size())) : nullptr;
}

}  // namespace spile::model
