#pragma once

#include <map>
#include <string>
#include <vector>

#include "spile/app/workspace.h"

// Questions to sources and to the lake. None of them changes a table or touches a subscription.
namespace spile::app {

struct CheckStep {
  std::string step;
  std::string detail;
};

struct ConnectionCheck {
  std::string name;
  std::vector<CheckStep> passed;
  Status status;  ///< Names the step that failed.
};

/// Resolves the settings of a source and of its tables, then tests the connection. `passed` hears
/// of each step as it works.
ConnectionCheck CheckSource(Workspace& workspace, const std::string& source, Retest retest,
                            const CheckSink& passed, const Context& context);

/// Tests that tables can be written there.
ConnectionCheck CheckDestination(Workspace& workspace, const std::string& destination,
                                 Retest retest, const CheckSink& passed, const Context& context);

Result<std::vector<Listing>> ListObjects(Workspace& workspace, const std::string& source,
                                         const std::string& pattern, const Context& context);

using Parameters = std::map<std::string, std::string>;

struct ObjectReport {
  Description description;
  Names watermarks;
};

Result<ObjectReport> DescribeObject(Workspace& workspace, const std::string& source,
                                    const std::string& object, const Parameters& parameters,
                                    const Context& context);

struct LookupRequest {
  std::string source;
  std::string select;
  Parameters parameters;
  bool first_row = false;
};

/// Runs a SELECT on the live source, and yields at least one batch. `_rescued` is left out if no
/// column can need it, or if it is null throughout a result of up to 10,000 rows.
Status LookUp(Workspace& workspace, const LookupRequest& request, const BatchSink& sink,
              const Context& context);

struct QueryOptions {
  bool confined = false;     ///< The query sees the project's tables, and no other file.
  std::string memory_limit;  ///< Such as "1GB", past which DuckDB spills.
};

/// Runs a SELECT on the copied tables, and yields at least one batch.
Status QueryLake(Workspace& workspace, const std::string& select, const BatchSink& sink,
                 const Context& context, const QueryOptions& options = {});

}  // namespace spile::app
