#include "spile/source/odata/odata_object.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "spile/source/key_lookup.h"
#include "spile/source/odata/changes.h"
#include "spile/source/odata/filter.h"
#include "spile/source/odata/overrides.h"
#include "spile/source/odata/proven_reader.h"
#include "spile/source/odata/raw_query.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

/// Keeps a page of a wide set about as large as one of an ordinary set.
constexpr int64_t kMaxCellsPerPage = 400'000;
constexpr int64_t kC4cPageSize = 1000;

/// All that a verdict on a resource depends on. The URL's query may hold secrets.
std::string SubjectOf(const Settings& settings, const Service& service, const Resource& resource) {
  Names parts = {Split(settings.http.url, '?').front(), service.path, resource.name};
  for (const auto& [name, value] : settings.http.parameters) {
    if (name == "sap-client") parts.push_back(value);
  }
  for (const Property& property : resource.properties) {
    parts.push_back(property.column.name + " " + property.column.source_type);
  }
  return Join(parts, "\n");
}

class Object final : public SourceObject {
 public:
  Object(Service service, Resource resource, Resource unconverted, RawQuery raw, Names key,
         Result<std::unique_ptr<Endpoint>> endpoint, const Settings& settings)
      : service_(std::move(service)),
        resource_(std::move(resource)),
        unconverted_(std::move(unconverted)),
        raw_(std::move(raw)),
        endpoint_(std::move(endpoint)),
        c4c_(settings.c4c),
        page_size_(c4c_ ? std::min<int64_t>(settings.page_size, kC4cPageSize) : settings.page_size),
        verdicts_(settings.http.state_folder, SubjectOf(settings, service_, resource_)),
        reader_(resource_, unconverted_, key, c4c_, raw_, verdicts_,
                [this](Names columns) { return Probe(std::move(columns)); }),
        has_client_(c4c_ || HasClient(settings)) {
    if (resource_.max_page_size > 0) page_size_ = std::min(page_size_, resource_.max_page_size);
    Describe(std::move(key));
    if (resource_.tracks_changes && description_.capabilities.change_log) {
      description_.subscription =
          Format("{} {}{}", service_.path, settings.http.user, settings.http.client_id);
    }
  }

  const Description& description() const override { return description_; }

  bool CanPushDown(const Condition& condition) const override {
    return ToFilter(condition, resource_, c4c_).whole && !reader_.filters().FailsAtList(condition);
  }

  bool CanPushDownExactly(const Condition& condition) const override {
    return CanPushDown(condition) && reader_.filters().AreExact(condition);
  }

  Result<std::optional<int64_t>> Count(const Query& query, const Context& context) override {
    if (!description_.capabilities.count) return Uncounted();
    SPILE_ASSIGN(const Scan scan, ScanOf(KeysOnly(query)));
    SPILE_ASSIGN(const auto count, reader_.Count(scan, query.where, context));
    if (!count) return Uncounted();
    return std::clamp<int64_t>(*count - raw_.skip, 0, raw_.top.value_or(*count));
  }

  Result<std::vector<Slice>> Plan(const Query& query, int64_t rows, int wanted,
                                  const Context& context) override {
    SPILE_ASSIGN(const Scan scan, ScanOf(KeysOnly(query)));
    if (wanted < 2 || !description_.capabilities.key_ranges || !resource_.pageable ||
        query.changes) {
      return std::vector<Slice>{{query.range}};
    }
    return reader_.Split(scan, query.where, rows, wanted, context);
  }

  Result<ReadEnd> Read(const Query& query, const Slice& slice, const ReadOptions& options,
                       const PageSink& sink, const Context& context) override {
    if (query.changes) return ReadFeed(query, options, sink, context);
    SPILE_ASSIGN(Scan scan, ScanOf(query));
    SPILE_ASSIGN(const Names filters, reader_.FiltersFor(query.where, context));
    scan.range = slice.range;
    bool any = !options.checkpoint.empty();
    const PageSink watch = [&](Page page) {
      any = any || page.rows->num_rows() > 0;
      return sink(std::move(page));
    };
    const auto end = reader_.Read(scan, query, options, watch, context);
    const bool unfiltered = scan.With(filters.front()).Filter(scan.range).empty();
    if (end && !any && (unfiltered || reader_.filters().found_nothing())) NoteEmpty(query, context);
    // Services often serve what their metadata forbids, so the rules only explain a failure.
    const std::string unmet = UnmetRule(filters.front());
    if (unmet.empty() || (end && (any || !unfiltered))) return end;
    if (end) return Fail(ErrorKind::kUsage, "the service sent no rows; {}", unmet);
    if (!MayBeUnknown(end.error())) return end;
    return Fail(resource_.addressable ? ErrorKind::kUsage : end.error().kind, "{}; {}",
                end.error().message, unmet);
  }

  Status EndChanges(const Context& context) override {
    if (!endpoint_) return std::unexpected(endpoint_.error());
    return TerminateDeltas(**endpoint_, resource_, *service_.metadata, context);
  }

 private:
  void Describe(Names key) {
    const bool odp = resource_.Find(kChangeMode) != nullptr;
    for (Property& property : resource_.properties) {
      property.column.change_marker =
          property.column.name == kChangeMode || property.column.name == kChangeCounter;
    }
    std::erase_if(key,
                  [&](const auto& name) { return resource_.Find(name)->column.change_marker; });
    // Each request with its own offset or range would start an extraction of its own.
    if (odp && resource_.tracks_changes) resource_.pageable = resource_.topable = false;
    const bool window = raw_.IsWindow();
    description_ = {
        .name = service_.name.empty() ? resource_.name : service_.name + "." + resource_.name,
        .label = resource_.label,
        .interface = Format("OData v{}{}", resource_.v4 ? 4 : 2,
                            odp    ? " (ODP)"
                            : c4c_ ? " (C4C)"
                                   : ""),
        .columns = ColumnsOf(resource_.properties),
        .key = key,
        .capabilities = {.count = resource_.countable,
                         .key_ranges = CanPageBy(key) && !window && raw_.order.empty(),
                         .first_rows = resource_.pageable && !key.empty(),
                         // Many services track changes without saying so.
                         .changes = resource_.kind != Resource::Kind::kFunction,
                         .change_log = odp,
                         .window = window,
                         .mixed_or = !c4c_},
        .chosen = raw_.columns,
        .implied = ImpliedBy(raw_.filter, resource_, c4c_),
        .notes = resource_.notes,
        .parents = resource_.parents};
    for (ParentLink& parent : description_.parents) {
      if (!service_.name.empty()) parent.object = service_.name + "." + parent.object;
    }
    Names parameters;
    for (const Property& parameter : resource_.parameters) {
      parameters.push_back(
          Format("{} ({})", parameter.column.name, TypeName(*parameter.column.type)));
    }
    if (!parameters.empty()) description_.notes.push_back("parameters: " + Join(parameters, ", "));
    if (resource_.aggregates) {
      description_.notes.emplace_back(
          "it aggregates: `columns` keeps its rows, while a $select in `query` groups and sums "
          "them");
    }
    if (const std::string unmet = UnmetRule(raw_.filter); !unmet.empty()) {
      description_.notes.push_back(unmet);
    }
  }

  /// Text keys such as '01' and '1' become one as numbers, which only a count would show.
  Result<std::optional<int64_t>> Uncounted() const {
    for (const std::string& name : description_.key) {
      const Property& property = *resource_.Find(name);
      if (property.edm != Edm::kString || property.column.type == arrow::utf8()) continue;
      return Fail(ErrorKind::kUsage,
                  "types: the key {} must stay text, since the service gives no count that would "
                  "show two keys becoming one",
                  name);
    }
    return std::nullopt;
  }

  bool CanPageBy(const Names& key) const {
    const auto comparable = [&](const std::string& name) {
      const Property& property = *resource_.Find(name);
      return CanBound(property) && property.column.sortable;
    };
    return !key.empty() && resource_.topable && !resource_.aggregates &&
           !(c4c_ && key.size() > 1) && std::ranges::all_of(key, comparable);
  }

  /// What the metadata demands of a read, and `filter` does not give; empty if nothing.
  std::string UnmetRule(std::string_view filter) const {
    Names required;
    for (const Property& property : resource_.properties) {
      const std::string path = Join(property.path, "/");
      if (property.required && !filter.contains(path + " "))
        required.push_back(property.column.name);
    }
    if (!required.empty()) return "it needs a `where` on " + Join(required, " and ");
    if (resource_.requires_filter && filter.empty()) return "it needs a `where`";
    if (!resource_.addressable && filter.empty()) {
      return "its metadata says that it can only be reached through another set";
    }
    return "";
  }

  Query KeysOnly(Query query) const {
    if (!description_.key.empty()) query.columns = description_.key;
    return query;
  }

  /// The properties to ask for; none if all are needed, or if naming them is unsafe.
  Names Selection(const Names& columns) const {
    if (resource_.kind == Resource::Kind::kFunction) return {};
    Names wanted = resource_.aggregates ? raw_.columns : columns;
    if (!wanted.empty()) AddMissing(wanted, description_.key);
    if (wanted.size() == resource_.properties.size()) return {};
    Names selected;
    for (const std::string& name : wanted) {
      const Property& property = *resource_.Find(name);
      if (property.derived) return {};
      AddMissing(selected, {&property.path.front(), 1});
    }
    return selected;
  }

  Status AddOrder(const std::vector<Ordering>& order, Scan& scan) const {
    Names terms;
    Names ordered;
    for (const auto& [column, descending] : order) {
      if (!resource_.Find(column)->column.sortable) {
        return Fail(ErrorKind::kUsage, "the service cannot sort by {}", column);
      }
      terms.push_back(PathOf(resource_, column) + (descending ? " desc" : ""));
      ordered.push_back(column);
    }
    scan.user_order = Join(terms, ",");
    const bool pages = resource_.pageable || description_.capabilities.key_ranges;
    for (const std::string& column : description_.key) {
      if (pages && resource_.Find(column)->column.sortable && !Contains(ordered, column)) {
        terms.push_back(PathOf(resource_, column));
      }
    }
    scan.order = Join(terms, ",");
    scan.by_key = order.empty() && CanPageBy(description_.key);
    return {};
  }

  /// Has no filter yet.
  Result<Scan> ScanOf(const Query& query) const {
    if (!endpoint_) return std::unexpected(endpoint_.error());
    Scan scan{.endpoint = endpoint_->get(),
              .layout = Layout(resource_, query.columns, description_.key),
              .selected = Selection(query.columns),
              .selected_key = Selection(description_.key),
              .range = query.range,
              .skip = raw_.skip,
              .top = raw_.top};
    const auto width =
        std::ssize(scan.selected.empty() ? NamesOf(description_.columns) : query.columns);
    scan.page_size = std::min(page_size_, kMaxCellsPerPage / std::max<int64_t>(width, 1));
    scan.first_page_size = std::max<int64_t>(1, query.limit.value_or(scan.page_size));
    SPILE_TRY(AddOrder(query.order.empty() ? raw_.order : query.order, scan));
    return scan;
  }

  /// A scan of the key and `columns` that raw options neither sort nor cut.
  Result<Scan> Probe(Names columns) const {
    AddMissing(columns, description_.key);
    if (columns.empty()) columns = {description_.columns.front().name};
    SPILE_ASSIGN(Scan scan, ScanOf({.columns = columns}));
    scan.layout = Layout(unconverted_, columns, description_.key);
    scan.skip = 0;
    scan.top.reset();
    SPILE_TRY(AddOrder({}, scan));
    return scan;
  }

  void NoteEmpty(const Query& query, const Context& context) const {
    if (!has_client_) {
      context.progress->Note(Format("the service sent no rows. The source has {}", kNoClient));
      return;
    }
    context.progress->Note(Format("the service sent no rows; if it answers only when filtered, {}",
                                  query.where.MatchesAll()
                                      ? "give it a `where`"
                                      : "name the values that it needs with = or IN"));
  }

  Result<ReadEnd> ReadFeed(Query query, const ReadOptions& options, const PageSink& sink,
                           const Context& context) {
    if (!resource_.v4 && !raw_.filter.empty()) {
      return Fail(ErrorKind::kUsage,
                  "a v2 feed never tells of a row that leaves a $filter; write it as `where`");
    }
    const Names wanted = query.columns;
    for (const Column& column : description_.columns) {
      if (column.change_marker) AddMissing(query.columns, {&column.name, 1});
    }
    // A v2 feed says nothing of a row that stops matching, so it filters only by what cannot
    // change.
    std::vector<Condition> conjuncts = Conjuncts(query.where);
    std::erase_if(conjuncts, [&](const Condition& conjunct) {
      return !resource_.v4 &&
             !std::ranges::all_of(spile::ColumnsOf(conjunct), [&](const auto& name) {
               return Contains(description_.key, name) || resource_.Find(name)->required;
             });
    });
    query.where = AllOf(std::move(conjuncts));
    SPILE_ASSIGN(Scan scan, ScanOf(query));
    // A delta link holds the filter that its feed began with, and a feed cannot be read in parts.
    if (!query.changes->since.value_or("").starts_with('/')) {
      SPILE_ASSIGN(const Names filters, reader_.FiltersFor(query.where, context));
      if (filters.size() == 1) scan.filter = filters.front();
    }
    bool any = query.changes->since || !options.checkpoint.empty();
    const Feed feed{scan, *service_.metadata,
                    [&](const std::vector<Key>& keys, const PageSink& to) {
                      return ReadByValues(*this, {.columns = query.columns}, description_.key, keys,
                                          to, context);
                    },
                    raw_.filter + " " + ToSql(query.where)};
    const auto without_markers = [&](Page page) -> Result<bool> {
      any = any || page.rows->num_rows() > 0;
      Names columns = wanted;
      columns.emplace_back(kRescuedColumn);
      if (!query.changes->as_log) columns.emplace_back(kDeleteColumn);
      SPILE_ASSIGN(page.rows, KeepColumns(page.rows, columns));
      return sink(std::move(page));
    };
    const auto end = ReadChanges(feed, *query.changes, options, without_markers, context);
    if (end && !any && !has_client_) NoteEmpty(query, context);
    return end;
  }

  Service service_;
  Resource resource_;
  Resource unconverted_;  ///< For probes, whose values go back to the service.
  RawQuery raw_;
  Result<std::unique_ptr<Endpoint>>
      endpoint_;  ///< Without its arguments, it can only be described.
  bool c4c_;
  int64_t page_size_;
  Description description_;
  Verdicts verdicts_;
  ProvenReader reader_;
  bool has_client_;
};

}  // namespace

Result<std::shared_ptr<SourceObject>> OpenObject(std::shared_ptr<http::Client> client,
                                                 const Settings& settings, Service service,
                                                 const ObjectSettings& object) {
  SPILE_ASSIGN(Resource resource, service.metadata->Find(object.name));
  Resource unconverted = resource;
  SPILE_TRY(Retype(TypesFor(object, resource), resource));
  for (size_t i = 0; i < resource.properties.size(); ++i) {
    if (!resource.properties[i].converted) unconverted.properties[i] = resource.properties[i];
  }
  SPILE_ASSIGN(RawQuery raw, ParseRawQuery(object.query, resource));
  const auto key = SelectColumns(ColumnsOf(resource.properties), object.key.value_or(resource.key));
  if (!key) return WithContext("key", key.error());
  const auto connect = [&](Address address) -> Result<std::unique_ptr<Endpoint>> {
    if (resource.name.starts_with("TerminateDeltasFor")) {
      return Fail(ErrorKind::kUsage, "{} ends a subscription; `spile position reset` does that",
                  resource.name);
    }
    address.arguments.append_range(raw.others);
    return std::make_unique<Endpoint>(std::move(client), settings, service.path + address.path,
                                      std::move(address.arguments));
  };
  auto endpoint = AddressOf(resource, object.parameters).and_then(connect);
  return std::make_shared<Object>(std::move(service), std::move(resource), std::move(unconverted),
                                  std::move(raw), NamesOf(*key), std::move(endpoint), settings);
}

}  // namespace spile::odata
