#include "spile/app/import.h"

#include "spile/project/document.h"
#include "spile/project/project.h"
#include "spile/project/yaml_writer.h"
#include "spile/settings/files.h"

namespace spile::app {
namespace {

/// A file in `spile.d` that is not there yet, called after `export_path`.
std::string FreshImportFile(const std::string& folder, const std::string& export_path) {
  const std::string absolute = settings::AbsolutePath(".", export_path);
  const std::string last = absolute.substr(absolute.rfind('/') + 1);
  std::string name = project::SanitizeName(last.substr(0, last.find('.'))).substr(0, 100);
  if (name.empty()) name = "imported";
  std::string file = Format("spile.d/{}.yaml", name);
  for (int n = 2; settings::Exists(folder + "/" + file); ++n) {
    file = Format("spile.d/{}_{}.yaml", name, n);
  }
  return file;
}

}  // namespace

Result<Imported> Import(const importer::Request& request, const std::string& folder, bool dry_run,
                        const Context& context) {
  SPILE_ASSIGN(project::Texts texts, project::ReadTexts(folder, ""));
  project::Node existing;
  if (!texts.empty()) {
    SPILE_TRY(project::Project::Load(folder, "", texts));
    SPILE_ASSIGN(existing, project::LoadDocument(folder, "", texts));
  }
  SPILE_ASSIGN(auto translation, importer::Translate(request, existing, context));
  Imported imported{.yaml = std::move(translation.yaml), .report = std::move(translation.report)};
  if (imported.yaml.empty()) return imported;
  const std::string file =
      texts.empty() ? project::kProjectFile : FreshImportFile(folder, request.paths.front());
  texts[file] = imported.yaml;
  if (const auto joined = project::Project::Load(folder, "", texts); !joined) {
    return WithContext(
        Format("nothing was written, since with {} the project would not load", file),
        joined.error());
  }
  imported.path = settings::AbsolutePath(folder, file);
  if (!dry_run) SPILE_TRY(project::CreateProjectFile(folder, file, imported.yaml));
  return imported;
}

}  // namespace spile::app
