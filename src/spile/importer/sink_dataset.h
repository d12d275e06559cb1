#pragma once

#include <string>

#include "spile/importer/draft.h"

namespace spile::importer {

/// Where and how an activity writes.
struct Sink {
  enum class Method {
    kFiles,
    kReplace,
    kAppend,
    kUpsert,
  };

  DestinationDraft destination;
  Method method = Method::kReplace;
  Names key;          ///< Of an upsert, by the sink's names.
  std::string table;  ///< Empty for files.
  std::string was;
  bool typed = true;  ///< False for text files.
};

/// A sink that spile cannot write, or that the export lacks, becomes the project's lake.
Sink ReadSinkDataset(Dataset& dataset, ActivityContext& context);

}  // namespace spile::importer
