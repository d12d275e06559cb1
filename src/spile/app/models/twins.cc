#include "spile/app/models/twins.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <arrow/type.h>

#include "spile/app/models/files.h"
#include "spile/model/amounts.h"
#include "spile/strategy/chooser.h"

namespace spile::app {
namespace {

using model::FieldInSql;

/// "Posting Date in the Document" becomes PostingDateInTheDocument.
std::string NameFromLabel(std::string_view label) {
  std::string name;
  bool begins_word = true;
  for (const unsigned char sign : label) {
    const bool is_letter = sign >= 0x80 || std::isalnum(sign) != 0;
    if (is_letter) name += static_cast<char>(begins_word ? std::toupper(sign) : sign);
    begins_word = !is_letter && sign != '\'';
  }
  return name;
}

/// A table that a twin may join, under the name that the model has for it.
struct Helper {
  std::string source;
  Projection projection;
};

using HelperNamed = std::function<Result<std::optional<Helper>>(const std::string& sap_table)>;

class TwinWriter {
 public:
  TwinWriter(const TableName& copy, const Projection& projection, const ModelTemplate& chosen,
             const HelperNamed& helper, Names& notes)
      : projection_(projection), chosen_(chosen), helper_(helper), notes_(notes) {
    table_ = {
        .name = copy.table, .description = projection.description().label, .from = copy.ToString()};
  }

  Result<model::TableSpec> Write(bool has_key) {
    const auto columns = SelectColumns(projection_.description().columns, projection_.columns);
    for (const Column& column : *columns) ++uses_[Lower(NameFromLabel(column.label))];
    for (const Column& column : *columns) {
      if (column.type->num_fields() > 0) continue;  // A model's column cannot hold it.
      model::ColumnSpec spec{NameOf(column), Own(column.name)};
      spec.description =
          Format("{}{}{}", column.label, column.label.empty() ? "" : ": ", column.name);
      SPILE_TRY(MakeTrue(column, spec));
      const std::string name = Add(std::move(spec));
      if (has_key && Contains(projection_.key(), column.name)) table_.key.push_back(name);
      SPILE_TRY(AddText(column, name));
    }
    if (table_.key.size() != projection_.key().size()) table_.key.clear();
    if (!stored_.empty()) {
      notes_.push_back(
          Format("in {}, the currency of {} is not copied, so their names end in AsStored",
                 table_.name, Abbreviate(Join(stored_, ", "))));
    }
    return std::move(table_);
  }

 private:
  std::string Own(const std::string& field) const {
    return FieldInSql(table_.name, projection_.NameOf(field));
  }

  /// Labels repeat within a table. Each of those gets its field's name too.
  std::string NameOf(const Column& column) {
    const std::string name = NameFromLabel(column.label);
    if (name.empty()) return projection_.NameOf(column.name);
    return uses_[Lower(name)] == 1 ? name : name + "_" + project::SanitizeName(column.name);
  }

  /// Returns the name that the column got.
  std::string Add(model::ColumnSpec spec) {
    while (Named(table_.columns, spec.name) != nullptr) spec.name += "_";
    return table_.columns.emplace_back(std::move(spec)).name;
  }

  /// A field of the one row of `sap_table` whose key has the values of `matches`, or else of this
  /// table's fields of the same names. Nothing if it cannot be reached.
  Result<std::optional<std::string>> LookUp(const std::string& sap_table, const std::string& field,
                                            const std::string& alias,
                                            const std::map<std::string, std::string>& matches) {
    SPILE_ASSIGN(const auto helper, helper_(sap_table));
    if (!helper || !Contains(helper->projection.columns, field)) return std::nullopt;
    Names tests;
    for (const std::string& part : helper->projection.key()) {
      const Column& column = **FindColumn(helper->projection.description().columns, part);
      if (column.source_type.starts_with("CLNT")) continue;  // A source has one client.
      if (!matches.contains(part) && !Contains(projection_.columns, part)) return std::nullopt;
      tests.push_back(Format("{} = {}", FieldInSql(alias, helper->projection.NameOf(part)),
                             matches.contains(part) ? matches.at(part) : Own(part)));
    }
    if (tests.empty()) return std::nullopt;
    if (!std::ranges::contains(table_.joins, alias, &model::JoinSpec::alias)) {
      table_.joins.push_back({.alias = alias, .table = helper->source, .on = Join(tests, " AND ")});
    }
    return FieldInSql(alias, helper->projection.NameOf(field));
  }

  Status MakeTrue(const Column& column, model::ColumnSpec& spec) {
    const auto amount = projection_.description().amounts.find(column.name);
    if (amount == projection_.description().amounts.end()) return {};
    const auto& [owner, field, decimals] = amount->second;
    std::optional<std::string> currency;
    if (owner != projection_.description().name) {
      SPILE_ASSIGN(currency, LookUp(owner, field, "currency_" + project::SanitizeName(owner), {}));
    } else if (Contains(projection_.columns, field)) {
      currency = Own(field);
    }
    SPILE_ASSIGN(const auto tcurx, helper_("TCURX"));
    if (currency && tcurx && ScaleOf(*column.type) == decimals) {
      spec.value = Format("{}({}, {}{})", kTrueAmount, spec.value, *currency,
                          decimals == 2 ? "" : Format(", decimals := {}", decimals));
      return {};
    }
    spec.name += "AsStored";
    spec.allow_unscaled = true;
    stored_.push_back(column.name);
    return {};
  }

  Status AddText(const Column& column, const std::string& name) {
    for (const TextTable& texts : chosen_.texts) {
      if (!Contains(texts.codes, column.name) || texts.table == projection_.description().name) {
        continue;
      }
      const std::string alias = "text_" + project::SanitizeName(column.name);
      SPILE_ASSIGN(const auto text,
                   LookUp(texts.table, texts.text, alias,
                          {{texts.key, Own(column.name)}, {texts.language, "$language"}}));
      if (text) Add({name + "Text", *text});
    }
    return {};
  }

  const Projection& projection_;
  const ModelTemplate& chosen_;
  const HelperNamed& helper_;
  Names& notes_;
  model::TableSpec table_;
  std::map<std::string, int> uses_;  ///< Of each name from a label, in lower case.
  Names stored_;                     ///< The amounts that stay as SAP stores them.
};

Result<Projection> ProjectionOf(Workspace& workspace, const TableName& table,
                                const Context& context) {
  SPILE_ASSIGN(const TableJob job, workspace.Job(table));
  auto projection = OpenProjection(job.settings, *job.source, context);
  return projection ? projection : WithContext(table.ToString(), projection.error());
}

}  // namespace

Result<std::vector<TableName>> CopiesToTwin(const project::Project& project,
                                            const TemplateRequest& request) {
  const auto given = request.parameters.find("tables");
  Names selectors;
  for (const std::string& name :
       Split(given != request.parameters.end() ? given->second : request.job, ',')) {
    if (!Trim(name).empty()) selectors.emplace_back(Trim(name));
  }
  SPILE_ASSIGN(std::vector<TableName> copies, project.Select(selectors));
  std::erase_if(copies, [&](const TableName& copy) {
    return !request.source.empty() && project.SourceOf(copy) != request.source;
  });
  if (copies.empty()) {
    return Fail(ErrorKind::kUsage, "the project copies no table yet; add some with `spile add`");
  }
  for (const TableName& copy : copies) {
    if (project.SourceOf(copy) == project.SourceOf(copies.front()).value_or("")) continue;
    return Fail(
        ErrorKind::kUsage,
        "the twins of a model are of one source; choose it with --source, or a job with --job");
  }
  return copies;
}

Result<Twins> Twins::Describe(Workspace& workspace, const std::vector<TableName>& copies,
                              const ModelTemplate& chosen, const Context& context) {
  Twins twins(workspace, chosen);
  for (const TableName& name : copies) {
    SPILE_ASSIGN(Projection projection, ProjectionOf(workspace, name, context));
    SPILE_ASSIGN(const TableSettings settings, workspace.project().Table(name));
    twins.copies_.emplace_back(name, std::move(projection), settings.write != Write::kAppend);
  }
  return twins;
}

Names Twins::Helpers() const {
  Names helpers;
  for (const Copy& copy : copies_) {
    for (const auto& [name, amount] : copy.projection.Amounts()) {
      AddMissing(helpers, Names{"TCURX", amount.currency_table});
    }
    for (const TextTable& texts : chosen_->texts) {
      if (Except(texts.codes, copy.projection.columns) == texts.codes) continue;
      AddMissing(helpers, {&texts.table, 1});
    }
  }
  return helpers;
}

Status Twins::AddTo(ModelDraft& draft, const model::Bindings& bindings,
                    const Context& context) const {
  const project::Project& project = workspace_->project();
  SPILE_ASSIGN(const TableJob job, workspace_->Job(copies_.front().name));
  std::map<std::string, Helper> helpers;
  const HelperNamed helper = [&](const std::string& table) -> Result<std::optional<Helper>> {
    const auto bound = bindings.find(Lower(table));
    if (bound == bindings.end()) return std::nullopt;
    if (helpers.contains(table)) return helpers[table];
    const TableName name = ParseTableName(bound->second);
    SPILE_ASSIGN(const TableSettings settings, name.job == draft.new_job
                                                   ? TableSettings{.object = {table}}
                                                   : project.Table(name));
    if (settings.write == Write::kAppend) return std::nullopt;  // Its key repeats.
    SPILE_ASSIGN(Projection projection, OpenProjection(settings, *job.source, context));
    return helpers[table] = {bound->second, std::move(projection)};
  };
  draft.definition.parameters["language"] = chosen_->model.parameters.at("language");
  for (const Copy& copy : copies_) {
    SPILE_ASSIGN(model::TableSpec twin,
                 TwinWriter(copy.name, copy.projection, *chosen_, helper, draft.notes)
                     .Write(copy.has_unique_key));
    if (Named(draft.definition.tables, twin.name) != nullptr) twin.name += "_" + copy.name.job;
    EscapeForeignText(twin);
    draft.definition.tables.push_back(std::move(twin));
  }
  return {};
}

}  // namespace spile::app
