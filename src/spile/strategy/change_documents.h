#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "spile/strategy/watermark_column.h"
#include "spile/table/projection.h"

namespace spile {

/// The change documents of one class, from CDHDR. Their numbers come out of order, so they are read
/// by date and time. May be shared among threads.
class ChangeLog {
 public:
  ChangeLog(Projection headers, WatermarkColumn date, Micros opened_at)
      : headers_(std::move(headers)), date_(std::move(date)), opened_at_(opened_at) {}

  const Projection& headers() const { return headers_; }
  const WatermarkColumn& date() const { return date_; }

  /// By the source's clock. `Since` gives at least the documents that were there by then.
  Micros opened_at() const { return opened_at_; }

  /// Asks the source only if no earlier call has read from as far back.
  Result<std::vector<Batch>> Since(const Bookmark& bookmark, const Timing& timing,
                                   const Context& context);

 private:
  const Projection headers_;
  const WatermarkColumn date_;
  const Micros opened_at_;

  std::mutex mutex_;
  std::optional<Key> read_from_;  ///< A day, and a time in it.
  std::vector<Batch> documents_;
};

/// Lets the tables of one source share the read of each class, for a few minutes.
class ChangeLogs {
 public:
  /// Fails if the source has no CDHDR. Reads no rows.
  Result<std::shared_ptr<ChangeLog>> Open(Source& source, const std::string& change_class,
                                          Micros now, const Context& context);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ChangeLog>> logs_;
};

/// Cuts the OBJECTID of change documents into values of a table's columns.
class ObjectIds {
 public:
  /// `layout` is as `Watermark::change_key`. Fails if the table cannot be filtered by it.
  static Result<ObjectIds> Make(const Names& layout, const Description& table);

  /// Adds the objects that `documents` name, by the columns that each id fills.
  void Cut(const arrow::RecordBatch& documents, std::map<Names, std::vector<Key>>& objects) const;

 private:
  struct Field {
    std::optional<Column> column;  ///< Nothing for characters that are passed over.
    size_t width = 0;
  };

  void CutOne(std::string_view id, std::map<Names, std::vector<Key>>& objects) const;

  std::vector<Field> fields_;
  bool may_lead_with_client_ = false;
};

}  // namespace spile
