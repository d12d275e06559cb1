#include "spile/model/session.h"

#include <arrow/type.h>
#include <unistd.h>

#include "spile/model/dependencies.h"
#include "spile/model/table_sql.h"
#include "spile/sql/confine.h"

namespace spile::model {
namespace {

/// What does not fit is spilled to disk.
constexpr int64_t kMemoryLimit = 1'200'000'000;

/// The name in SQL of a source's view or shape. Creates its schema.
Result<std::string> PlaceFor(const std::string& source, sql::Database& database,
                             const Context& context) {
  const size_t dot = source.find('.');
  if (dot == std::string::npos) return R"("main".)" + sql::Identifier(source);
  const std::string owner = sql::Identifier(source.substr(0, dot));
  SPILE_TRY(database.Execute("CREATE SCHEMA IF NOT EXISTS " + owner, context));
  return owner + "." + sql::Identifier(AliasOf(source));
}

}  // namespace

Result<std::unique_ptr<Session>> Session::Open(Definition model, Inputs inputs,
                                               const std::string& spill_folder, Reach reach) {
  std::unique_ptr<Session> session(new Session);
  session->model_ = WithParameters(std::move(model));
  session->inputs_ = std::move(inputs);
  session->reach_ = reach;
  session->scratch_folder_ = Format("{}/{}-{}", spill_folder, getpid(), RandomUuid());
  session->inputs_.folders.push_back(session->scratch_folder_);
  Names setup = {"SET preserve_insertion_order = false",
                 // A join with up to so many keys then skips the row groups that hold none of them.
                 "SET dynamic_or_filter_threshold = 20000"};
  setup.append_range(sql::Confinement(session->inputs_.folders));
  SPILE_ASSIGN(session->database_,
               sql::Database::Open(
                   {.spill_folder = spill_folder, .memory_bytes = kMemoryLimit, .setup = setup}));
  return session;
}

void Session::Expect(std::optional<int64_t> rows) const {
  constexpr int64_t kManyRows = 2 * kRowsPerGroup;  // With fewer, a second thread has no work.
  if (prepare_ && rows.value_or(kManyRows) >= kManyRows) prepare_();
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
  SPILE_ASSIGN(const Schema schema, Columns(name, context));
  Opened& opened = opened_.at(name);
  Names wanted = opened.shown;
  AddMissing(wanted, columns);
  if (wanted.empty()) wanted = {schema->field(0)->name()};
  if (wanted == opened.shown) return opened.view;
  SPILE_ASSIGN(
      const std::string relation,
      (*opened.input)->Relation(reach_ == Reach::kRows ? wanted : Names(), *database_, context));
  SPILE_TRY(DefineView(name, wanted, relation, context));
  opened.shown = std::move(wanted);
  opened.narrowed = false;
  return opened.view;
}

Status Session::Narrow(const std::string& name, const Names& columns, const std::string& rows,
                       const Context& context) {
  SPILE_TRY(DefineView(name, columns, rows, context));
  opened_.at(name).shown.clear();
  opened_.at(name).narrowed = true;
  return {};
}

Status Session::EndNarrowing() {
  for (auto& [name, opened] : opened_) {
    if (!opened.narrowed) continue;
    SPILE_TRY(database_->Execute("DROP VIEW " + opened.view, {}));
    opened.narrowed = false;
  }
  return {};
}

Status Session::DefineView(const std::string& name, const Names& columns, const std::string& rows,
                           const Context& context) {
  SPILE_ASSIGN(const Schema schema, Columns(name, context));
  std::string& view = opened_.at(name).view;
  if (view.empty()) {
    SPILE_ASSIGN(view, PlaceFor(name, *database_, context));
  }
  // The other columns stand in their places, since a query may go by position or exclude one.
  const auto item = [&](const std::string& column) {
    return (Contains(columns, column) ? "" : "NULL AS ") + sql::Identifier(column);
  };
  return database_->Execute(Format("CREATE OR REPLACE VIEW {} AS SELECT {} FROM {}", view,
                                   JoinEach(schema->field_names(), ", ", item), rows),
                            context);
}

void Session::Substitute(const std::string& name, Result<std::shared_ptr<Input>> input) {
  opened_.insert_or_assign(name, Opened{std::move(input)});
}

Status Session::DefineFunctions(std::string_view sql, const Context& context) {
  for (const SqlFunction* function : FunctionsIn(sql)) {
    if (Contains(functions_, function->name)) continue;
    SqlFunction::Copies copies;
    for (const SqlFunction::Read& read : function->reads) {
      const auto copy = CopyInSql(*function, read, context);
      if (!copy && read.optional && copy.error().kind == ErrorKind::kNotFound) continue;
      if (!copy) return WithContext(read.table + " cannot be read", copy.error());
      copies[read.table] = *copy;
    }
    SPILE_ASSIGN(const std::string body, function->body(copies, *database_, context));
    SPILE_TRY(function->Define(function->name, body, *database_, context));
    functions_.push_back(function->name);
  }
  return {};
}

Result<std::string> Session::CopyInSql(const SqlFunction& function, const SqlFunction::Read& read,
                                       const Context& context) {
  SPILE_ASSIGN(const std::string name, CopyFor(function, read.table, model_, known()));
  SPILE_ASSIGN(const Schema schema, Columns(name, context));
  Names fields;
  for (const std::string& wanted : read.fields) {
    const auto field = FindField(*schema, wanted);
    if (!field) return Fail(ErrorKind::kUsage, "{} needs {} in {}", function.name, wanted, name);
    fields.push_back(field->name());
  }
  const auto client = FindField(*schema, "MANDT");
  if (client) fields.push_back(client->name());
  SPILE_ASSIGN(std::string view, View(name, fields, context));
  if (!client) return view;
  SPILE_ASSIGN(const auto clients, database_->Rows("SELECT DISTINCT MANDT FROM " + view, context));
  if (clients.size() <= 1) return view;
  return Fail(ErrorKind::kUsage, "{} has several clients, and {} needs one", name, function.name);
}

Result<sql::Database*> Session::Shapes(std::string_view sql, const Names& sources,
                                       const Context& context) {
  if (!shapes_) {
    SPILE_ASSIGN(shapes_, sql::Database::OpenForPlanning());
  }
  for (const SqlFunction* function : FunctionsIn(sql)) {
    SPILE_TRY(function->Define(function->name, function->stand_in, *shapes_, context));
  }
  const auto declaration = [](const auto& field) {
    return sql::Identifier(field->name()) + " " + sql::TypeSql(*field->type());
  };
  for (const std::string& name : sources) {
    SPILE_ASSIGN(const Schema schema, Columns(name, context));
    if (opened_.at(name).has_shape) continue;
    SPILE_ASSIGN(const std::string table, PlaceFor(name, *shapes_, context));
    SPILE_TRY(shapes_->Execute(Format("CREATE OR REPLACE TABLE {} ({})", table,
                                      JoinEach(schema->fields(), ", ", declaration)),
                               context));
    opened_.at(name).has_shape = true;
  }
  return shapes_.get();
}

const TableSpec* Session::OwnTable(const std::string& name) const {
  const std::string prefix = model_.name + ".";
  return name.starts_with(prefix) ? Named(model_.tables, name.substr(prefix.size())) : nullptr;
}

}  // namespace spile::model
