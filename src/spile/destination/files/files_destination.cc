#include "spile/destination/files/files_destination.h"

#include "spile/destination/delta/delta_destination.h"

namespace spile::files {
namespace {

class FilesDestination final : public Destination {
 public:
  FilesDestination(std::shared_ptr<Storage> root, FileFormat format, bool maintain)
      : root_(std::move(root)),
        format_(std::move(format)),
        hidden_(delta::MakeDestination(root_->Below(kHiddenFolder), {.maintain = maintain})) {}

  std::string Identity() const override { return "files:" + hidden_->Identity(); }
  bool Merges() const override { return false; }
  bool HoldsFiles() const override { return true; }
  bool WantsUpkeep() const override { return hidden_->WantsUpkeep(); }

  Status Check(const CheckSink& passed, const Context& /*context*/) override {
    return CheckStorage(*root_, passed);
  }

  Result<std::unique_ptr<Table>> Open(const TableName& name, const Context& context) override {
    SPILE_ASSIGN(auto hidden, hidden_->Open(name, context));
    if (!hidden->version()) {
      SPILE_ASSIGN(const Names folders, root_->Folders(name.job + "/" + name.table));
      if (Contains(folders, "_delta_log")) {
        return Fail(ErrorKind::kUsage, "{} is a Delta table; give plain files another `path`",
                    root_->Locate(name.job + "/" + name.table));
      }
    }
    return OpenTable(root_, name, format_, std::move(hidden));
  }

  Result<std::vector<TableName>> List(const Context& context) override {
    return hidden_->List(context);
  }

 private:
  std::shared_ptr<Storage> root_;
  FileFormat format_;
  std::shared_ptr<Destination> hidden_;
};

}  // namespace

Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings) {
  SPILE_ASSIGN(auto root, OpenStorage(settings.store));
  return std::make_shared<FilesDestination>(std::move(root), settings.format, settings.maintain);
}

}  // namespace spile::files
