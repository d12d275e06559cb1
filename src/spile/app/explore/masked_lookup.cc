#include "spile/app/explore/masked_lookup.h"

#include "spile/app/explore/explore.h"
#include "spile/mask/masked_object.h"
#include "spile/project/mask_reader.h"

namespace spile::app {
namespace {

/// A service has many spellings, so it is left out. An object that only shares a name is masked
/// too.
std::string WithoutService(const std::string& object) { return Lower(Split(object, '.').back()); }

}  // namespace

Result<std::shared_ptr<SourceObject>> OpenToShow(Workspace& workspace, const std::string& source,
                                                 const ObjectSettings& settings,
                                                 const Condition& where, MaskSettings more,
                                                 const Context& context) {
  const project::Project& project = workspace.project();
  SPILE_ASSIGN(auto object, OpenObject(workspace, source, settings, context));
  const Description& description = object->description();
  more.key = project::MaskKeyOf(project, source);
  MaskSettings masks = BorrowMasks(more, description);
  for (const TableName& name : project.Tables()) {
    if (project.SourceOf(name).value_or("") != source) continue;
    SPILE_ASSIGN(const TableSettings unresolved, project.Table(name, project::Pass::kCheck));
    if (unresolved.mask.columns.empty()) continue;
    SPILE_ASSIGN(const TableSettings table, project.Table(name));
    if (WithoutService(table.object.name) != WithoutService(description.name)) continue;
    masks.columns.merge(BorrowMasks(table.mask, description).columns);
  }
  SPILE_ASSIGN(object, MaskObject(object, masks, settings));
  SPILE_TRY(RefuseMasked(*object, ColumnsOf(where),
                         "a condition on it would show its values; filter by other columns"));
  return object;
}

}  // namespace spile::app
