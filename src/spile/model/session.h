#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "spile/model/definition.h"
#include "spile/model/input.h"

namespace spile::model {

/// All that a model could read.
struct Inputs {
  Names names;  ///< Its inputs, and `JOB.TABLE` and `MODEL.TABLE`, its own included.

  Names folders;  ///< Hold every local file of those, and every staged part. SQL sees no other.

  /// Fails with `kNotFound` if there are no rows yet.
  std::function<Result<std::shared_ptr<Input>>(const std::string& name, const Context&)> open;

  /// Also of another model's inputs.
  std::function<Provenance(const std::string& name, const Context&)> provenance;
};

/// A DuckDB in which a model's sources are views of their own names. Each is opened once, so all of
/// the model's tables see it at one version. One thread at a time.
class Session {
 public:
  enum class Reach { kRows, kShapes };  ///< With `kShapes`, every source seems empty.

  static Result<std::unique_ptr<Session>> Open(Definition model, Inputs inputs,
                                               const std::string& spill_folder,
                                               Reach reach = Reach::kRows);

  const Definition& model() const { return model_; }
  const Names& known() const { return inputs_.names; }
  sql::Database& database() { return *database_; }

  /// Where the database may write files, beside those that it spills. It does not exist yet.
  const std::string& scratch_folder() const { return scratch_folder_; }

  // Each `name` is one of `known()`.

  Result<Input*> Source(const std::string& name, const Context& context);
  Result<Schema> Columns(const std::string& name, const Context& context);

  /// The version that the source has now. The session does not hold on to it.
  Result<InputVersion> Peek(const std::string& name, const Context& context) const;

  /// The name under which the other methods give every version of a history.
  Result<std::string> AllVersionsOf(const std::string& name, const Context& context);

  /// Lasts as long as the session.
  const Provenance& ProvenanceOf(const std::string& name, const Context& context);

  /// Ensures that the source's view has `columns`, and returns the view's name in SQL.
  Result<std::string> View(const std::string& name, const Names& columns, const Context& context);

  /// Replaces a source that has not been used yet.
  void Substitute(const std::string& name, Result<std::shared_ptr<Input>> input);

  Status DefineTrueAmount(const Context& context);

  /// The table of the model that has this `FullName`, or null.
  const TableSpec* OwnTable(const std::string& name) const;

 private:
  struct Opened {
    Result<std::shared_ptr<Input>> input;
    Names shown;
  };

  Session() = default;

  Definition model_;
  Inputs inputs_;
  std::string scratch_folder_;
  Reach reach_ = Reach::kRows;
  std::map<std::string, Provenance> provenances_;
  std::unique_ptr<sql::Database> database_;
  std::map<std::string, Opened> opened_;  ///< May hold tables in the database.
};

}  // namespace spile::model
