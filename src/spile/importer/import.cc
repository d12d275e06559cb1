#include "spile/importer/import.h"

#include "spile/importer/pipelines.h"
#include "spile/settings/files.h"

namespace spile::importer {
namespace {

/// Adds the name of each variable that follows `opening` in `text`.
void AddVariables(std::string_view text, std::string_view opening, std::set<std::string>& names) {
  for (size_t at = text.find(opening); at != std::string_view::npos; at = text.find(opening, at)) {
    at += opening.size();
    names.emplace(Trim(text.substr(at, std::min<size_t>(text.find('}', at) - at, 300))));
  }
}

void AddVariables(const project::Node& node, std::set<std::string>& names) {
  AddVariables(node.text, "${env:", names);
  for (const project::Node& child : node.children) AddVariables(child, names);
}

}  // namespace

Result<Translation> Translate(const Request& request, const project::Node& existing,
                              const Context& context) {
  for (const auto& [name, value] : request.arguments) {
    if (!settings::IsText(name + value)) return Fail(ErrorKind::kUsage, "a --param is not UTF-8");
  }
  std::set<std::string> taken;
  AddVariables(existing, taken);
  Session session(request, std::move(taken), context);
  SPILE_ASSIGN(const Bundle bundle, Bundle::Read(request.paths, session));
  Draft draft(existing, session);
  TranslateFactory(bundle, draft, session);
  for (const Resource* job : bundle.All(Resource::Kind::kCopyJob)) {
    TranslateCopyJob(*job, draft, session);
  }
  for (const Resource* pipeline : bundle.All(Resource::Kind::kFusionPipeline)) {
    TranslateFusionPipeline(*pipeline, draft, session);
  }
  SPILE_TRY(session.Finish());
  const std::string origin = Join(request.paths, ", ");
  if (session.report.entries.empty()) {
    return Fail(ErrorKind::kUsage, "{} holds no pipeline, copy job or activity{}", origin,
                request.paths.size() == 1 && origin.ends_with(".json")
                    ? "; name the folder that does"
                    : "");
  }
  Translation translation{draft.Finish(origin), std::move(session.report)};
  std::set<std::string> used;
  AddVariables(translation.yaml, "${env:", used);
  for (const Entry& entry : translation.report.entries) {
    for (const std::string& command : entry.commands) AddVariables(command, "${", used);
  }
  for (const Unknown& setting : session.unknowns.all()) {
    if (!used.contains(setting.variable)) continue;
    translation.report.variables.push_back({setting.variable, session.unknowns.Show(setting.what)});
  }
  for (std::string& note : translation.report.notes) note = session.unknowns.Show(note);
  return translation;
}

}  // namespace spile::importer
