#include "spile/app/demo/starter.h"

#include "spile/app/models/files.h"
#include "spile/app/models/models.h"
#include "spile/project/document.h"
#include "spile/project/yaml_writer.h"
#include "spile/settings/files.h"
#include "spile/storage/storage.h"

namespace spile::app {
namespace {

// Defines `kStarterProject` and `kDemoProject`, the texts of templates/projects.
#include "projects.inc"

constexpr std::string_view kUrlMark = "SANDBOX_URL";
constexpr auto kDemoBeforeUrl = kDemoProject.substr(0, kDemoProject.find(kUrlMark));
constexpr auto kDemoAfterUrl = kDemoProject.substr(kDemoBeforeUrl.size() + kUrlMark.size());

bool IsUneditedDemo(std::string_view text) {
  if (!text.starts_with(kDemoBeforeUrl)) return false;
  text.remove_prefix(kDemoBeforeUrl.size());
  return text.starts_with("http://127.0.0.1:") &&
         text.substr(std::min(text.find('\n'), text.size())) == kDemoAfterUrl;
}

/// Whether `spile.d` holds nothing, or just the model that an earlier demo added.
bool HasOnlyDemoModel(const std::string& folder, Storage& storage) {
  const Names files = settings::NamesInFolder(folder + "/spile.d").value_or(Names{""});
  if (files.empty()) return true;
  const auto draft = project::Project::Load(folder, "").and_then([](const auto& project) {
    return DraftModel(project, {.template_name = kDemoTemplate});
  });
  return files.size() == 1 && draft &&
         storage.Read(OwnFile(draft->definition.name)) == ModelFileText(draft->definition, nullptr);
}

}  // namespace

Result<std::string> InitProject(const std::string& folder) {
  auto path = project::CreateProjectFile(folder, project::kProjectFile, kStarterProject);
  if (!path && path.error().kind == ErrorKind::kConflict) path.error().kind = ErrorKind::kUsage;
  return path;
}

Status WriteDemoProject(const std::string& folder, const std::string& url) {
  const auto storage = LocalStorage(settings::AbsolutePath(".", folder));
  SPILE_ASSIGN(const Names present, settings::NamesInFolder(folder));
  if (!present.empty() && (!IsUneditedDemo(storage->Read(project::kProjectFile).value_or("")) ||
                           !HasOnlyDemoModel(folder, *storage))) {
    return Fail(ErrorKind::kUsage,
                "{} holds files that the demo did not write; move it, or start in another folder",
                folder);
  }
  SPILE_TRY(storage->Remove(OwnFile(TemplateRequest().name)));
  return storage->Put(project::kProjectFile, Format("{}{}{}", kDemoBeforeUrl, url, kDemoAfterUrl));
}

}  // namespace spile::app
