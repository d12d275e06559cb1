#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pugixml.hpp>

#include "spile/http/client.h"
#include "spile/source/odata/metadata.h"

namespace spile::odata {

/// A member of a row on the wire: a column's value, or a complex value with members of its own.
struct Member {
  std::string name;
  int column = -1;
  std::vector<Member> members;

  /// Null if no column needs it.
  const Member* Find(std::string_view wanted) const;
};

/// The columns of one read, and where replies hold them.
struct Layout {
  /// `resource` must outlive the layout and have all of `columns`, among which is `key`.
  Layout(const Resource& resource, const Names& columns, Names key);

  const Resource* resource;
  std::vector<const Property*> properties;
  Names key;
  Schema schema;
  Member row;
};

enum class RowKind {
  kWhole,
  kPartial,    ///< Lacks some members, which are null here.
  kTombstone,  ///< Holds only the key of a deleted row.
};

/// One decoded page.
struct Reply {
  Batch rows;
  std::vector<RowKind> kinds;  ///< One for each row that was sent.
  std::string next;
  std::string delta;
  std::optional<int64_t> count;
  bool tracks_changes = false;  ///< The service said that it applied `odata.track-changes`.
  bool shifted = false;         ///< Some ticks had an offset.
};

/// How a decoder searches rows that are alike. A processor that can run one can run those before
/// it.
enum class ShortCut { kNone, kPortable, kAvx2 };

ShortCut FastestShortCut();

/// Decodes a page, accepting it only if it parses to its end. Fails with `kMalformed`, with `kData`
/// for a value that cannot arrive unchanged, or with `kRefused` if the page holds an error. `like`
/// is an earlier page of the layout, or null; it sizes the buffers. `body` may be overwritten.
Result<Reply> DecodeJson(std::string& body, const Layout& layout, const Batch& like,
                         ShortCut short_cut = FastestShortCut());
Result<Reply> DecodeAtom(std::string& body, const Layout& layout, const Batch& like,
                         ShortCut short_cut = FastestShortCut());

/// SAP's own message, code, further details and transaction id, on one line. Each is empty if its
/// input holds no OData error.
std::string ExplainReply(const http::Response& response);
std::string ExplainJsonError(std::string_view text);
std::string ExplainXmlError(pugi::xml_node error);

/// The error, if any, that a reply of status 200 carries in its `sap-message` header.
std::string ExplainMessageHeader(const http::Response& response);

}  // namespace spile::odata
