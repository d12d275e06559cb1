#pragma once

#include <memory>
#include <vector>

#include "spile/strategy/parent_join.h"
#include "spile/strategy/watermark_column.h"
#include "spile/table/projection.h"

namespace spile {

/// A table's watermarks, checked against the source. A parent's are taken afresh and kept in the
/// child's own position, so the order in which tables run does not matter.
class Watermarks {
 public:
  /// Fails if a watermark cannot serve. Reads no rows.
  static Result<Watermarks> Make(const TableSettings& settings, const Projection& projection,
                                 Source& source, const Context& context);

  /// The names of the marks that it needs.
  Names BookmarkNames() const;

  /// `ParentJoin::Describe` of each parent, and of theirs.
  Names Joins() const;

  /// Tests each of those joins against the source's rows.
  Status CheckJoins(const Context& context) const;

  /// The names of its own marks for which `WatermarkColumn::DueToSettle` holds.
  Names DueToSettle(const Bookmarks& bookmarks) const;

  /// The marks for the next position. To be taken before any row is read.
  Result<Bookmarks> Take(const Bookmarks& old, const Context& context) const;

  /// Marks that stand at a time or number that a user gives.
  Result<Bookmarks> Interpret(const std::string& text, const Context& context) const;

  /// Conditions that together match every row that may have changed since `bookmarks` were taken.
  Result<std::vector<Condition>> Changed(const Bookmarks& bookmarks, const Context& context) const;

  /// Those conditions in words, without reading a parent.
  std::string Describe(const Bookmarks& bookmarks) const;

 private:
  struct Parent {
    std::shared_ptr<const Watermarks> watermarks;
    ParentJoin join;
  };

  static Result<Watermarks> MakeNamed(const TableSettings& settings, Projection projection,
                                      Source& source, const Timing& timing, std::string prefix,
                                      const Context& context);
  Status AddParent(const Watermark& watermark, Source& source, const Context& context);
  Result<std::optional<std::string>> Greatest(const WatermarkColumn& watermark, const Bookmark* old,
                                              const Context& context) const;
  Result<std::optional<Condition>> Unmarked(const Context& context) const;
  Result<std::vector<Key>> ChangedValues(const Names& columns, const Bookmarks& bookmarks,
                                         const Context& context) const;

  Projection projection_;
  Timing timing_;
  std::string prefix_;  ///< Of its marks' names.
  std::vector<WatermarkColumn> columns_;
  std::vector<Parent> parents_;
};

}  // namespace spile
