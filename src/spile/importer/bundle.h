#pragma once

#include <map>
#include <string>
#include <vector>

#include "spile/importer/session.h"

namespace spile::importer {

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
