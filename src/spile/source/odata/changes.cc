#include "spile/source/odata/changes.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/core/arrow_result.h"
#include "spile/core/column_builder.h"
#include "spile/core/remedy.h"
#include "spile/http/url.h"
#include "spile/source/odata/link_audit.h"
#include "spile/source/odata/link_chain.h"
#include "spile/source/odata/stored_link.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

enum class Image { kAfter, kBefore, kDelete, kAdditive };

/// ODP's counter is a signed count of rows, not a sequence number.
Image ImageOf(const arrow::RecordBatch& rows, int64_t row) {
  const auto cell = [&](const char* name) {
    const auto column = rows.GetColumnByName(name);
    return column ? CellText(*column, row).value_or("") : "";
  };
  const std::string mode = cell(kChangeMode);
  if (mode == "D") return Image::kDelete;
  const auto counter = ParseScaled(cell(kChangeCounter), 0);
  if (mode != "U" || !counter || counter->value > 0) return Image::kAfter;
  return counter->value < 0 ? Image::kBefore : Image::kAdditive;
}

Result<Batch> WithDeletes(const Batch& rows, const std::vector<bool>& deletes) {
  ColumnBuilder flags(arrow::boolean());
  for (const bool flag : deletes) flags.AppendText(flag ? "1" : "0");
  SPILE_ASSIGN(const auto column, flags.Finish());
  return FromArrow(rows->AddColumn(rows->num_columns(), kDeleteColumn, column));
}

/// Reads every page of a small set or function that stands beside `endpoint`.
Status ReadSibling(const Endpoint& endpoint, const Resource& sibling,
                   const std::function<void(const Batch&)>& sink, const Context& context) {
  Names columns;
  for (const Property& property : sibling.properties) columns.push_back(property.column.name);
  const Layout layout(sibling, columns, sibling.key);
  const auto beside = endpoint.Beside(sibling.name);
  LinkChain chain;
  for (std::string target = beside->Target(sibling, {}, {}); !target.empty();) {
    SPILE_ASSIGN(const Reply reply, beside->Fetch(target, layout, {}, context));
    SPILE_TRY(chain.Advance(reply));
    sink(reply.rows);
    target = reply.next;
  }
  return {};
}

class FeedReader {
 public:
  FeedReader(const Feed& feed, const Changes& changes, const PageSink& sink, const Context& context)
      : feed_(feed),
        scan_(feed.scan),
        changes_(changes),
        sink_(sink),
        context_(context),
        plain_(scan_.endpoint->Target(scan_.resource(), scan_.selected,
                                      {.filter = feed.conditions})) {}

  Result<ReadEnd> Read(const ReadOptions& options) {
    const bool resumed = !options.checkpoint.empty();
    // A checkpoint that is a bare link says nothing of the rows before it.
    trail_ = options.checkpoint.starts_with('/')
                 ? LinkTrail::From({{"link", options.checkpoint}})
                 : LinkTrail::From(nlohmann::json::parse(options.checkpoint, nullptr, false));
    SPILE_ASSIGN(std::string target,
                 trail_.link.empty() ? FirstTarget() : RestoredLink(trail_.link, plain_));
    // Without a size, ODP may answer with every row in one page.
    FetchOptions how{.prefer = Format("odata.track-changes,odata.maxpagesize={}", scan_.page_size)};
    bool tracked = resumed;
    LinkChain chain;
    for (bool first = trail_.link.empty();; first = false, target = trail_.link) {
      how.like = chain.previous();
      auto reply = scan_.endpoint->Fetch(target, scan_.layout, how, context_);
      if (!reply && !first && !chain.previous()) return Forgotten(reply.error());
      if (!reply)
        return first && changes_.since ? Expired(reply.error()) : std::unexpected(reply.error());
      const std::string link = Lower(http::Decode(reply->next));
      if (link.contains("deltatoken") && !link.contains("skip")) {
        reply->delta = std::exchange(reply->next, "");
      }
      SPILE_TRY(chain.Advance(*reply));
      tracked = tracked || reply->tracks_changes;
      if (!tracked && !changes_.since && reply->delta.empty() && !scan_.resource().tracks_changes) {
        return Fail(ErrorKind::kUsage, "{} does not track changes; use a watermark or `mode: full`",
                    scan_.resource().name);
      }
      rows_ += reply->rows->num_rows();
      trail_.Pass(*reply, scan_.layout);
      bool gapless = true;
      // A first load may page through the live table.
      if (reply->next.empty() && !reply->delta.empty() && !first && !changes_.since) {
        SPILE_ASSIGN(gapless, AuditLinks(scan_, {.filter = scan_.filter}, trail_, options.counted,
                                         context_));
      }
      SPILE_TRY(Emit(*reply));
      if (!reply->next.empty()) continue;
      if (reply->delta.empty()) return WithoutLink(tracked, resumed);
      return ReadEnd{.gapless = gapless, .position = StoredLink(reply->delta, plain_)};
    }
  }

 private:
  Result<std::string> FirstTarget() const {
    if (changes_.since && changes_.since->starts_with('/')) {
      return RestoredLink(*changes_.since, plain_);
    }
    Options options{.filter = scan_.filter};
    if (changes_.since && scan_.resource().v4) {
      options.others.emplace_back("$deltatoken", *changes_.since);
    } else if (changes_.since) {
      options.others.emplace_back("!deltatoken", Quote(*changes_.since));
    }
    return scan_.endpoint->Target(scan_.resource(), scan_.selected, options);
  }

  static std::unexpected<Error> Expired(const Error& error) {
    if (!MayBeUnknown(error)) return std::unexpected(error);
    return Fail(ErrorKind::kData, Remedy::kReload,
                "the delta token has expired or is unknown ({}); changes since it cannot be had, "
                "so reload",
                error.message);
  }

  Status Emit(const Reply& reply) {
    const KeyColumns keys(*reply.rows, scan_.layout.key);
    std::vector<bool> keep;
    std::vector<bool> deletes;
    std::vector<Key> partial;
    const bool odp = scan_.resource().Find(kChangeMode) != nullptr;
    for (int64_t row = 0; row < reply.rows->num_rows(); ++row) {
      const Image image = odp ? ImageOf(*reply.rows, row) : Image::kAfter;
      if (image == Image::kAdditive && !changes_.as_log) {
        return Fail(ErrorKind::kData,
                    "at {}, the source sends additive images, which hold differences and not "
                    "values, so they cannot be merged; use `write: append` and sum them",
                    DescribeKey(scan_.layout.key, keys.At(row)));
      }
      // A v4 delta need only hold what changed. Such a row counts as gone until it is read whole.
      const bool incomplete =
          reply.kinds[row] == RowKind::kPartial && scan_.resource().v4 && changes_.since;
      if (incomplete) partial.push_back(keys.At(row));
      keep.push_back(image != Image::kBefore);
      deletes.push_back(image == Image::kDelete || incomplete ||
                        reply.kinds[row] == RowKind::kTombstone);
    }
    SPILE_TRY(Yield(reply.rows, keep, deletes, partial.empty() ? trail_.Checkpoint(plain_) : ""));
    return feed_.read_keys(partial, [&](const Page& page) -> Result<bool> {
      const size_t count = page.rows->num_rows();
      SPILE_TRY(Yield(page.rows, std::vector(count, true), std::vector(count, false), ""));
      return true;
    });
  }

  Status Yield(Batch rows, const std::vector<bool>& keep, const std::vector<bool>& deletes,
               const std::string& checkpoint) {
    if (!changes_.as_log) {
      SPILE_ASSIGN(rows, WithDeletes(rows, deletes));
    }
    SPILE_ASSIGN(rows, KeepRows(rows, keep));
    SPILE_TRY(sink_({rows, checkpoint}));
    return {};
  }

  /// A feed that ends without a delta link may have been cut short.
  Result<ReadEnd> WithoutLink(bool tracked, bool resumed) {
    if (changes_.since && rows_ == 0 && !resumed) return ReadEnd{.position = changes_.since};
    if (changes_.since || resumed) {
      return Fail(ErrorKind::kData,
                  "the feed ended without a delta link, so rows may be missing; run again");
    }
    const auto links = feed_.metadata.Find("DeltaLinksOf" + scan_.resource().name);
    std::optional<std::string> token;
    if (tracked && links) {
      SPILE_ASSIGN(token, InitialToken(*links));
    }
    if (!token) {
      return Fail(ErrorKind::kData,
                  "the service gave no delta token that belongs to this load, so its changes "
                  "cannot be followed; use `mode: full` or a watermark");
    }
    if (!scan_.resource().countable) return ReadEnd{.position = token};
    SPILE_ASSIGN(const auto count,
                 scan_.endpoint->Count(scan_.layout, scan_.selected, scan_.filter, context_));
    if (count > rows_) {
      return Fail(ErrorKind::kData, "the load ended after {} of {} rows, without a delta link",
                  FormatCount(rows_), FormatCount(*count));
    }
    return ReadEnd{.position = token};
  }

  /// ODP gives a repeated initial load no link. Its token is then the newest one listed, provided
  /// that this one is of an initial load.
  Result<std::optional<std::string>> InitialToken(const Resource& links) const {
    const Names columns = {"CreatedAt", "DeltaToken", "IsInitialLoad"};
    if (!std::ranges::all_of(columns, [&](const auto& name) { return links.Find(name); })) {
      return std::nullopt;
    }
    Key newest(columns.size());
    const auto keep_newest = [&](const Batch& rows) {
      const KeyColumns listed(*rows, columns);
      for (int64_t row = 0; row < rows->num_rows(); ++row)
        newest = std::max(newest, listed.At(row));
    };
    SPILE_TRY(ReadSibling(*scan_.endpoint, links, keep_newest, context_));
    return newest[2] == "true" ? newest[1] : std::nullopt;
  }

  const Feed& feed_;
  const Scan& scan_;
  const Changes& changes_;
  const PageSink& sink_;
  const Context& context_;
  std::string plain_;  ///< Never sent: it has what a link of the feed may repeat.
  LinkTrail trail_;
  int64_t rows_ = 0;
};

}  // namespace

Result<ReadEnd> ReadChanges(const Feed& feed, const Changes& changes, const ReadOptions& options,
                            const PageSink& sink, const Context& context) {
  return FeedReader(feed, changes, sink, context).Read(options);
}

Status TerminateDeltas(const Endpoint& endpoint, const Resource& resource, const Metadata& metadata,
                       const Context& context) {
  const auto function = metadata.Find("TerminateDeltasFor" + resource.name);
  if (!function) return {};
  return ReadSibling(endpoint, *function, [](const Batch&) {}, context);
}

}  // namespace spile::odata
