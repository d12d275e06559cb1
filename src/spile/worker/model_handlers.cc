#include "spile/app/models/models.h"
#include "spile/worker/handlers.h"
#include "spile/worker/rows.h"

namespace spile::server {
namespace {

Result<model::Definition> ModelOf(const Inquiry& inquiry) {
  const Node* definition = inquiry.body.Find("definition");
  if (definition == nullptr) return app::FindModel(inquiry.workspace, inquiry.name);
  return app::ParseModel(inquiry.name, ToJson(*definition).text());
}

/// As `MODEL.TABLE`.
std::string InModel(const model::Definition& model, const std::string& table) {
  return table.empty() || table.contains('.') ? table : model.name + "." + table;
}

Json ProblemsJson(const model::Definition& model, const model::Problems& problems) {
  return Json::Array(problems, [&](const model::Problem& problem) {
    return Json::Object({{"severity", problem.IsError() ? "error" : "warning"},
                         {"kind", problem.kind},
                         {"table", InModel(model, problem.table)},
                         {"column", problem.part.empty() ? Json() : Json(problem.part)},
                         {"message", Redact(problem.message)},
                         {"fix", Redact(problem.fix)}});
  });
}

Result<Json> CheckMapping(const Inquiry& inquiry) {
  SPILE_ASSIGN(const model::Definition model, ModelOf(inquiry));
  SPILE_ASSIGN(const std::string table, inquiry.body.Text("table", ""));
  SPILE_ASSIGN(const auto problems,
               app::CheckModel(inquiry.workspace, model, table, inquiry.context));
  return Json::Object({{"problems", ProblemsJson(model, problems)}});
}

Result<Json> PreviewMapping(const Inquiry& inquiry) {
  SPILE_ASSIGN(const model::Definition model, ModelOf(inquiry));
  SPILE_ASSIGN(const std::string table, inquiry.body.Text("table"));
  SPILE_ASSIGN(const int64_t limit, inquiry.body.Count("limit", 50, 1000));
  SPILE_ASSIGN(const app::ModelPreview preview,
               app::PreviewModel(inquiry.workspace, model, table, limit + 1, inquiry.context));
  const auto produce = [&](const BatchSink& sink) -> Status {
    for (const Batch& batch : preview.rows) SPILE_TRY(sink(batch));
    return {};
  };
  SPILE_ASSIGN(Json::Members members, TakeRows(limit, produce));
  members.insert(members.end(), {{"sql", Redact(preview.sql)},
                                 {"problems", ProblemsJson(model, preview.problems)}});
  return Json::Object(members);
}

Result<Json> SuggestForColumn(const Inquiry& inquiry) {
  SPILE_ASSIGN(const model::Definition model, ModelOf(inquiry));
  SPILE_ASSIGN(const std::string table, inquiry.body.Text("table"));
  SPILE_ASSIGN(const std::string column, inquiry.body.Text("column"));
  SPILE_ASSIGN(const auto found,
               app::SuggestFields(inquiry.workspace, model, table, column, inquiry.context));
  return Json::Object({{"suggestions", Json::Array(found, [](const app::FieldSuggestion& field) {
                          return Json::Object({{"value", field.value}, {"reason", field.reason}});
                        })}});
}

Json FieldJson(const std::string& field) {
  const size_t dot = field.rfind('.');
  return Json::Object({{"table", field.substr(0, dot)}, {"column", field.substr(dot + 1)}});
}

Result<Json> TraceMapping(const Inquiry& inquiry) {
  SPILE_ASSIGN(const model::Definition model, ModelOf(inquiry));
  SPILE_ASSIGN(const auto columns,
               app::ModelLineage(inquiry.workspace, model, "", inquiry.context));
  return Json::Object({{"columns", Json::Array(columns, [&](const app::ColumnLineage& column) {
                          return Json::Object({{"table", InModel(model, column.table)},
                                               {"column", column.column},
                                               {"from", Json::Array(column.fields, FieldJson)}});
                        })}});
}

Result<Json> SourcesOfMapping(const Inquiry& inquiry) {
  SPILE_ASSIGN(const model::Definition model, ModelOf(inquiry));
  SPILE_ASSIGN(const auto sources, app::ModelSources(inquiry.workspace, model, inquiry.context));
  return Json::Object({{"tables", Json::Array(sources, [](const app::ModelSource& source) {
                          return Json::Object(
                              {{"table", source.name},
                               {"columns", source.schema ? SchemaJson(*source.schema) : Names()}});
                        })}});
}

Result<Json> ShowTemplates(const Inquiry& inquiry) {
  SPILE_ASSIGN(const auto templates, app::ListTemplates(inquiry.workspace));
  return Json::Object({{"templates", Json::Array(templates, [](const app::ModelTemplate& one) {
                          return Json::Object({{"name", one.name},
                                               {"description", one.description},
                                               {"sources", one.sources},
                                               {"tables", one.tables}});
                        })}});
}

Result<Json> BindTemplate(const Inquiry& inquiry) {
  SPILE_ASSIGN(const auto templates, app::ListTemplates(inquiry.workspace));
  // Only a name, in case a path should ever serve as one.
  const app::ModelTemplate* chosen = model::Named(templates, inquiry.name);
  if (chosen == nullptr) {
    return Fail(ErrorKind::kNotFound, "there is no template '{}'", Abbreviate(inquiry.name));
  }
  app::TemplateRequest request{.template_name = chosen->name};
  SPILE_ASSIGN(request.name, inquiry.body.Text("name", request.name));
  SPILE_ASSIGN(const app::ModelDraft draft, app::DraftModel(inquiry.workspace, request));
  if (!draft.new_job.empty()) {
    return Fail(ErrorKind::kUsage, "no job copies this template's tables yet; add one for {}",
                Join(chosen->sources, ", "));
  }
  SPILE_ASSIGN(const Node definition, project::ParseYaml(app::ModelYaml(draft.definition), ""));
  return Json::Object({{"definition", ToJson(definition)}, {"notes", draft.notes}});
}

}  // namespace

std::vector<Question> ModelQuestions() {
  using enum Question::Kind;
  return {{"POST models/*/check", {"definition", "table"}, kScan, CheckMapping},
          {"POST models/*/preview", {"definition", "table", "limit"}, kQuery, PreviewMapping},
          {"POST models/*/suggest", {"definition", "table", "column"}, kQuery, SuggestForColumn},
          {"POST models/*/lineage", {"definition"}, kQuery, TraceMapping},
          {"POST models/*/sources", {"definition"}, kQuery, SourcesOfMapping},
          {"GET templates", {}, kQuery, ShowTemplates},
          {"POST templates/*", {"name"}, kQuery, BindTemplate}};
}

}  // namespace spile::server
