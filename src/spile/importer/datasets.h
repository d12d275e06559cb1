#pragma once

#include <optional>
#include <string>

#include "spile/http/settings.h"
#include "spile/importer/activity_context.h"
#include "spile/importer/bundle.h"
#include "spile/importer/draft.h"
#include "spile/importer/expression.h"

// What an activity reads and writes: its datasets, and their linked services.
namespace spile::importer {

/// The values of `owner`'s parameters: those `given`, or else their defaults.
Value BindParameters(const Resource& owner, const Value& given, Session& session);

/// Follows an activity's `source` or `sink`, and its dataset `reference`, to the linked service,
/// passing parameters on. Fabric's pipelines have the dataset in place, as `datasetSettings`.
Dataset ResolveDataset(const Value& settings, const Value& reference, const Scope& scope,
                       const Bundle& bundle, Session& session, Names& notes);

/// What an activity asks of SAP. Its text may have unknowns.
struct SapRead {
  SourceDraft source;
  std::string object;
  bool abap = false;
  std::string filter;  ///< In ABAP's syntax, or else in OData's and still encoded.
  Names columns;       ///< Of an ABAP table.
  http::Fields parameters;
  http::Fields
      options;  ///< OData's, less `$filter`. A table's row limits go as `$top` and `$skip`.
  bool count = false;
};

/// Empty if `dataset` is one of the SAP connectors that spile replaces; otherwise why it is not.
std::string WhyNotSap(const Dataset& dataset);

SapRead ReadSapDataset(Dataset& dataset, ActivityContext& context);

/// Where and how an activity writes.
struct Sink {
  enum class Method {
    kFiles,
    kReplace,
    kAppend,
    kUpsert,
    kHistory,  ///< Fabric's SCD type 2.
  };

  DestinationDraft destination;
  Method method = Method::kReplace;
  Names key;          ///< Of an upsert or a history, by the sink's names.
  std::string table;  ///< Empty for files.
  std::string was;
  bool typed = true;  ///< False for text files.
};

/// A sink that spile cannot write, or that the export lacks, becomes the project's lake.
Sink ReadSinkDataset(Dataset& dataset, ActivityContext& context);

struct StoreRoot {
  std::string root;  ///< A container, a bucket or a local folder.
  std::string was;
  bool takes_folders = true;  ///< False if `root` is a variable for the whole path.
};

// These two give nothing for a linked service that spile cannot write to.

/// Adds the logon to `settings`. `location` is a file dataset's.
std::optional<StoreRoot> ReadStoreService(Service& service, const Value& location, Yaml& settings,
                                          ActivityContext& context);

/// A lakehouse or a database, for a dataset whose type, in lower case, is `dataset_type`.
std::optional<DestinationDraft> ReadTableService(Service& service, std::string_view dataset_type,
                                                 ActivityContext& context);

}  // namespace spile::importer
