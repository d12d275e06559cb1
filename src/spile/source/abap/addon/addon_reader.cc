#include "spile/source/abap/addon/addon_reader.h"

#include <algorithm>
#include <atomic>

#include "spile/core/calendar.h"
#include "spile/core/secret.h"
#include "spile/core/surrogates.h"
#include "spile/source/abap/addon/wire.h"
#include "spile/source/abap/table/time_zone.h"

namespace spile::abap {
namespace {

constexpr int64_t kMaxRowsToBoundary = 10'000'000;
constexpr size_t kMaxConstant = 255;

/// From this release on, ABAP SQL applies a CDS entity's access control.
constexpr int64_t kFirstGuardedRelease = 750;

Error ErrorOf(const Names& error) {
  const std::string& kind = error[0];
  const std::string message = Abbreviate(Redact(error[1]), 600);
  if (kind == "unknown_object" || kind == "unknown_column") return {ErrorKind::kUsage, message};
  if (kind == "unreadable") {
    return {
        ErrorKind::kData,
        message + "; mend it in SAP, or see that the add-on is the one that came with this spile"};
  }
  if (kind == "repeated_key")
    return {ErrorKind::kData, message + "; raise the source's `page_size`"};
  return {ErrorKind::kRefused, "the add-on says: " + message};
}

std::unexpected<Error> Unexpected(std::string_view what) {
  return Fail(ErrorKind::kMalformed, "the add-on's reply {}", what);
}

/// The fields of a line about the dictionary, whose labels may be cut within a character.
Names DictionaryTexts(std::span<char> line, size_t least) {
  Names texts = FieldTexts(line, least);
  for (std::string& text : texts) text = EscapeSurrogates(text);
  return texts;
}

Request RequestFor(std::string_view operation, const Scan& scan) {
  Request request(operation);
  request.Add("object", {scan.definition->name});
  request.AddWhere(scan.where);
  Names key;
  for (const Field* field : scan.key) key.push_back(field->name);
  Names usual = scan.definition->Key();
  std::erase(usual, scan.definition->client_field);
  if (key != usual) request.Add("key", key);
  if (scan.after) request.Add("after", *scan.after);
  if (scan.up_to) request.Add("upto", *scan.up_to);
  return request;
}

Request PageRequest(const Scan& scan, int64_t rows) {
  Request request = RequestFor("read", scan);
  request.Add("columns", NamesOf(scan.layout.columns));
  request.Add("limit", {std::to_string(rows)});
  return request;
}

Result<Batch> Decode(Reply& reply, const Layout& layout) {
  const auto lines = reply.Lines("values");
  if (lines.size() != layout.columns.size()) return Unexpected("lacks columns");
  PageBuilder page(layout, reply.count());
  std::vector<std::string_view> fields;
  for (size_t column = 0; column < lines.size(); ++column) {
    Fields(lines[column], fields);
    const std::string& name = layout.columns[column].name;
    if (std::ssize(fields) != reply.count() + 1 || fields.front() != name) {
      return Unexpected("lacks values of " + name);
    }
    SPILE_TRY(page.Set(column, std::span(fields).subspan(1)));
  }
  return page.Finish();
}

/// The key after which more rows follow; nothing if none do.
Result<std::optional<StoredKey>> Continuation(Reply& reply, const Scan& scan) {
  if (!reply.more()) return std::nullopt;
  StoredKey last = reply.First("last");
  if (last.empty() || last.size() != scan.key.size() || last == scan.after) {
    return Unexpected("promises more rows, but names no key to go on from");
  }
  return last;
}

class AddonReader final : public Reader {
 public:
  AddonReader(AddonTransport transport, AddonTransport pages, int retries)
      : transport_(std::move(transport)),
        pages_(std::move(pages)),
        retries_(std::min(retries, 4)) {}

  std::string Name() const override { return "ABAP add-on"; }
  bool CountsAndSorts() const override { return true; }

  ConstantTest CanSend() const override {
    return [](std::string_view constant) { return constant.size() <= kMaxConstant; };
  }

  Result<SystemInfo> Connect(const Context& context) override {
    SPILE_ASSIGN(Reply reply, Ask(Request("hello"), context));
    const auto said = [&](const char* tag) { return Abbreviate(Join(reply.First(tag), "")); };
    const ParsedTime clock = ParseStamp(said("clock"));
    if (clock.state != ParsedTime::State::kValid) return Unexpected("lacks the time");
    release_ = ParseInteger(said("release")).value_or(kFirstGuardedRelease);
    SystemInfo info{.summary = Format("system {}, release {}", said("system"), said("release")),
                    .clock = clock.micros};
    if (const Names zone = reply.First("zone", 4); !zone.empty()) {
      const auto offset = [&](int i) {
        return std::clamp<int64_t>(ParseInteger(zone[i]).value_or(0), -86'400, 86'400) * kSecond;
      };
      info.zone = IanaZone(zone[0], ZoneOffsets{clock.micros, offset(1), offset(2), offset(3)});
    }
    return info;
  }

  Result<std::vector<Listing>> Search(const std::string& pattern, int limit,
                                      const Context& context) override {
    Request request("search");
    request.Add("pattern", {pattern});
    request.Add("limit", {std::to_string(limit)});
    SPILE_ASSIGN(Reply reply, Ask(request, context));
    std::vector<Listing> listings;
    for (const auto line : reply.Lines("object")) {
      const Names fields = DictionaryTexts(line, 3);
      listings.push_back({fields[0], fields[1], fields[2]});
    }
    return listings;
  }

  Result<Definition> Describe(const std::string& name, const Context& context) override {
    Request request("describe");
    request.Add("object", {name});
    SPILE_ASSIGN(Reply reply, Ask(request, context));
    const auto objects = reply.Lines("object");
    if (objects.empty()) return Unexpected("names no object");
    const Names object = DictionaryTexts(objects.front(), 3);
    Definition definition{.name = object[0], .kind = object[1], .label = object[2]};
    if (definition.kind == "cds" && release_ < kFirstGuardedRelease &&
        reply.Lines("unguarded").empty()) {
      return Fail(ErrorKind::kRefused,
                  "release {} does not apply a CDS view's access control, and the add-on does not "
                  "say that {} has none; install the add-on that came with this spile",
                  release_.load(), Abbreviate(definition.name));
    }
    if (const Names client = reply.First("client"); !client.empty()) {
      definition.client_field = client[0];
    }
    for (const auto line : reply.Lines("column")) {
      const Names f = DictionaryTexts(line, 10);
      Field& field = definition.fields.emplace_back(ParseField(f[0], f[1], f[2], f[3]));
      field.key = f[4] == "1";
      field.domain = f[5];
      field.reference_table = f[7];
      field.reference_field = f[8];
      field.label = f[9];
    }
    if (std::ssize(definition.fields) != reply.count()) return Unexpected("lacks columns");
    return definition;
  }

  Result<std::optional<int64_t>> Count(const Scan& scan, const Context& context) override {
    const auto reply = Ask(RequestFor("count", scan), context);
    if (reply) return reply->count();
    // A table can be too large to count in one request, and still be read page by page.
    if (reply.error().kind == ErrorKind::kTooLarge) return std::nullopt;
    return std::unexpected(reply.error());
  }

  Result<std::vector<Partition>> Split(const Scan& scan, int64_t rows, int wanted,
                                       const Context& context) override {
    std::vector<Partition> partitions(1);
    for (Scan rest = scan; std::ssize(partitions) < wanted; partitions.emplace_back()) {
      SPILE_ASSIGN(rest.after, Boundary(rest, (rows + wanted - 1) / wanted, context));
      if (!rest.after) break;
      partitions.back().up_to = rest.after;
    }
    return partitions;
  }

  Result<std::optional<FirstRows>> First(const Scan& scan, const std::vector<Ordering>& order,
                                         const Context& context) override {
    Request request = PageRequest(scan, scan.first_page_rows);
    for (const auto& [column, descending] : order) {
      request.Add("order", {column, descending ? "desc" : "asc"});
    }
    SPILE_ASSIGN(Reply reply, Ask(request, context));
    SPILE_ASSIGN(Batch rows, Decode(reply, scan.layout));
    return FirstRows{std::move(rows), !reply.more()};
  }

  Status Read(const Scan& whole, const RowSink& sink, const Context& context) override {
    Scan scan = whole;
    for (int64_t rows = scan.first_page_rows;; rows = std::min(rows * 10, scan.page_rows)) {
      auto reply = Ask(pages_, PageRequest(scan, rows), context);
      constexpr int64_t kMinRows = 10;
      if (!reply && reply.error().kind == ErrorKind::kTooLarge && rows > kMinRows) {
        scan.page_rows = rows / 4;
        continue;
      }
      if (!reply) return std::unexpected(reply.error());
      SPILE_ASSIGN(Batch page, Decode(*reply, scan.layout));
      SPILE_ASSIGN(scan.after, Continuation(*reply, scan));
      SPILE_ASSIGN(const bool wanted, sink(std::move(page), scan.after));
      if (!wanted || !scan.after) return {};
    }
  }

 private:
  /// The key that stands `rows` rows into the scan; nothing if no row follows it.
  Result<std::optional<StoredKey>> Boundary(const Scan& scan, int64_t rows,
                                            const Context& context) const {
    Request request = RequestFor("boundary", scan);
    request.Add("limit", {std::to_string(std::clamp<int64_t>(rows, 1, kMaxRowsToBoundary))});
    auto reply = Ask(request, context);
    if (reply) return Continuation(*reply, scan);
    if (reply.error().kind == ErrorKind::kTooLarge) return std::nullopt;
    return std::unexpected(reply.error());
  }

  Result<Reply> Ask(const Request& request, const Context& context) const {
    return Ask(transport_, request, context);
  }

  Result<Reply> Ask(const AddonTransport& transport, const Request& request,
                    const Context& context) const {
    const std::string bytes = request.Finish();
    for (int retries = 0;; ++retries) {
      auto reply = transport(bytes, context).and_then(Reply::Parse);
      if (reply) {
        const Names error = reply->First("error", 2);
        if (!error.empty()) return std::unexpected(ErrorOf(error));
      }
      if (reply || reply.error().kind != ErrorKind::kMalformed || retries == retries_) return reply;
      SPILE_TRY(context.Sleep((retries + 1) * 100 * kMillisecond));
    }
  }

  AddonTransport transport_;
  AddonTransport pages_;
  int retries_;
  std::atomic<int64_t> release_ = kFirstGuardedRelease;
};

}  // namespace

std::shared_ptr<Reader> MakeAddonReader(AddonTransport transport, AddonTransport pages,
                                        int retries) {
  return std::make_shared<AddonReader>(std::move(transport), std::move(pages), retries);
}

}  // namespace spile::abap
