#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "spile/strategy/change_documents.h"
#include "spile/strategy/parent_join.h"
#include "spile/strategy/strategy.h"
#include "spile/strategy/witnesses.h"

namespace spile {

/// A table's watermarks, checked against the source: the user's, and those that its recipe adds.
/// A parent's are taken afresh and kept in the child's own position, so the order in which tables
/// run does not matter.
///
/// A watermark of a recipe that the source refuses is dropped, with a note.
class Watermarks {
 public:
  /// Fails if one of the user's watermarks cannot serve. Reads no rows.
  static Result<Watermarks> Make(const TableJob& job, const Projection& projection,
                                 const Context& context);

  /// The names of the bookmarks that the user's watermarks need.
  Names BookmarkNames() const;

  /// `ParentJoin::Describe` of each parent that the user named, and of theirs.
  Names Joins() const;

  /// Tests each of those joins against the source's rows.
  Status CheckJoins(const Context& context) const;

  /// Fails if the first rows show that one of the user's watermarks holds text that cannot serve.
  Status CheckValues(const Context& context) const;

  /// Whether any of them shows changed rows, and not only new ones.
  bool SeeChanges() const;

  bool AnyDropped() const;

  /// The names of its own bookmarks for which `WatermarkColumn::DueToSettle` holds.
  Names DueToSettle(const Bookmarks& bookmarks) const;

  /// Makes reads start so much earlier.
  void Rewind(Micros duration);

  /// Gives a recipe's watermarks that have no bookmark yet one at `instant`.
  void FillMissing(Bookmarks& bookmarks, Micros instant) const;

  /// The bookmarks for the next position. To be taken before any row is read.
  Result<Bookmarks> Take(const Bookmarks& old, const Context& context);

  /// Looks for signs that the source has gone back since `old`, and lowers those that show one.
  /// `next` is what `Take` gave.
  Result<std::optional<Setback>> FindSetback(Bookmarks& old, Bookmarks& next,
                                             const Context& context) const;

  /// Bookmarks that stand at a time or number that a user gives.
  Result<Bookmarks> Interpret(const std::string& text, const Context& context) const;

  /// Conditions that together match every row that may have changed `since`. The rows of parents
  /// and change documents that this reads become witnesses in `next`.
  Result<std::vector<Condition>> Changed(const Bookmarks& since, Bookmarks& next,
                                         const Context& context);

  /// What `Changed` would ask for. Nothing unless all watermarks are the table's own columns.
  std::optional<Watch> WatchFrom(const Bookmarks& since) const;

  /// Whether `FindSetback` finds none, given pages of the table that the source has just sent.
  Result<bool> HasCarriedOn(Bookmarks since, const std::vector<Batch>& seen,
                            const Context& context) const;

  /// Gives `next` witnesses for parents and change documents, after a whole read.
  Status FindWitnesses(Bookmarks& next, const Context& context);

  /// Gives `next` witnesses from the table's own staged rows, where `Take` could find none.
  Status OfferStaged(Storage& storage, const std::vector<Part>& parts, Bookmarks& next) const;

  /// Matches the rows whose own columns show a change since `bookmarks`.
  Condition Dated(const Bookmarks& bookmarks) const;

  /// The conditions of `Changed` in words, without reading a parent.
  std::string Describe(const Bookmarks& bookmarks) const;

 private:
  /// One watermark, of the table's own rows or of change documents.
  struct Tracked {
    std::string name;  ///< Of its bookmark.
    WatermarkColumn column;
    bool advised = false;  ///< It comes from a recipe.
    bool sees_changes = true;
    std::shared_ptr<ChangeLog> log;  ///< Null for the table's own column.
    ObjectIds ids;
  };

  Status AddAll(const TableJob& job, const TableSettings& settings, const Context& context);
  Status Add(const TableJob& job, const Watermark& watermark, bool advised, const Context& context);
  Status Tolerate(const Status& status, bool advised, std::string_view what,
                  const Context& context);
  Witnesses WitnessesOf(const Tracked& tracked) const;
  bool Sorts(const Tracked& tracked) const;
  Result<std::optional<std::string>> Greatest(const Tracked& tracked, const Bookmark* old,
                                              std::vector<Witness>& witnesses,
                                              const Context& context) const;
  Result<Bookmark> TakeOne(const Tracked& tracked, const Bookmark* old,
                           const Context& context) const;
  Status FindNewestDocuments(const Tracked& tracked, Bookmark& bookmark,
                             const Context& context) const;
  std::vector<Condition> WaysToAskForUnmarked() const;
  Result<std::optional<Condition>> Unmarked(const Context& context) const;
  Result<std::vector<Key>> ChangedParents(const Bookmarks& since, Bookmarks& next,
                                          const Context& context);
  Result<std::vector<Condition>> ByParent(Watermarks& parent, const Bookmarks& since,
                                          Bookmarks& next, const Context& context) const;
  Result<std::vector<Condition>> ByDocuments(const Tracked& tracked, const Bookmarks& since,
                                             Bookmarks& next, const Context& context) const;

  Projection projection_;
  Timing timing_;
  std::string prefix_;  ///< Of its bookmarks' names.
  int depth_ = 0;
  bool advised_ = false;            ///< It is a parent that only a recipe names.
  std::optional<ParentJoin> join_;  ///< If it is a parent.
  bool dropped_ = false;
  std::vector<Tracked> tracked_;
  std::vector<Watermarks> parents_;
};

}  // namespace spile
