#include <algorithm>
#include <filesystem>
#include <set>

#include "spile/core/text.h"
#include "spile/importer/bundle.h"

namespace spile::importer {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxFolderEntries = 100'000;

const Names kGitFolders = {"pipeline", "dataset",  "linkedservice",
                           "trigger",  "dataflow", "factory"};
const Names kWholeTemplates = {"armtemplateforfactory.json", "templateforworkspace.json",
                               "arm_template.json"};

std::string LowerName(const fs::path& path) { return Lower(path.filename().string()); }

Result<std::vector<fs::path>> ListJsonFiles(const std::string& folder) {
  std::error_code error;
  std::vector<fs::path> found;
  int seen = 0;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    if (++seen > kMaxFolderEntries) {
      return Fail(ErrorKind::kUsage, "{} holds more than the limit of {} files", folder,
                  FormatCount(kMaxFolderEntries));
    }
    const std::string name = LowerName(at->path());
    std::error_code ignored;
    if (name.starts_with('.') || name == "node_modules" || name == "partialarmtemplates") {
      at.disable_recursion_pending();
    } else if (name.ends_with(".json") && at->is_regular_file(ignored)) {
      found.push_back(at->path().lexically_normal());
    }
  }
  if (error) return Fail(ErrorKind::kUsage, "cannot list {}: {}", folder, error.message());
  std::ranges::sort(found, {}, [](const fs::path& path) { return path.native(); });
  return found;
}

/// The folders that hold a factory, as a git checkout or as a published template.
class Factories {
 public:
  explicit Factories(const std::vector<fs::path>& files) {
    std::set<fs::path> with_pipelines;
    std::set<fs::path> with_more;
    for (const fs::path& file : files) {
      const fs::path folder = file.parent_path();
      if (Contains(kWholeTemplates, LowerName(file))) published_.insert(folder);
      if (!Contains(kGitFolders, LowerName(folder))) continue;
      (LowerName(folder) == "pipeline" ? with_pipelines : with_more).insert(folder.parent_path());
    }
    std::ranges::set_intersection(with_pipelines, with_more, std::inserter(git_, git_.end()));
  }

  /// Whether `file` is a linked part of a template that the export also has in one piece.
  bool Repeats(const fs::path& file) const {
    const fs::path folder = file.parent_path();
    return LowerName(folder) == "linkedtemplates" && published_.contains(folder.parent_path());
  }

  bool IsAtTop(const fs::path& file) const { return Outermost(git_, file) == file.parent_path(); }

  ExportFile::Role RoleOf(const fs::path& file) const {
    using enum ExportFile::Role;
    const fs::path folder = file.parent_path();
    const std::string name = LowerName(file);
    if (const auto root = Outermost(git_, file)) {
      const bool live = folder.parent_path() == *root && Contains(kGitFolders, LowerName(folder));
      return live ? kLive : kLeftover;
    }
    const auto root = Outermost(published_, file);
    // An export keeps the factory's global parameters in a template of their own.
    const bool is_template = (name.contains("templatefor") || name.contains("arm_template")) &&
                             !name.contains("parameters") && LowerName(folder) != "factory";
    const bool current = folder == root && Contains(kWholeTemplates, name);
    return root && is_template && !current ? kLeftover : kLoose;
  }

 private:
  static std::optional<fs::path> Outermost(const std::set<fs::path>& folders,
                                           const fs::path& file) {
    fs::path folder;
    for (const fs::path& part : file) {
      if (folders.contains(folder)) return folder;
      folder /= part;
    }
    return std::nullopt;
  }

  std::set<fs::path> git_;
  std::set<fs::path> published_;
};

}  // namespace

Result<std::vector<ExportFile>> ListExport(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    if (Lower(path).ends_with(".zip")) {
      return Fail(ErrorKind::kUsage, "{} is an archive; unzip it, and import the folder", path);
    }
    return std::vector<ExportFile>{{fs::path(path).lexically_normal()}};
  }
  SPILE_ASSIGN(const std::vector<fs::path> found, ListJsonFiles(path));
  const Factories factories(found);
  std::vector<ExportFile> files;
  for (const fs::path& file : found) {
    if (factories.Repeats(file)) continue;
    const ExportFile::Role role = factories.RoleOf(file);
    const bool stray = role == ExportFile::Role::kLeftover && !factories.IsAtTop(file);
    files.push_back({file, role, stray});
  }
  return files;
}

}  // namespace spile::importer
