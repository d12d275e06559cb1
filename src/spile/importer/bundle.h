#pragma once

#include <map>
#include <string>
#include <vector>

#include "spile/importer/session.h"

namespace spile::importer {

/// One definition of an export, with any ARM expressions worked out.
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
  /// Reads files, and the JSON files at any depth of folders, less a factory's leftovers.
  static Result<Bundle> Read(const Names& paths, Session& session);

  void Add(Resource resource);

  /// In the order of the files.
  std::vector<const Resource*> All(Resource::Kind kind) const;

  /// What `reference`, a `{"referenceName": ...}`, names. Of several, the one whose file is nearest
  /// to the reference's. The error names the reference's place, and is `kNotFound` if there is
  /// none.
  Result<const Resource*> Find(Resource::Kind kind, const Value& reference) const;

  /// The definition of `resource`, and of all that it refers to.
  std::string WholeText(const Resource& resource) const;

 private:
  /// Adds what no factory would run, and what live definitions may refer to but lack. Returns the
  /// files of the rest.
  Names Adopt(const Bundle& leftovers);

  std::vector<Resource> resources_;
  std::multimap<std::pair<Resource::Kind, std::string>, size_t> by_name_;
};

}  // namespace spile::importer
