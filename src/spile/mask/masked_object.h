#pragma once

#include <memory>
#include <string_view>

#include "spile/mask/mask.h"
#include "spile/source/source.h"

namespace spile {

/// `object` as if its source held only masked values, so that nothing beyond this point can store
/// or show a clear one. Without masks, or if it is masked already, that is `object` itself.
///
/// It offers nothing that would reveal a value by other ways: no filter on a masked column, no
/// digests, and no ranges, slices or checkpoints if those could be made of masked columns.
Result<std::shared_ptr<SourceObject>> MaskObject(std::shared_ptr<SourceObject> object,
                                                 const MaskSettings& masks,
                                                 const ObjectSettings& settings);

/// Empty for an object without masks.
StoredMasks MasksOf(const SourceObject& object);

/// Fails with `kUsage` if one of `columns`, in any letter case, is masked. The message goes on with
/// `because`.
Status RefuseMasked(const SourceObject& object, const Names& columns, std::string_view because);

/// The masks of some table, for rows of `object` that are only shown or compared. They cover those
/// of its columns that have the same names. A key column is hashed rather than blanked, and
/// without a `mask_key` under a random one.
MaskSettings BorrowMasks(const MaskSettings& masks, const Description& object);

}  // namespace spile
