#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/core/remedy.h"
#include "spile/http/url.h"
#include "spile/source/errors.h"
#include "spile/source/kit/rows.h"
#include "spile/source/odata/links.h"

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

/// Reads every page of a small set or function that stands beside `endpoint`.
Status ReadSibling(const Endpoint& endpoint, const Resource& sibling,
                   const std::function<Result<bool>(Reply&)>& visit, const Context& context) {
  const Names columns = NamesOf(ColumnsOf(sibling.properties));
  const auto beside = endpoint.Beside(sibling.name);
  return beside->Follow(beside->Target(sibling, {}, {}), Layout(sibling, columns, sibling.key), {},
                        visit, context);
}

class FeedReader {
 public:
  FeedReader(const Feed& feed, const Changes& changes, const ReadOptions& options,
             const PageSink& sink)
      : feed_(feed), changes_(changes), options_(options), sink_(sink) {}

  Result<ReadEnd> Read() {
    const std::string& checkpoint = options_.checkpoint;
    // A checkpoint that is a bare link says nothing of the rows before it.
    progress_ = LinkProgress::From(checkpoint.starts_with('/')
                                       ? nlohmann::json{{"link", checkpoint}}
                                       : nlohmann::json::parse(checkpoint, nullptr, false));
    const bool resumed = !progress_.link.empty();
    SPILE_ASSIGN(const std::string target,
                 resumed ? RestoredLink(progress_.link, plain_) : FirstTarget());
    // Without a size, ODP may answer with every row in one page.
    const FetchOptions how{
        .prefer = Format("odata.track-changes,odata.maxpagesize={}", scan_.page_size),
        .keeps_tombstones = true,
        .saved_link = resumed};
    const Status read = scan_.endpoint().Follow(
        target, scan_.layout, how, std::bind_front(&FeedReader::Visit, this), *scan_.context);
    if (!read && !resumed && !answered_ && changes_.since && MayBeUnknown(read.error())) {
      return Fail(ErrorKind::kData, Remedy::kReload,
                  "the delta token has expired or is unknown ({}); changes since it cannot be had, "
                  "so reload",
                  read.error().message);
    }
    SPILE_TRY(read);
    return end_.position || !wants_more_ ? end_ : EndWithoutLink();
  }

 private:
  Result<bool> Visit(Reply& reply) {
    answered_ = true;
    const std::string link = Lower(http::Decode(reply.next));
    if (link.contains("deltatoken") && !link.contains("skip")) {
      reply.delta = std::exchange(reply.next, "");
    }
    tracked_ = tracked_ || reply.tracks_changes;
    if (!tracked_ && !changes_.since && reply.delta.empty() && !scan_.resource().tracks_changes) {
      return Fail(ErrorKind::kUsage, "{} does not track changes; use a watermark or `mode: full`",
                  scan_.resource().name);
    }
    rows_ += reply.rows->num_rows();
    const bool first = progress_.link.empty();
    progress_.Advance(reply, scan_.layout);
    const bool last = reply.next.empty() && !reply.delta.empty();
    // A first load may page through the live table.
    if (last && !first && !changes_.since) {
      SPILE_ASSIGN(end_.gapless,
                   AuditLinks(scan_, {.filter = scan_.filter}, progress_, options_.counted));
    }
    SPILE_TRY(Emit(reply));
    if (last && wants_more_) end_.position = StoredLink(reply.delta, plain_);
    return wants_more_;
  }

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
    return scan_.Target(options);
  }

  Status Emit(const Reply& reply) {
    const KeyColumns keys(*reply.rows, scan_.layout.key);
    std::vector<bool> keep;
    std::vector<bool> deletes;
    std::vector<Key> partial;
    const bool odp = scan_.resource().IsOdp();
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
    SPILE_TRY(
        Yield(reply.rows, keep, deletes, partial.empty() ? progress_.Checkpoint(plain_) : ""));
    if (!wants_more_) return {};
    return feed_.read_keys(partial, [&](const Page& page) -> Result<bool> {
      const size_t count = page.rows->num_rows();
      SPILE_TRY(Yield(page.rows, std::vector(count, true), std::vector(count, false), ""));
      return wants_more_;
    });
  }

  Status Yield(Batch rows, const std::vector<bool>& keep, const std::vector<bool>& deletes,
               const std::string& checkpoint) {
    if (!changes_.as_log) {
      SPILE_ASSIGN(rows, WithDeletes(rows, deletes));
    }
    SPILE_ASSIGN(rows, KeepRows(rows, keep));
    SPILE_ASSIGN(wants_more_, sink_({rows, checkpoint}));
    return {};
  }

  /// A feed that ends without a delta link may have been cut short.
  Result<ReadEnd> EndWithoutLink() const {
    const bool resumed = !options_.checkpoint.empty();
    if (changes_.since && rows_ == 0 && !resumed) return ReadEnd{.position = changes_.since};
    if (changes_.since || resumed) {
      return Fail(ErrorKind::kData,
                  "the feed ended without a delta link, so rows may be missing; run again");
    }
    const auto links = feed_.metadata.Find("DeltaLinksOf" + scan_.resource().name);
    std::optional<std::string> token;
    if (tracked_ && links) {
      SPILE_ASSIGN(token, InitialToken(*links));
    }
    if (!token) {
      return Fail(ErrorKind::kData,
                  "the service gave no delta token that belongs to this load, so its changes "
                  "cannot be followed; use `mode: full` or a watermark");
    }
    SPILE_ASSIGN(const auto count, scan_.Count());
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
    const auto keep_newest = [&](const Reply& page) {
      const KeyColumns listed(*page.rows, columns);
      for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
        newest = std::max(newest, listed.At(row));
      }
      return true;
    };
    SPILE_TRY(ReadSibling(scan_.endpoint(), links, keep_newest, *scan_.context));
    return newest[2] == "true" ? newest[1] : std::nullopt;
  }

  const Feed& feed_;
  const Scan& scan_ = feed_.scan;
  const Changes& changes_;
  const ReadOptions& options_;
  const PageSink& sink_;
  /// Never sent. It holds what the feed's links may repeat.
  std::string plain_ = scan_.Target({.filter = feed_.conditions});
  bool tracked_ = !options_.checkpoint.empty();  ///< The service said that it tracks changes.
  bool answered_ = false;
  bool wants_more_ = true;
  LinkProgress progress_;
  int64_t rows_ = 0;
  ReadEnd end_;
};

}  // namespace

Result<ReadEnd> ReadChanges(const Feed& feed, const Changes& changes, const ReadOptions& options,
                            const PageSink& sink) {
  return FeedReader(feed, changes, options, sink).Read();
}

Status TerminateDeltas(const Endpoint& endpoint, const Resource& resource, const Metadata& metadata,
                       const Context& context) {
  const auto function = metadata.Find("TerminateDeltasFor" + resource.name);
  if (!function) return {};
  return ReadSibling(endpoint, *function, [](const Reply&) { return true; }, context);
}

}  // namespace spile::odata
