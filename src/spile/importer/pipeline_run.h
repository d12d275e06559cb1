#pragma once

#include <map>
#include <string>
#include <vector>

#include "spile/importer/bundle.h"
#include "spile/importer/expression.h"

namespace spile::importer {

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
