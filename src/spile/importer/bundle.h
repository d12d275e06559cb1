#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spile/core/error.h"
#include "spile/importer/session.h"

// Finds the definitions in an export's files, folders and ARM templates.
namespace spile::importer {

struct ExportFile {
  enum class Role {
    kNamed,     ///< By the user.
    kLoose,     ///< Nothing tells whether a factory runs it.
    kLive,      ///< Where a factory's git folder keeps its definitions.
    kLeftover,  ///< Beside the live ones: a backup, a saved template, or what was once published.
  };

  std::string path;
  Role role = Role::kNamed;
  bool stray = false;  ///< Outside the factory's own folders, so errors in it are ignored.
};

/// The file `path`, or all JSON files below that folder, in order. Partial ARM templates are
/// skipped, since a factory never removes the old ones.
Result<std::vector<ExportFile>> ListExport(const std::string& path);

bool IsArmParameterFile(const Value& document);

/// The resources of a template, nested ones included, each as `{name, properties}`. A parameter's
/// value comes from the user, then from a parameter file, then from its default. If `documents`
/// hold several parameter files, only those beside the template count.
std::vector<Value> ExpandArmTemplate(const Value& arm, std::span<const Value> documents,
                                     Session& session);

/// One definition of an export, with any ARM expressions evaluated.
struct Resource {
  enum class Kind {
    kLinkedService,
    kDataset,
    kPipeline,
    kTrigger,
    kDataFlow,
    kFactory,
    kCopyJob,
    kFusionPipeline,
  };

  Kind kind;
  std::string name;
  Value properties;
};

/// All that an export defines, however it was packaged.
class Bundle {
 public:
  /// Reads files, and all JSON files below folders. Skips the files that a factory does not run.
  static Result<Bundle> Read(const Names& paths, Session& session);

  void Add(Resource resource);

  /// In the order of the files.
  std::vector<const Resource*> All(Resource::Kind kind) const;

  /// The resource that a `{"referenceName": ...}` names. If several have the name, the one whose
  /// file is nearest to the reference wins. Fails with `kNotFound` if there is none.
  Result<const Resource*> Find(Resource::Kind kind, const Value& reference) const;

  /// The definition of `resource`, and of all that it refers to.
  std::string WholeText(const Resource& resource) const;

 private:
  /// Adds the leftovers that still count: copy jobs, Data Fusion pipelines, and datasets and
  /// services that no live file defines. Returns the files of the others.
  Names AddLeftovers(const Bundle& leftovers);

  std::vector<Resource> resources_;
  std::multimap<std::pair<Resource::Kind, std::string>, size_t> by_name_;
};

}  // namespace spile::importer
