#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/core/cell.h"
#include "spile/core/column.h"
#include "spile/core/condition.h"
#include "spile/core/context.h"
#include "spile/core/stored_amount.h"

namespace spile {

enum class TypeMapping {
  kExact,
  kDataFactory,  ///< The types of Azure Data Factory's connectors.
  kDataFusion,   ///< Those of Cloud Data Fusion's plugins, in which numbers are doubles.
};

/// Which object a table reads, and how its values are typed.
struct ObjectSettings {
  std::string name;
  std::string service;
  std::map<std::string, std::string> parameters;
  std::string query;         ///< Raw options in the source's own language.
  std::optional<Names> key;  ///< Overrides the source's; empty means that there is none.
  std::map<std::string, Type> types;
  TypeMapping type_mapping = TypeMapping::kExact;

  /// For a source that gives rows by time: the first and last instant to read.
  std::optional<Micros> from;
  std::optional<Micros> to;

  /// The source makes structs' members plain columns, and the engine makes lists child tables.
  bool flatten = false;
};

struct Capabilities {
  bool count = false;
  bool key_ranges = false;    ///< Reads and counts honour `Query::range`.
  bool reads_ranges = false;  ///< Reads honour it, even if counts cannot.
  bool first_rows = false;    ///< The first few rows in some order cost little.
  bool changes = false;       ///< It may track changes. If not, reading them fails with `kUsage`.
  bool change_log = false;    ///< Its changes can also be read as a log: see `Changes::as_log`.
  bool window = false;   ///< Raw options fix which rows are read, so no condition can be added.
  bool mixed_or = true;  ///< An OR may span different columns.

  bool digests = false;  ///< Reads honour `ReadOptions::digest_rows` and `known_digest`.

  /// Reads spend a quota. Nothing is read unasked, and fetched rows outlive a failed run.
  bool costs_quota = false;

  bool serial_slices = false;      ///< Slices must be read in order, and a key's last row wins.
  bool checks_totals = false;      ///< A read checks its own total, so it needs no count.
  bool rescues_any_value = false;  ///< `_rescued` may hold other values than impossible dates.
};

/// An object whose rows own another's, as a document's header owns its items.
struct ParentLink {
  std::string object;  ///< As its `Description::name`.
  Names columns;       ///< The child's,
  Names key;           ///< which hold these of the parent.
};

struct Description {
  std::string name;  ///< As `Source::List` shows it.
  std::string label;
  std::string interface;  ///< Such as "OData v2".
  std::vector<Column> columns;
  Names key;
  Capabilities capabilities;

  Names chosen;       ///< The columns that raw options select; empty for all.
  Condition implied;  ///< What raw options promise of every row, as far as that can be told.
  Names notes;        ///< What a user should know before copying it.

  /// Objects that share this, unless it is empty, cannot both follow changes.
  std::string subscription;

  std::vector<ParentLink> parents;  ///< Only those that are known, never a guess from names.
  StoredAmounts amounts;
  int64_t page_rows = 0;  ///< The most rows that one request brings; zero if unknown.
  Status readable;        ///< Fails if its settings lack what every read needs.
};

/// The keys after one and up to another, in the source's own order, which may differ from ours.
struct KeyRange {
  std::optional<Key> after;
  std::optional<Key> up_to;

  bool IsWhole() const { return !after && !up_to; }
};

struct Ordering {
  std::string column;
  bool descending = false;
};

/// Asks for changes. This is the only read with side effects: it may start or move a subscription.
struct Changes {
  std::optional<std::string> since;  ///< Without it, every row is read and a position begins.

  /// Yields the feed's records as rows, markers and all, rather than as upserts and deletes.
  bool as_log = false;

  // For a source that keeps its own cursor.
  std::optional<Micros> overlap;  ///< How far before `since` to begin.
  bool stepwise = false;          ///< The plan may cover only a first step: see `Slice::more`.
};

/// Every `step`th key of an earlier copy of some rows, in order.
struct KeySample {
  std::vector<Key> keys;
  int64_t step = 0;
};

struct Query {
  Names columns;    ///< Must include the key.
  Condition where;  ///< Bound. The source runs what it can of it; readers check every row.
  KeyRange range;
  std::vector<Ordering> order;
  std::optional<int64_t> limit;  ///< How many rows the reader expects to want; only a hint.
  std::optional<Changes> changes;
  KeySample sample;  ///< May spare `Plan` from asking for keys; only a hint.
};

/// A share of a query that can be read alone, on any machine.
struct Slice {
  KeyRange range;
  std::string detail;  ///< Whatever else the source needs.
  bool more = false;   ///< Changes remain after this slice, for a plan from its position.
};

/// The source's own hash of rows that follow each other in key order, as it sends them.
struct RowDigest {
  int64_t rows = 0;
  std::string hash;
};

struct Page {
  /// The query's columns, `_rescued` and, in changes that delete, `kDeleteColumn`. May be empty.
  /// Rows may repeat those of earlier pages, but outside of changes a key stands only once in a
  /// page.
  Batch rows;

  /// Passing this to `Read` continues after this page. Empty if the read would have to start over.
  std::string checkpoint;

  /// The checkpoint cost quota, so the sink must make it durable before it returns.
  bool durable = false;

  std::vector<RowDigest> digests;  ///< If asked for: of all `rows`, block by block.
};

/// What reading a query would take of a quota.
struct Cost {
  int64_t rows = 0;
  int64_t jobs = 0;
  int64_t days = 0;
};

/// Takes pages in order, and answers whether it wants more.
using PageSink = std::function<Result<bool>(Page)>;

struct ReadOptions {
  std::string checkpoint;

  /// How many earlier reads of this slice fell short of its count; a source may read differently.
  int shortfalls = 0;

  /// Whether the engine has a count to check the read against. If not, a source may spend a request
  /// on `ReadEnd::at_least`.
  bool counted = false;

  int64_t digest_rows = 0;  ///< Asks for `Page::digests`, of at most so many rows each.

  /// If the slice's rows still have this digest, the source may answer `ReadEnd::unchanged`.
  std::optional<RowDigest> known_digest;
};

struct ReadEnd {
  /// Whether the way of paging passes over no row even while others come and go.
  bool gapless = true;

  int64_t at_least = 0;  ///< The replies showed that the slice has this many rows.
  std::optional<std::string>
      position;            ///< Where the next read of changes begins, if all were taken.
  bool unchanged = false;  ///< The known digest holds, so no page was sent.
};

/// One table, view or function of a source. Every method may be called from several threads.
class SourceObject {
 public:
  virtual ~SourceObject() = default;

  virtual const Description& description() const = 0;

  /// The description's, or else one that takes a request. Empty if there is none.
  virtual Result<std::string> Label(const Context& /*context*/) { return description().label; }

  /// Whether the source runs all of `condition` itself, so that a count heeds it.
  virtual bool CanPushDown(const Condition& condition) const = 0;

  /// Whether, besides, it matches no row that the copied values do not, so that its count is ours.
  virtual bool CanPushDownExactly(const Condition& condition) const {
    return CanPushDown(condition);
  }

  /// How many distinct rows `Read` would yield now; nothing if the source cannot tell.
  virtual Result<std::optional<int64_t>> Count(const Query& query, const Context& context) = 0;

  /// The count as the source gives it, without the further requests that would show a cap on it.
  virtual Result<std::optional<int64_t>> ClaimedCount(const Query& query, const Context& context) {
    return Count(query, context);
  }

  /// All rows of a query as one page, mostly in one request. Null if there are more than
  /// `max_rows`, or if one page cannot be shown to hold them all. Does not test for a cap.
  virtual Result<Batch> ReadFew(const Query& /*query*/, int64_t /*max_rows*/,
                                const Context& /*context*/) {
    return Batch();
  }

  /// Nothing unless reads cost quota. Spends no job.
  virtual Result<std::optional<Cost>> Estimate(const Query& /*query*/, const Context& /*context*/) {
    return std::nullopt;
  }

  /// Divides a query of about `rows` rows into at most `wanted` slices, perhaps just one, that
  /// together hold each row once. With `serial_slices`, or if `rows` is 0, there may be more.
  virtual Result<std::vector<Slice>> Plan(const Query& query, int64_t rows, int wanted,
                                          const Context& context) = 0;

  /// Yields every row of the slice that is there throughout the read, as far as the source's
  /// replies allow that to be known; the engine checks the total.
  virtual Result<ReadEnd> Read(const Query& query, const Slice& slice, const ReadOptions& options,
                               const PageSink& sink, const Context& context) = 0;

  /// With `digests`, the digest that the source would give these rows, which have all columns of
  /// the query and `_rescued`, in key order. Nothing if they do not tell.
  virtual std::optional<RowDigest> DigestOf(const Batch& /*rows*/) const { return std::nullopt; }

  /// Ends the subscription that reading changes began, if there is one.
  virtual Status EndChanges(const Context& context) = 0;
};

/// A source may list no more objects than this.
inline constexpr int kMaxListed = 1000;

struct Listing {
  std::string name;
  std::string kind;  ///< Such as "service", "entity set" or "function".
  std::string label;
};

/// A system that holds data. It knows nothing of destinations, and may be shared among threads.
class Source {
 public:
  virtual ~Source() = default;

  /// Tells this system and client from any other, without a secret.
  virtual std::string Identity() const = 0;

  /// The name that the system gives itself, with the client, such as "PRD/100". It outlives a
  /// change of address. Empty if the system does not tell. Known once an object is open.
  virtual std::string SystemId() const { return ""; }

  /// How many requests it may serve at once.
  virtual int Connections() const = 0;

  /// The zone of its dates and times that carry none; empty if unknown.
  virtual std::string Timezone() const = 0;

  /// The language in which its texts are asked for; empty for the user's own.
  virtual std::string Language() const { return ""; }

  /// Its clock, never ahead; nothing if it does not tell. Known once an object is open.
  virtual std::optional<Micros> Clock() const = 0;

  /// Tests the connection step by step. The error names the step that failed, with the fix.
  virtual Status Check(const CheckSink& passed, const Context& context) = 0;

  virtual Result<std::vector<Listing>> List(std::string_view pattern, const Context& context) = 0;

  /// Describes an object. Reads none of its rows.
  virtual Result<std::shared_ptr<SourceObject>> Open(const ObjectSettings& settings,
                                                     const Context& context) = 0;
};

}  // namespace spile
