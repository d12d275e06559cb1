#include "spile/source/abap/abap_object.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"
#include "spile/source/abap/addon/digest.h"
#include "spile/source/abap/key_text.h"
#include "spile/source/abap/known_tables.h"
#include "spile/source/abap/sorted_rows.h"
#include "spile/source/abap/table/arguments.h"
#include "spile/source/abap/table/predicate.h"
#include "spile/source/abap/table/stored_values.h"

namespace spile::abap {
namespace {

/// Keeps a page of a wide table about as large as one of an ordinary table. The add-on's client
/// starts from this, and then goes by the bytes that it gets.
constexpr int64_t kMaxCellsPerPage = 400'000;

/// The very first rows in some order may hold impossible dates, which say nothing.
constexpr int64_t kMinFirstRows = 20;

constexpr std::string_view kAgingField = "_DATAAGING";
constexpr std::string_view kLongTexts = "LONG_TEXTS";

/// The type that Data Factory's table connector gives a field; null where that is spile's own.
Type DataFactoryType(const Field& field) {
  const StorageType storage = field.storage();
  if (storage == StorageType::kInteger) return field.type == "INT8" ? nullptr : arrow::int32();
  if (field.IsStamp()) return ColumnOf(field, /*in_key=*/true).type;
  const bool textual = storage == StorageType::kDate || storage == StorageType::kTime ||
                       storage == StorageType::kBytes || storage == StorageType::kUtcLong;
  return textual ? arrow::utf8() : nullptr;
}

Result<Description> Describe(const Definition& definition, const ObjectSettings& settings) {
  Description description{.name = definition.name, .label = definition.label};
  std::vector<Column>& columns = description.columns;
  for (const Field& field : definition.fields) columns.push_back({field.name});
  const auto key = SelectColumns(columns, settings.key.value_or(definition.Key()));
  if (!key) return WithContext("key", key.error());
  description.key = NamesOf(*key);
  std::vector<Type> types(columns.size());
  for (const auto& [name, type] : settings.types) {
    const auto found = FindColumn(columns, name);
    if (!found) return WithContext("types", found.error());
    types[*found - columns.data()] = type;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = definition.fields[i];
    if (!types[i] && settings.type_mapping == TypeMapping::kDataFactory) {
      types[i] = DataFactoryType(field);
    }
    columns[i] = ColumnOf(field, field.key || Contains(description.key, field.name), types[i]);
    if (definition.IsFunction()) columns[i].filterable = columns[i].sortable = false;
    if (field.type == "CURR") {
      description.amounts[field.name] = {field.reference_table, field.reference_field,
                                         field.decimals};
    }
  }
  description.parents = KnownParents(description);
  if (!definition.parameters.empty()) {
    description.notes.push_back("parameters: " + DescribeParameters(definition));
  }
  description.readable = CheckRequired(definition);
  return description;
}

/// Names the cause if the object needs what this reader lacks.
Status CheckReaderCan(const Reader& reader, const Settings& settings,
                      const ObjectSettings& object) {
  const std::string_view what = Upper(object.name) == kLongTexts ? "long texts"
                                : object.name.contains('.')      ? "functions"
                                : !object.parameters.empty()     ? "views with `parameters`"
                                                                 : "";
  if (what.empty() || reader.HasExtras()) return {};
  if (settings.reader != ReaderKind::kAddon) {
    return Fail(ErrorKind::kUsage, "only the add-on can read {}; set `reader: addon`", what);
  }
  return Fail(ErrorKind::kUsage,
              "the add-on in this system cannot read {}; install the one that came with this spile",
              what);
}

class Object final : public SourceObject {
 public:
  Object(std::shared_ptr<Reader> reader, Definition definition, Description description,
         const Settings& settings)
      : reader_(std::move(reader)),
        definition_(std::move(definition)),
        description_(std::move(description)),
        target_{definition_, description_.columns, settings.client, reader_->CanSend()},
        page_size_(settings.page_size) {
    // A view without a key is paged by all that can be compared.
    const Names own_key = definition_.Key();
    const Names& key = own_key.empty() ? description_.key : own_key;
    for (const Field& field : definition_.fields) {
      if ((key.empty() || Contains(key, field.name)) && field.IsComparable() &&
          !definition_.IsFunction() && field.name != definition_.client_field) {
        paging_key_.push_back(&field);
      }
    }
    const bool paged = !definition_.IsFunction();
    if (paged) description_.page_rows = PageRows(std::ssize(description_.columns));
    const bool able = reader_->CountsAndSorts() && paged;
    description_.interface = reader_->Name() + (settings.over_rfc ? " over RFC" : " over HTTP");
    const bool key_ranges = able && KeysAreStoredKeys();
    description_.capabilities = {.count = paged,
                                 .key_ranges = key_ranges,
                                 .reads_ranges = KeysAreStoredKeys(),
                                 .first_rows = able && !definition_.IsPooled(),
                                 .digests = key_ranges && reader_->HasDigests()};
    if (std::ranges::contains(definition_.fields, kAgingField, &Field::name)) {
      description_.notes.push_back(Format(
          "It has the column {}, so data aging may move its rows to history. {}", kAgingField,
          settings.aged_rows ? "spile reads those too."
                             : "spile does not see those, and takes them for deleted."));
    }
  }

  const Description& description() const override { return description_; }

  Result<std::string> Label(const Context& context) override {
    return reader_->LabelOf(definition_, context);
  }

  bool CanPushDown(const Condition& condition) const override {
    return ToPredicate(condition, target_).pushdown != Pushdown::kPartial;
  }

  bool CanPushDownExactly(const Condition& condition) const override {
    return ToPredicate(condition, target_).pushdown == Pushdown::kExact;
  }

  Result<std::optional<int64_t>> Count(const Query& query, const Context& context) override {
    SPILE_TRY(description_.readable);
    const Scan scan = ScanOf(query, query.range);
    if (MatchesNone(scan.where)) return 0;
    return reader_->Count(scan, context);
  }

  Result<Batch> ReadFew(const Query& query, int64_t max_rows, const Context& context) override {
    Batch rows;
    if (!description_.capabilities.first_rows) return rows;
    Query few = query;
    few.limit = max_rows + 1;
    const PageSink keep_if_last = [&](const Page& page) -> Result<bool> {
      if (page.checkpoint.empty() && page.rows->num_rows() <= max_rows) rows = page.rows;
      return false;
    };
    SPILE_TRY(Read(few, {query.range}, {}, keep_if_last, context));
    return rows;
  }

  Result<std::vector<Slice>> Plan(const Query& query, int64_t rows, int wanted,
                                  const Context& context) override {
    SPILE_TRY(description_.readable);
    std::vector<Slice> slices = {{query.range}};
    Scan scan = ScanOf(query, query.range);
    if (!KeysAreStoredKeys() || MatchesNone(scan.where)) return slices;
    for (const Key& key : query.sample.keys) scan.sample.push_back(*ToStored(key));
    scan.sample_step = query.sample.step;
    SPILE_ASSIGN(const auto partitions, reader_->Split(scan, rows, wanted, context));
    for (const Partition& partition : partitions) {
      slices.back().detail = KeysToText(partition.page_bounds);
      if (!partition.up_to) break;
      SPILE_ASSIGN(const Key bound, ToKey(*partition.up_to));
      slices.back().range.up_to = bound;
      slices.push_back({{bound, query.range.up_to}});
    }
    return slices;
  }

  Result<ReadEnd> Read(const Query& query, const Slice& slice, const ReadOptions& options,
                       const PageSink& sink, const Context& context) override {
    SPILE_TRY(description_.readable);
    Scan scan = ScanOf(query, slice.range);
    SPILE_ASSIGN(scan.page_bounds, KeysFromText(slice.detail, scan.key.size()));
    SPILE_ASSIGN(const auto resumed, KeysFromText(options.checkpoint, scan.key.size()));
    if (!resumed.empty()) scan.after = resumed.front();
    if (MatchesNone(scan.where)) {
      SPILE_ASSIGN(Batch none, FromArrow(arrow::RecordBatch::MakeEmpty(scan.layout.schema)));
      SPILE_TRY(sink({std::move(none)}));
    } else if (!query.order.empty()) {
      SPILE_TRY(ReadInOrder(scan, query, sink, context));
    } else {
      scan.uncounted = !options.counted && !query.limit;
      if (description_.capabilities.digests) {
        scan.digest_rows = options.digest_rows;
        // The digest is of the whole slice, not of what a checkpoint leaves.
        if (resumed.empty()) scan.known_digest = options.known_digest;
      }
      const RowSink pass_on = [&](ScanPage page) {
        return sink({.rows = std::move(page.rows),
                     .checkpoint = page.reached ? KeysToText({&*page.reached, 1}) : "",
                     .digests = std::move(page.digests)});
      };
      return reader_->Read(scan, pass_on, context);
    }
    return ReadEnd{};
  }

  std::optional<RowDigest> DigestOf(const Batch& rows) const override {
    const Names columns = Except(rows->schema()->field_names(), {kRescuedColumn});
    return StoredValuesOf(*rows, LayoutOf(columns)).transform([&](const auto& values) {
      return DigestOfValues(columns, values);
    });
  }

  Status EndChanges(const Context& /*context*/) override { return {}; }

 private:
  const Column& ColumnFor(const Field& field) const {
    return description_.columns[&field - definition_.fields.data()];
  }

  /// Whether the engine's keys are those that SAP pages by, with or without the client.
  bool KeysAreStoredKeys() const {
    Names key = description_.key;
    std::erase(key, definition_.client_field);
    return !key.empty() &&
           std::ranges::equal(key, paging_key_, [&](auto& name, const Field* field) {
             return name == field->name &&
                    ColumnFor(*field).type->Equals(ColumnOf(*field, true).type);
           });
  }

  std::optional<StoredKey> ToStored(const std::optional<Key>& key) const {
    if (!key) return std::nullopt;
    StoredKey stored;
    for (size_t i = 0; i < key->size(); ++i) {
      const Field& field = definition_.At(description_.key[i]);
      const std::string value = (*key)[i].value_or("");
      if (field.name == definition_.client_field) continue;
      stored.push_back(field.storage() == StorageType::kBytes ? Upper(value) : value);
    }
    return stored;
  }

  Result<Key> ToKey(const StoredKey& stored) const {
    const Layout layout = LayoutOf(description_.key);
    PageBuilder row(layout, 1);
    auto next = stored.begin();
    for (size_t i = 0; i < layout.key.size(); ++i) {
      const std::string_view value =
          layout.key[i] == definition_.client_field ? target_.client : *next++;
      SPILE_TRY(row.Set(i, {&value, 1}));
    }
    SPILE_ASSIGN(const Batch batch, row.Finish());
    return KeyColumns(*batch, layout.key).At(0);
  }

  Layout LayoutOf(const Names& names) const {
    Layout layout{.key = description_.key};
    for (const std::string& name : names) {
      layout.fields.push_back(&definition_.At(name));
      layout.columns.push_back(ColumnFor(*layout.fields.back()));
    }
    layout.schema = SchemaOf(layout.columns);
    return layout;
  }

  int64_t PageRows(int64_t columns) const {
    return std::clamp<int64_t>(kMaxCellsPerPage / std::max<int64_t>(columns, 1), 1, page_size_);
  }

  Scan ScanOf(const Query& query, const KeyRange& range) const {
    const int64_t rows = PageRows(std::ssize(query.columns));
    return {.definition = &definition_,
            .where = ToPredicate(query.where, target_).condition,
            .key = paging_key_,
            .after = ToStored(range.after),
            .up_to = ToStored(range.up_to),
            .layout = LayoutOf(query.columns),
            .page_rows = rows,
            .first_page_rows = std::min(std::max(query.limit.value_or(rows), kMinFirstRows), rows),
            .max_page_rows = page_size_,
            .header = description_.parents.empty() ? "" : description_.parents.front().object};
  }

  /// SAP sorts only one page. Whatever is wanted beyond that is read by key and sorted here.
  Status ReadInOrder(Scan scan, const Query& query, const PageSink& sink,
                     const Context& context) const {
    std::vector<Ordering> order = query.order;
    std::erase_if(order, [&](const Ordering& by) { return by.column == definition_.client_field; });
    const bool sortable = std::ranges::all_of(
        order, [&](const Ordering& by) { return ColumnFor(definition_.At(by.column)).sortable; });
    // Without a key, rows that come twice could not be told apart.
    if (query.limit && description_.capabilities.first_rows && !description_.key.empty() &&
        !order.empty() && sortable) {
      SPILE_ASSIGN(const auto first, reader_->First(scan, order, context));
      SPILE_ASSIGN(const bool wanted, first ? sink({first->rows}) : true);
      if (!wanted || (first && first->all)) return {};
    }
    scan.first_page_rows = scan.page_rows;
    SPILE_ASSIGN(Batch rows, ReadSorted(*reader_, scan, query.order, context));
    return sink({std::move(rows)}).transform([](bool) {});
  }

  std::shared_ptr<Reader> reader_;
  const Definition definition_;
  Description description_;
  const Target target_;
  std::vector<const Field*> paging_key_;
  int64_t page_size_;
};

}  // namespace

Result<std::shared_ptr<SourceObject>> OpenObject(std::shared_ptr<Reader> reader,
                                                 const Settings& settings,
                                                 const ObjectSettings& object,
                                                 const Context& context) {
  if (!object.service.empty() || !object.query.empty()) {
    return Fail(ErrorKind::kUsage,
                "`service` and `query` are for OData; an ABAP table takes `columns` and `where`");
  }
  SPILE_TRY(CheckReaderCan(*reader, settings, object));
  SPILE_ASSIGN(Definition definition, reader->Describe(Upper(object.name), context));
  SPILE_ASSIGN(definition.arguments, BindArguments(definition, object.parameters));
  SPILE_ASSIGN(Description description, Describe(definition, object));
  return std::make_shared<Object>(std::move(reader), std::move(definition), std::move(description),
                                  settings);
}

}  // namespace spile::abap
