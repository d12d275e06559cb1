#include <algorithm>

#include <arrow/record_batch.h>

#include "spile/source/odata/filter.h"
#include "spile/source/odata/metadata.h"
#include "spile/source/odata/raw_query.h"
#include "spile/source/odata/reply.h"
#include "target.h"

namespace spile::fuzz {
namespace {

constexpr char kServiceSchema[] = R"xml(<Schema Namespace="N">
  <ComplexType Name="Place">
    <Property Name="City" Type="Edm.String"/><Property Name="Zip" Type="Edm.Int32"/>
  </ComplexType>
  <EntityType Name="Row">
    <Key><PropertyRef Name="Id"/></Key>
    <Property Name="Id" Type="Edm.String"/>
    <Property Name="Text" Type="Edm.String"/>
    <Property Name="Amount" Type="Edm.Decimal" Precision="16" Scale="3"/>
    <Property Name="Big" Type="Edm.Int64"/>
    <Property Name="Day" Type="Edm.DateTime" display-format="Date"/>
    <Property Name="At" Type="Edm.DateTimeOffset"/>
    <Property Name="Time" Type="Edm.Time"/>
    <Property Name="Flag" Type="Edm.Boolean"/>
    <Property Name="Rate" Type="Edm.Double"/>
    <Property Name="Raw" Type="Edm.Binary"/>
    <Property Name="Tags" Type="Collection(Edm.String)"/>
    <Property Name="Home" Type="N.Place"/>
  </EntityType>
  <EntityContainer Name="C">
    <EntitySet Name="Rows" EntityType="N.Row"/>
    <FunctionImport Name="One" HttpMethod="GET" ReturnType="N.Place"/>
    <FunctionImport Name="Days" HttpMethod="GET" ReturnType="Collection(Edm.DateTime)"/>
  </EntityContainer>
</Schema>)xml";

odata::Layout WholeRows(const odata::Resource& resource) {
  Names columns;
  for (const odata::Property& property : resource.properties) {
    columns.push_back(property.column.name);
  }
  return {resource, columns, resource.key};
}

/// A set in v2 and in v4, and two functions.
const std::vector<odata::Layout>& Layouts() {
  static const auto find = [](int version, std::string_view name) {
    const std::string xml = Format(R"(<Edmx Version="{}"><DataServices>{}</DataServices></Edmx>)",
                                   version, kServiceSchema);
    return Must(Must(odata::Metadata::Parse(xml))->Find(name));
  };
  static const std::vector resources = {find(1, "Rows"), find(4, "Rows"), find(1, "One"),
                                        find(1, "Days")};
  static const std::vector layouts = {WholeRows(resources[0]), WholeRows(resources[1]),
                                      WholeRows(resources[2]), WholeRows(resources[3])};
  return layouts;
}

using Decoded = std::optional<std::vector<Key>>;

Decoded RowsOfReply(const Result<odata::Reply>& reply) {
  if (!reply) return std::nullopt;
  Require(std::ssize(reply->kinds) == reply->rows->num_rows());
  return SoundRows(reply->rows);
}

/// The short cut for like rows must change nothing.
Decoded PageRows(decltype(&odata::DecodeJson) decode, const std::string& body,
                 const odata::Layout& layout) {
  std::string copy = body;
  const auto fast = decode(copy, layout, nullptr, odata::FastestShortCut());
  copy = body;
  const auto plain = decode(copy, layout, nullptr, odata::ShortCut::kNone);
  Require(fast.has_value() == plain.has_value(), body);
  Decoded rows = RowsOfReply(fast);
  if (!rows) return std::nullopt;
  Require(rows == RowsOfReply(plain) && fast->kinds == plain->kinds, body);
  Require(fast->next == plain->next && fast->delta == plain->delta && fast->count == plain->count);
  return rows;
}

Decoded JsonPage(const std::string& body, const odata::Layout& layout) {
  return PageRows(odata::DecodeJson, body, layout);
}

Decoded JsonRows(std::string_view rows, const odata::Layout& layout) {
  return JsonPage(Format(R"({{"value":[{}]}})", rows), layout);
}

Decoded AtomPage(const std::string& body, const odata::Layout& layout) {
  return PageRows(odata::DecodeAtom, body, layout);
}

bool ODataMetadata(std::string_view input) {
  const auto metadata = odata::Metadata::Parse(input);
  if (!metadata) return false;
  bool found = false;
  for (const Listing& listing : (*metadata)->List()) {
    const auto resource = (*metadata)->Find(listing.name);
    if (resource) JsonRows("{}", WholeRows(*resource));
    found = found || resource;
  }
  return found;
}

bool ODataJson(std::string_view input) {
  const odata::Layout& layout = TakeOneOf(input, Layouts());
  if (!JsonPage(std::string(input), layout)) return false;
  const std::string cut(input.substr(0, input.rfind('}')));
  Require(!JsonPage(cut, layout), "a page that is cut short passes");
  return true;
}

bool ODataAtom(std::string_view input) {
  const odata::Layout& layout = TakeOneOf(input, Layouts());
  return AtomPage(std::string(input), layout).has_value();
}

/// A row on each line, which stands twice in the page, since mutation seldom leaves rows alike.
bool ODataRows(std::string_view input) {
  const odata::Layout& layout = Layouts()[TakeChoice(input, 2)];
  Names rows;
  while (!input.empty()) rows.insert(rows.end(), 2, std::string(TakeLine(input)));
  return JsonRows(Join(rows, ","), layout).has_value();
}

/// JSON, with and without needless escapes, and Atom must agree on a value.
bool ODataValue(std::string_view input) {
  const odata::Layout& layout = Layouts().front();
  const std::string& name = layout.properties[1 + TakeChoice(input, 9)]->column.name;
  if (!IsUtf8(input) || std::ranges::any_of(input, [](unsigned char c) { return c < ' '; })) {
    return false;
  }
  const auto json = [&](std::string_view text) {
    // Twice, since a row that repeats the one before may take a faster way.
    return JsonRows(Format(R"({{"Id":"1","{0}":"{1}"}},{{"Id":"1","{0}":"{1}"}})", name, text),
                    layout);
  };
  const std::string escaped = ReplaceAll(ReplaceAll(input, "\\", "\\\\"), "\"", "\\\"");
  const Decoded rows = json(escaped);
  Require(json(ReplaceAll(escaped, "/", "\\/")) == rows);
  Require(json(ReplaceAll(escaped, "1", "\\u0031")) == rows);
  const std::string entry =
      Format("<entry><properties><Id>1</Id><{0}>{1}</{0}></properties></entry>", name,
             ReplaceAll(ReplaceAll(input, "&", "&amp;"), "<", "&lt;"));
  Require(AtomPage(Format("<feed>{0}{0}</feed>", entry), layout) == rows);
  return rows.has_value();
}

/// What is read from a `$filter`, written as one and read again, must not lose a row.
bool ODataFilter(std::string_view input) {
  const odata::Layout& layout = Layouts()[TakeChoice(input, 2)];
  const odata::Resource& resource = *layout.resource;
  const auto query = odata::ParseRawQuery(input, resource);
  if (!query) return false;
  static const Batch rows = [&] {
    std::string page = R"({"value":[{"Id":""},
        {"Id":"a","Text":"a%'","Amount":1.5,"Big":-1,"Day":"2024-02-29","Flag":true,"Rate":0.5,
         "At":"2024-02-29T10:00:00Z","Time":"10:00:00","Home":{"City":"b","Zip":1}},
        {"Id":"b","Text":"","Amount":-1,"Big":1,"Day":"1970-01-01","Flag":false,"Rate":-1}]})";
    return Must(odata::DecodeJson(page, layout, nullptr)).rows;
  }();
  const Condition first = odata::ImpliedBy(query->filter, resource).condition;
  const std::string written = odata::ToFilter(first, resource).text;
  const std::vector<bool> before = Evaluate(first, *rows);
  const std::vector<bool> after = Evaluate(odata::ImpliedBy(written, resource).condition, *rows);
  for (size_t row = 0; row < before.size(); ++row) Require(!before[row] || after[row], written);
  return !first.MatchesAll();
}

const bool kOData = Register({{"odata_metadata", ODataMetadata},
                              {"odata_json", ODataJson},
                              {"odata_atom", ODataAtom},
                              {"odata_rows", ODataRows},
                              {"odata_value", ODataValue},
                              {"odata_filter", ODataFilter}});

}  // namespace
}  // namespace spile::fuzz
