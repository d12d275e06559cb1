#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "spile/importer/activity_context.h"
#include "spile/importer/bundle.h"
#include "spile/importer/draft.h"
#include "spile/importer/expression.h"

// Translates an export's pipelines and copy jobs, and the triggers that start them.
namespace spile::importer {

/// The pipelines and triggers of Data Factory, Synapse and Fabric.
void TranslateFactory(const Bundle& bundle, Draft& draft, Session& session);

void TranslateCopyJob(const Resource& job, Draft& draft, Session& session);

/// Makes a table of each Ariba source that a Data Fusion pipeline writes out unchanged.
void TranslateFusionPipeline(const Resource& pipeline, Draft& draft, Session& session);

/// One way in which a pipeline is started.
struct Start {
  const Resource* pipeline;
  Value parameters;
  Timetable timetable;
};

/// Walks a pipeline and those that it executes, as a run would. Adds tables to `draft`, activities
/// to the report, and the pipelines to `entered`.
void WalkPipeline(const Start& start, const Bundle& bundle, Draft& draft, Session& session,
                  std::set<const Resource*>& entered);

/// The lists of activities directly within `activity`.
std::vector<const Value*> BranchesOf(const Value& activity);

struct TranslatedTrigger {
  std::string rule;  ///< For `schedule`.
  bool running = true;
};

/// Takes a schedule trigger's or a tumbling window trigger's properties. An error is a sentence.
Result<TranslatedTrigger> TranslateTrigger(const Value& properties, ActivityContext& context);

/// What the expressions of a pipeline see, at one point of a run.
class PipelineRun {
 public:
  PipelineRun(const Resource& pipeline, const Value& parameters, const Bundle& bundle,
              Session& session);

  const Resource* pipeline() const { return &pipeline_; }
  const std::string& name() const { return pipeline_.name; }

  /// Refers to this object.
  Scope scope();

  Value Variable(const std::string& name);
  void SetVariable(const std::string& name, const Value& value) { variables_[Lower(name)] = value; }
  void SetOutput(const std::string& activity, const Value& output) {
    outputs_[Lower(activity)] = output;
  }

  Value item;  ///< Of the innermost loop.

 private:
  Value Activity(const std::string& name);

  const Resource& pipeline_;
  Session& session_;
  Value system_;  ///< What `pipeline()` gives.
  std::map<std::string, Value> variables_;
  std::map<std::string, Value> outputs_;
};

/// What `trigger()` gives.
Value TriggerValues(Session& session);

/// Each activity after those that it depends on. A dependency that cannot be met goes into the
/// report's notes.
std::vector<const Value*> InDependencyOrder(const Value& activities, Session& session);

/// The output of a Lookup that yields `rows`. Watermarks change with each run, so `stored` replaces
/// them.
Value LookupOutput(const Value& rows, const Unknown& stored, Session& session);

}  // namespace spile::importer
