#include "spile/source/ariba/decoder.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <simdjson.h>

#include "spile/core/surrogates.h"
#include "spile/source/ariba/field_builder.h"
#include "spile/source/kit/batch_builder.h"
#include "spile/zip/unzip.h"

namespace spile::ariba {
namespace {

namespace json = simdjson::ondemand;
using Kind = Shape::Kind;
using Id = arrow::Type::type;

static_assert(kRecordPadding >= simdjson::SIMDJSON_PADDING);
constexpr size_t kMaxUnknown = 20;

/// A batch ends with the record that brings its text to this size.
constexpr size_t kBatchBytes = 32 << 20;

/// A numeral to `scale` decimals, with halves going away from zero.
std::optional<std::string> Rounded(std::string_view numeral, int scale) {
  const bool negative = numeral.starts_with('-');
  const auto tenths = ParseScaled(numeral.substr(negative ? 1 : 0), scale + 1);
  if (!tenths || tenths->value < 0) return std::nullopt;
  return FormatScaled((tenths->value + 5) / 10 * (negative ? -1 : 1), scale);
}

/// Text as it is, in WTF-8, and anything else as JSON without blanks. simdjson may throw.
std::string RawText(json::value& value) {
  if (value.type() == json::json_type::string)
    return std::string(value.get_wobbly_string().value());
  const std::string_view raw = value.raw_json();
  std::string text(raw.size(), '\0');
  size_t size = 0;
  if (const auto error = simdjson::minify(raw.data(), raw.size(), text.data(), size)) {
    throw simdjson::simdjson_error(error);
  }
  text.resize(size);
  return text;
}

class Decoder {
 public:
  /// `layout` must have all of `columns`.
  Decoder(const Layout& layout, const Names& columns, int64_t skipped)
      : root_(layout.record, nullptr),
        batch_(SchemaOf(SelectColumns(layout.columns, columns).value()), layout.key),
        earlier_(skipped) {
    if (columns.size() == layout.columns.size()) root_.SelectAll();
    for (const std::string& name : columns) {
      FieldBuilder* node = &root_;
      for (const size_t member : layout.paths.at(name)) {
        node->wanted = true;
        node = node->members[member].get();
      }
      node->SelectAll();
      if (Contains(layout.key, name)) node->key = FindColumn(layout.columns, name).value();
      nodes_.push_back(node);
    }
  }

  /// `record` is followed by `kRecordPadding`.
  Status Decode(std::string_view record) try {
    // The parser takes half a surrogate pair only as an escape.
    simdjson::padded_string escaped;
    if (HasSurrogate(record)) record = escaped = EscapeSurrogates(record);
    json::document document = parser_.iterate(record, record.size() + kRecordPadding);
    Struct(root_, document.get_object(), rows_);
    records_.digests.push_back(std::hash<std::string_view>()(record));
    batch_.EndRows(++rows_);
    return {};
  } catch (const simdjson::simdjson_error& error) {
    return Fail(ErrorKind::kMalformed, "record {} is corrupt: {}", earlier_ + rows_ + 1,
                error.what());
  }

  /// Takes the records since the last call.
  Result<Records> Finish() {
    SPILE_TRY(root_.Finish(rows_));
    arrow::ArrayVector arrays;
    for (const FieldBuilder* node : nodes_) arrays.push_back(node->array);
    SPILE_ASSIGN(records_.rows, batch_.Finish(std::move(arrays), rows_));
    earlier_ += std::exchange(rows_, 0);
    return std::exchange(records_, {});
  }

 private:
  void Rescue(const FieldBuilder& node, std::string_view text, std::string_view member = {}) {
    if (node.key != nullptr) {
      const auto error = HasSurrogate(text) ? ValueError::kHalfCharacter : ValueError::kDoesNotFit;
      return batch_.Reject(*node.key, rows_, error, text);
    }
    std::string place = node.DottedPath();
    if (!member.empty()) place.append(place.empty() ? "" : ".").append(member);
    batch_.Rescue(place, rows_, text);
  }

  void Text(FieldBuilder& node, std::string_view text) {
    if (HasSurrogate(text)) return Rescue(node, text);
    node.cells->AppendBytes(text);
  }

  void Value(FieldBuilder& node, json::value& value, int64_t row) {
    const json::json_type type = value.type();
    if (type == json::json_type::null && value.is_null()) return;
    if (!node.PadTo(row)) return Rescue(node, RawText(value));
    const bool object = type == json::json_type::object;
    switch (node.shape.kind) {
      case Kind::kList:
        return List(node, value, type);
      case Kind::kStruct:
        return object ? Struct(node, value.get_object(), row) : Rescue(node, RawText(value));
      case Kind::kAny:
        return Text(node, RawText(value));
      default:
        return object ? Unwrap(node, value.get_object(), row) : Scalar(node, value, type);
    }
  }

  /// A lone value counts as a list of one.
  void List(FieldBuilder& node, json::value& value, json::json_type type) {
    const auto add = [&](json::value& element) {
      Value(*node.members.front(), element, node.elements);
      ++node.elements;
    };
    if (type == json::json_type::array) {
      for (json::value element : value.get_array()) add(element);
    } else {
      add(value);
    }
    node.valid.push_back(1);
    node.offsets.push_back(node.elements);
  }

  void Struct(FieldBuilder& node, json::object object, int64_t row) {
    node.valid.push_back(1);
    const bool element = node.parent != nullptr && node.parent->shape.kind == Kind::kList;
    Members(node, object, row, /*may_be_wrapped=*/element);
  }

  void Members(FieldBuilder& node, json::object object, int64_t row, bool may_be_wrapped) {
    const std::vector<Shape>& shapes = node.shape.members;
    size_t previous = shapes.size();
    for (json::field field : object) {
      std::string_view name = field.escaped_key();
      size_t at = node.successors[previous];
      if (shapes[at].name != name) {
        if (name.contains('\\')) name = field.unescaped_key(/*allow_replacement=*/true);
        at = std::ranges::find(shapes, name, &Shape::name) - shapes.begin();
      }
      json::value value = field.value();
      const bool known = at < shapes.size();
      if (may_be_wrapped && name == node.shape.name && value.type() == json::json_type::object &&
          (!known || shapes[at].kind == Kind::kScalar)) {
        Members(node, value.get_object(), row, /*may_be_wrapped=*/false);
      } else if (known) {
        previous = node.successors[previous] = at;
        if (node.members[at]->wanted) Value(*node.members[at], value, row);
      } else if (node.whole && value.type() != json::json_type::null) {
        if (records_.unknown.size() < kMaxUnknown && !Contains(records_.unknown, name)) {
          records_.unknown.emplace_back(name);
        }
        Rescue(node, RawText(value), name);
      }
    }
  }

  /// A scalar may come wrapped in its own name, and a date in a date object.
  void Unwrap(FieldBuilder& node, json::object object, int64_t row) {
    for (json::field field : object) {
      const std::string_view name = field.unescaped_key(/*allow_replacement=*/true);
      json::value value = field.value();
      const json::json_type type = value.type();
      if (type == json::json_type::null) continue;
      const bool dated = node.shape.kind == Kind::kDay || node.shape.source_type == "date";
      if (dated && name == node.shape.name && type == json::json_type::object && !unwrapping_) {
        unwrapping_ = true;
        Unwrap(node, value.get_object(), row);
        unwrapping_ = false;
      } else if ((name == node.shape.name || (dated && name == kDayMember)) && node.PadTo(row)) {
        Scalar(node, value, type, name == kDayMember);
      } else {
        Rescue(node, RawText(value), name);
      }
    }
  }

  void Scalar(FieldBuilder& node, json::value& value, json::json_type type, bool day = false) {
    if (type == json::json_type::array || type == json::json_type::object) {
      return Rescue(node, RawText(value));
    }
    const std::string_view text = type == json::json_type::string
                                      ? value.get_wobbly_string().value()
                                      : Trim(value.raw_json_token());
    ColumnBuilder& cells = *node.cells;
    if (cells.id() == Id::STRING) return Text(node, text);
    if (text.empty()) return;
    if (cells.id() == Id::TIMESTAMP || cells.id() == Id::DATE32) {
      const ParsedTime time = ParseTimestamp(text);
      const bool valid = time.state == ParsedTime::State::kValid && !(time.cut && node.key);
      const bool unset = type == json::json_type::string && time.state == ParsedTime::State::kUnset;
      if (unset || (valid && time.micros == 0 && (day || node.shape.kind == Kind::kDay))) return;
      if (valid && cells.AppendInstant(time.micros)) return;
    } else if (cells.AppendText(text)) {
      return;
    } else if (cells.id() == Id::DECIMAL128) {
      if (const auto rounded = Rounded(text, ScaleOf(*cells.type()))) cells.AppendText(*rounded);
    }
    Rescue(node, text);
  }

  FieldBuilder root_;
  BatchBuilder batch_;
  std::vector<const FieldBuilder*> nodes_;  ///< Of the columns.
  json::parser parser_;

  int64_t earlier_;  ///< Records before this batch.
  int64_t rows_ = 0;
  Records records_;
  bool unwrapping_ = false;
};

/// Streams the only file of a job's archive.
Status UnzipRecords(const JobFile& file, const PieceSink& sink) {
  // One MiB for each record. At the upper limit, each of a job's 50,000 still has over 300 KiB.
  const int64_t max_bytes = std::clamp<int64_t>(file.max_records, 512, 16 << 10) << 20;
  int files = 0;
  return Unzip(file.archive, max_bytes, [&](const std::string&) -> Result<PieceSink> {
    if (++files > 1) return Fail(ErrorKind::kMalformed, "the archive holds more than one file");
    return sink;
  });
}

}  // namespace

Result<Records> DecodeArchive(const JobFile& file, const Layout& layout, const Names& columns,
                              const RecordSink& sink, const Context& context) {
  Decoder decoder(layout, columns, file.skipped);
  int64_t seen = 0;
  size_t batch_bytes = 0;
  bool verified = false;
  RecordSplitter splitter([&](std::string_view record) -> Status {
    if (++seen > file.max_records) {
      return Fail(ErrorKind::kMalformed, "it holds more records than the job announced");
    }
    if (seen <= file.skipped) return {};
    if (batch_bytes >= kBatchBytes) {
      if (!std::exchange(verified, true)) {
        SPILE_TRY(UnzipRecords(file, [&](std::string_view) { return context.Check(); }));
      }
      SPILE_TRY(decoder.Finish().and_then(sink));
      batch_bytes = 0;
    }
    batch_bytes += record.size();
    return decoder.Decode(record);
  });
  const Status unzipped = UnzipRecords(file, [&](std::string_view piece) -> Status {
    SPILE_TRY(context.Check());
    return splitter.Feed(piece);
  });
  SPILE_TRY(unzipped);
  SPILE_TRY(splitter.Finish());
  return decoder.Finish();
}

Result<Records> DecodePage(const std::string& body, const Layout& layout, const Names& columns) {
  const simdjson::padded_string padded(EscapeSurrogates(body));
  json::parser parser;
  auto document = parser.iterate(padded);
  std::string_view records;
  if (document["Records"].raw_json().get(records) != simdjson::SUCCESS) {
    return Fail(ErrorKind::kMalformed, "Ariba's reply holds no records: {}", Abbreviate(body));
  }
  Decoder decoder(layout, columns, 0);
  RecordSplitter splitter([&](std::string_view record) { return decoder.Decode(record); });
  SPILE_TRY(splitter.Feed(records));
  SPILE_TRY(splitter.Finish());
  return decoder.Finish();
}

}  // namespace spile::ariba
