#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/abap/addon/wire.h"
#include "spile/source/source.h"

namespace spile::abap {

/// In upper-case hex.
std::string Sha256Of(std::string_view bytes);

/// Cuts a page into equal blocks of at most `block_rows` rows. Each gets the digest that the add-on
/// would compute for a page of that block alone. Call it before `Fields` rewrites the lines.
std::vector<RowDigest> DigestsOf(Reply& page, int64_t block_rows);

/// The digest of a page with these stored values in the columns called `names`.
RowDigest DigestOfValues(const Names& names, const std::vector<Names>& values);

}  // namespace spile::abap
