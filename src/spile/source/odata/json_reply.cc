#include <map>

#include <simdjson.h>

#include "spile/core/surrogates.h"
#include "spile/source/odata/reply.h"
#include "spile/source/odata/row_builder.h"
#include "spile/source/odata/short_cut.h"

namespace spile::odata {
namespace {

namespace json = simdjson::ondemand;

/// Walks one page straight into the builders. simdjson's exceptions end in `ParsePage`.
class JsonDecoder {
 public:
  JsonDecoder(const Layout& layout, RowBuilder& builder) : layout_(layout), builder_(builder) {}

  Result<Reply> Decode(json::document& document) {
    SPILE_TRY(Envelope(document.get_object(), /*may_wrap=*/!layout_.resource->v4));
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    SPILE_TRY(builder_.Finish(reply_));
    return std::move(reply_);
  }

 private:
  /// What stood at one place of the previous object. Rows nearly always repeat their order of
  /// members, so one comparison of raw bytes replaces a search.
  struct CachedField {
    std::string_view raw_name;  ///< With its closing quote.
    const Member* member = nullptr;
    bool control = false;  ///< May mark or name a tombstone.
  };

  Status Envelope(json::object object, bool may_wrap) {
    const bool collection = layout_.resource->collection;
    bool has_rows = false;
    for (json::field field : object) {
      const std::string_view name = field.escaped_key();
      json::value value = field.value();
      const bool array = value.type() == json::json_type::array;
      if (may_wrap && name == "d") {
        has_rows = true;
        if (array) Rows(value.get_array());
        if (!array && !value.is_null()) SPILE_TRY(Envelope(value.get_object(), false));
      } else if (collection && array && (name == "results" || name == "value")) {
        has_rows = true;
        Rows(value.get_array());
      } else if (name == "error" && layout_.row.Find(name) == nullptr) {
        return Fail(ErrorKind::kRefused, "{}", ExplainJsonError(value.raw_json()));
      } else {
        Control(name, value);
      }
    }
    if (has_rows) return {};
    object.reset().value();
    if (collection && !NamesKey(object)) {
      return Fail(ErrorKind::kMalformed, "the reply holds no list of rows");
    }
    Object(object, layout_.row);
    builder_.EndRow();
    return {};
  }

  bool NamesKey(json::object& object) const {
    if (layout_.key.empty()) return false;
    const bool found =
        object.find_field_unordered(layout_.key.front()).error() == simdjson::SUCCESS;
    object.reset().value();
    return found;
  }

  void Control(std::string_view name, json::value value) {
    const auto is = [&](std::string_view v2, std::string_view v4) {
      return name == v2 || name == Format("@odata.{}", v4) || name == Format("@{}", v4) ||
             name == Format("odata.{}", v4);
    };
    if (value.is_null()) return;
    if (is("__next", "nextLink")) reply_.next = std::string_view(value.get_string());
    if (is("__delta", "deltaLink")) reply_.delta = std::string_view(value.get_string());
    if (is("__count", "count")) {
      reply_.count = value.is_string() ? value.get_int64_in_string() : value.get_int64();
    }
  }

  void Rows(json::array rows) {
    for (json::value row : rows) {
      if (layout_.resource->primitive) {
        Value(row, layout_.row.members.front());
      } else {
        Object(row.get_object(), layout_.row);
      }
      builder_.EndRow();
    }
  }

  void Object(json::object object, const Member& shape) {
    std::vector<CachedField>& cache = cache_[&shape];
    bool tombstone = false;
    std::string_view id;
    size_t place = 0;
    for (json::field field : object) {
      if (place == cache.size()) cache.emplace_back();
      CachedField& cached = cache[place++];
      if (cached.raw_name.empty() ||
          std::strncmp(field.key().raw(), cached.raw_name.data(), cached.raw_name.size()) != 0) {
        cached = Identify(field, shape);
      }
      if (cached.control && (tombstone || cached.member == nullptr)) [[unlikely]] {
        Marker(cached.raw_name, field.value(), tombstone, id);
      } else if (cached.member != nullptr) {
        Value(field.value(), *cached.member);
      }
    }
    if (tombstone) builder_.MarkDeleted(id);
  }

  CachedField Identify(json::field& field, const Member& shape) const {
    const std::string_view raw = field.escaped_key();
    const std::string_view name = field.unescaped_key();
    const bool control = &shape == &layout_.row && (name.starts_with('@') || name == "id");
    return {{raw.data(), raw.size() + 1}, shape.Find(name), control};
  }

  static void Marker(std::string_view raw_name, json::value value, bool& tombstone,
                     std::string_view& id) {
    std::string_view name = raw_name.substr(0, raw_name.size() - 1);
    name.remove_prefix(name.find_last_of("@.") + 1);
    if (name == "removed") tombstone = true;
    if (!value.is_string()) return;
    if (name == "id") id = value.get_string();
    if (name == "context" && value.get_string().value().ends_with("$deletedEntity")) {
      tombstone = true;
    }
  }

  void Value(json::value value, const Member& member) {
    std::string_view token = value.raw_json_token();
    while (static_cast<unsigned char>(token.back()) <= ' ' && token.size() > 1) {
      token.remove_suffix(1);
    }
    if (token == "null") return builder_.SetNull(member);
    const int column = member.column;
    if (column < 0) return Object(value.get_object(), member);
    if (layout_.properties[column]->edm == Edm::kJson) return SetJson(column, value.raw_json());
    if (token.front() == '"') return SetString(column, token.substr(1, token.size() - 2), value);
    if (IsDigit(token.front()) || token.front() == '-' || token == "true" || token == "false") {
      return builder_.Set(column, token);
    }
    builder_.Reject(column, value.raw_json());
  }

  void SetString(int column, std::string_view raw, json::value value) {
    if (!raw.contains('\\')) return builder_.Set(column, raw);
    std::string_view text;
    if (value.get_wobbly_string().get(text) == simdjson::SUCCESS)
      return builder_.SetWtf8(column, text);
    builder_.Reject(column, raw);
  }

  void SetJson(int column, std::string_view text) {
    std::string minified(text.size() + simdjson::SIMDJSON_PADDING, '\0');
    size_t size = 0;
    if (simdjson::minify(text.data(), text.size(), minified.data(), size) != simdjson::SUCCESS) {
      return builder_.Reject(column, text);
    }
    builder_.Set(column, {minified.data(), size});
  }

  const Layout& layout_;
  RowBuilder& builder_;
  Reply reply_;
  std::map<const Member*, std::vector<CachedField>> cache_;
};

/// `page` must be followed by simdjson's padding.
Result<Reply> ParsePage(std::string_view page, const Layout& layout, RowBuilder& builder) {
  thread_local json::parser parser;
  try {
    json::document document =
        parser.iterate(page.data(), page.size(), page.size() + simdjson::SIMDJSON_PADDING);
    return JsonDecoder(layout, builder).Decode(document);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::UTF8_ERROR && HasSurrogate(page)) {
      std::string escaped = EscapeSurrogates(page);
      escaped.reserve(escaped.size() + simdjson::SIMDJSON_PADDING);
      return ParsePage(escaped, layout, builder);
    }
    return Fail(ErrorKind::kMalformed, "the reply is cut short or is not OData's JSON ({})",
                Split(error.what(), ':').front());
  }
}

}  // namespace

Result<Reply> DecodeJson(std::string& body, const Layout& layout, const Batch& like,
                         ShortCut short_cut) {
  RowBuilder builder(layout, like);
  return ParsePage(std::string_view(TakeUniformRows(body, layout, short_cut, builder)), layout,
                   builder);
}

}  // namespace spile::odata
