#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "spile/catalog/functions.h"
#include "spile/model/definition.h"
#include "spile/model/input.h"

namespace spile::model {

/// All that a model could read.
struct Inputs {
  Names names;  ///< Its inputs, and `JOB.TABLE` and `MODEL.TABLE`, its own included.

  Names folders;  ///< Hold every local file of those, and every staged part. SQL sees no other.

  /// Fails with `kNotFound` if there are no rows yet.
  std::function<Result<std::shared_ptr<Input>>(const std::string& name, const Context&)> open;

  /// The same, as it is stored now, though `open` may keep to an earlier version.
  decltype(open) peek;

  /// Also of another model's inputs.
  std::function<Provenance(const std::string& name, const Context&)> provenance;

  /// A time since which every copied table behind one of the model's tables has been read in full
  /// or in its changes. Nothing if there is no such table.
  std::function<std::optional<Micros>(const TableSpec&)> copied_since;
};

/// A DuckDB in which a model's sources are views of their own names. Each is opened once, so all of
/// the model's tables see it at one version. One thread at a time.
class Session {
 public:
  enum class Reach { kRows, kShapes };  ///< With `kShapes`, every source seems empty.

  static Result<std::unique_ptr<Session>> Open(Definition model, Inputs inputs,
                                               const std::string& spill_folder,
                                               Reach reach = Reach::kRows);

  /// Its SQL has the values of its parameters.
  const Definition& model() const { return model_; }
  const Names& known() const { return inputs_.names; }
  sql::Database& database() { return *database_; }

  /// Where the database may write files, beside those that it spills. It does not exist yet.
  const std::string& scratch_folder() const { return scratch_folder_; }

  /// Says that so many rows are about to be read, if that is known.
  void Expect(std::optional<int64_t> rows) const;

  /// `prepare` is called whenever they are many. It may be null.
  void BeforeLargeWork(std::function<void()> prepare) { prepare_ = std::move(prepare); }

  // Each `name` is one of `known()`.

  Result<Input*> Source(const std::string& name, const Context& context);
  Result<Schema> Columns(const std::string& name, const Context& context);

  /// The source as it is stored now. The session does not hold on to it.
  Result<std::shared_ptr<Input>> Peek(const std::string& name, const Context& context) const {
    return inputs_.peek(name, context);
  }

  std::optional<Micros> CopiedSince(const TableSpec& table) const {
    return inputs_.copied_since(table);
  }

  /// The name under which the other methods give every version of a history.
  Result<std::string> AllVersionsOf(const std::string& name, const Context& context);

  /// Lasts as long as the session.
  const Provenance& ProvenanceOf(const std::string& name, const Context& context);

  /// Ensures that the source's view has all rows, with values in `columns`, and returns the view's
  /// name in SQL.
  Result<std::string> View(const std::string& name, const Names& columns, const Context& context);

  /// Makes the source's view show only `rows`, which may follow FROM and have `columns`.
  Status Narrow(const std::string& name, const Names& columns, const std::string& rows,
                const Context& context);

  /// Takes the narrowed views away. `View` brings them back whole.
  Status EndNarrowing();

  /// Replaces a source that has not been used yet.
  void Substitute(const std::string& name, Result<std::shared_ptr<Input>> input);

  /// Defines those of spile's functions that `sql` calls.
  Status DefineFunctions(std::string_view sql, const Context& context);

  /// A second database for planning `sql`, in which `sources` are plain tables without rows.
  Result<sql::Database*> Shapes(std::string_view sql, const Names& sources, const Context& context);

  /// The table of the model that has this `FullName`, or null.
  const TableSpec* OwnTable(const std::string& name) const;

 private:
  struct Opened {
    Result<std::shared_ptr<Input>> input;
    Names shown;  ///< The columns with values in its view, if that has all rows.
    std::string view;
    bool narrowed = false;
    bool has_shape = false;
  };

  Session() = default;

  Status DefineView(const std::string& name, const Names& columns, const std::string& rows,
                    const Context& context);

  Result<std::string> CopyInSql(const SqlFunction& function, const SqlFunction::Read& read,
                                const Context& context);

  Definition model_;
  Inputs inputs_;
  std::string scratch_folder_;
  Reach reach_ = Reach::kRows;
  std::function<void()> prepare_;
  std::map<std::string, Provenance> provenances_;
  Names functions_;  ///< Those that are defined.
  std::unique_ptr<sql::Database> shapes_;
  std::unique_ptr<sql::Database> database_;
  std::map<std::string, Opened> opened_;  ///< May hold tables in the database.
};

}  // namespace spile::model
