#include "spile/source/kit/xml.h"
#include "spile/source/odata/reply.h"
#include "spile/source/odata/row_builder.h"
#include "spile/source/odata/short_cut.h"

namespace spile::odata {
namespace {

using Node = pugi::xml_node;

void ReadValue(Node element, const Member& member, RowBuilder& builder);

void ReadMembers(Node parent, const Member& shape, RowBuilder& builder) {
  for (const Node element : parent) {
    if (const Member* member = shape.Find(LocalName(element))) ReadValue(element, *member, builder);
  }
}

void ReadValue(Node element, const Member& member, RowBuilder& builder) {
  if (Attribute(element, "null") == "true") return builder.SetNull(member);
  if (member.column < 0) return ReadMembers(element, member, builder);
  std::string text;
  for (const Node part : element) {
    if (part.type() == pugi::node_element) return builder.Reject(member.column, "an XML element");
    text += part.value();
  }
  builder.SetUnchecked(member.column, text);
}

void ReadEntry(Node entry, const Layout& layout, RowBuilder& builder) {
  // An entry that has a media stream holds its properties beside its content.
  const Node inside = Child(Child(entry, "content"), "properties");
  ReadMembers(inside ? inside : Child(entry, "properties"), layout.row, builder);
  builder.EndRow();
}

Status ReadFeed(Node feed, const Layout& layout, RowBuilder& builder, Reply& reply) {
  for (const Node child : feed) {
    const std::string_view name = LocalName(child);
    if (name == "entry") {
      ReadEntry(child, layout, builder);
    } else if (name == "deleted-entry") {
      builder.MarkDeleted(Attribute(child, "ref"));
      builder.EndRow();
    } else if (name == "count") {
      reply.count = ParseInteger(Trim(child.child_value()));
    } else if (name == "link" && Attribute(child, "rel") == "next") {
      reply.next = Attribute(child, "href");
    } else if (name == "link" && After(Attribute(child, "rel"), '/') == "delta") {
      reply.delta = Attribute(child, "href");
    } else if (name == "error") {
      return Fail(ErrorKind::kRefused, "{}", ExplainXmlError(child));
    }
  }
  return {};
}

/// Functions that return no entities answer in plain XML.
void ReadPlainXml(Node root, const Layout& layout, RowBuilder& builder) {
  const Member& shape = layout.resource->primitive ? layout.row.members.front() : layout.row;
  for (const Node row :
       layout.resource->collection ? Children(root, "element") : std::vector{root}) {
    ReadValue(row, shape, builder);
    builder.EndRow();
  }
}

}  // namespace

Result<Reply> DecodeAtom(std::string& body, const Layout& layout, const Batch& like,
                         ShortCut short_cut) {
  for (const Property* property : layout.properties) {
    if (!property->outside_content) continue;
    return Fail(ErrorKind::kData, "Atom does not carry {} as a value; use JSON, or leave it out",
                property->column.name);
  }
  RowBuilder builder(layout, like);
  const std::span<char> rest = TakeUniformEntries(body, layout, short_cut, builder);
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer_inplace(rest.data(), rest.size(), kAtomParsing);
      !parsed) {
    return Fail(ErrorKind::kMalformed, "the reply is cut short or is not XML ({} at byte {})",
                parsed.description(), rest.data() - body.data() + parsed.offset);
  }
  const Node root = document.document_element();
  const std::string_view name = LocalName(root);
  Reply reply;
  if (name == "feed") {
    SPILE_TRY(ReadFeed(root, layout, builder, reply));
  } else if (name == "entry") {
    ReadEntry(root, layout, builder);
  } else if (name == "error") {
    return Fail(ErrorKind::kRefused, "{}", ExplainXmlError(root));
  } else if (name == After(layout.resource->name, '.')) {
    ReadPlainXml(root, layout, builder);
  } else {
    return Fail(ErrorKind::kMalformed, "the reply is <{}>, not an Atom feed", Abbreviate(name));
  }
  SPILE_TRY(builder.Finish(reply));
  return reply;
}

}  // namespace spile::odata
