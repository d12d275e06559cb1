#pragma once

#include <span>
#include <string>

#include "spile/source/odata/reply.h"
#include "spile/source/odata/row_builder.h"

// The rows of a page nearly always differ in nothing but their values, so the first serves as a
// pattern for the others, and no name need be parsed again.
//
// Each function gives `builder` the leading rows that fit the pattern, which may be none, and
// returns the page without them for a parser to finish. That lies at the end of `body`, which is
// overwritten, and is followed by the padding that SIMD code needs.
namespace spile::odata {

/// For JSON.
std::span<char> TakeUniformRows(std::string& body, const Layout& layout, ShortCut short_cut,
                                RowBuilder& builder);

/// For Atom.
std::span<char> TakeUniformEntries(std::string& body, const Layout& layout, ShortCut short_cut,
                                   RowBuilder& builder);

/// Blanks and carriage returns in a value are part of it.
inline constexpr unsigned kAtomParsing =
    (pugi::parse_default | pugi::parse_ws_pcdata) & ~pugi::parse_eol;

}  // namespace spile::odata
