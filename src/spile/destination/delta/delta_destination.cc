#include "spile/destination/delta/delta_destination.h"

#include <algorithm>

#include "spile/delta/log.h"
#include "spile/storage/remote_storage.h"

namespace spile::delta {
namespace {

bool IsPlainName(const std::string& name) {
  return !name.starts_with('_') && std::ranges::all_of(Lower(name), [](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || c == '_';
  });
}

class DeltaDestination final : public Destination {
 public:
  DeltaDestination(std::shared_ptr<Storage> storage, LakeOptions options)
      : storage_(std::move(storage)), options_(options) {}

  std::string Identity() const override {
    const RemoteStorage* remote = RemoteStorage::Of(*storage_);
    return "delta:" + storage_->Locate("") + (remote != nullptr ? " at " + remote->Endpoint() : "");
  }

  bool Merges() const override { return true; }
  bool HoldsFiles() const override { return true; }
  bool WantsUpkeep() const override { return options_.maintain; }

  Status Check(const CheckSink& passed, const Context& /*context*/) override {
    return CheckStorage(*storage_, passed);
  }

  Result<std::unique_ptr<Table>> Open(const TableName& name, const Context& context) override {
    return OpenTable(storage_->Below(name.job + "/" + name.table), context, options_);
  }

  Result<std::vector<TableName>> List(const Context& context) override {
    std::vector<TableName> names;
    SPILE_ASSIGN(const Names jobs, PlainFolders(""));
    for (const std::string& job : jobs) {
      SPILE_ASSIGN(const Names tables, PlainFolders(job));
      for (const std::string& table : tables) {
        SPILE_TRY(context.Check());
        SPILE_ASSIGN(const LogListing log, ListLog(*storage_->Below(job + "/" + table)));
        if (log.latest >= 0) names.push_back({job, table});
      }
    }
    return names;
  }

 private:
  Result<Names> PlainFolders(const std::string& folder) const {
    SPILE_ASSIGN(Names names, storage_->Folders(folder));
    std::erase_if(names, std::not_fn(IsPlainName));
    return names;
  }

  std::shared_ptr<Storage> storage_;
  LakeOptions options_;
};

bool HoldsRows(const FileInfo& file) {
  const Names segments = Split(file.path, '/');
  const auto hidden = [](const std::string& name) {
    return name.starts_with('_') || name.starts_with('.');
  };
  if (std::ranges::any_of(segments, hidden)) return false;
  const std::string name = Lower(segments.back());
  return name.starts_with("part-") ||
         std::ranges::any_of(Names{".parquet", ".csv", ".tsv", ".orc", ".avro"},
                             [&](const std::string& ending) { return name.contains(ending); });
}

}  // namespace

void AddMaintainKey(settings::KeyList& keys, bool& maintain) {
  keys.Boolean("maintain", maintain)
      .Console(settings::Access::kTuning)
      .Help("Whether runs compact tables and remove old versions by themselves.");
}

settings::KeyList Settings::Keys() {
  settings::KeyList keys = StoreKeys();
  keys.Choice("compression", compression, {"snappy", "zstd"})
      .Console(settings::Access::kTuning)
      .Help("Of new data files.");
  keys.Boolean("deletion_vectors", options.deletion_vectors)
      .Console(settings::Access::kTuning)
      .Help(
          "Whether a merge marks changed rows as deleted instead of rewriting their files. Some "
          "readers refuse such a table.");
  AddMaintainKey(keys, options.maintain);
  return keys;
}

Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings) {
  SPILE_ASSIGN(auto storage, OpenStorage(settings.store));
  storage->compression = settings.compression;
  return MakeDestination(std::move(storage), settings.options);
}

std::shared_ptr<Destination> MakeDestination(std::shared_ptr<Storage> storage,
                                             LakeOptions options) {
  return std::make_shared<DeltaDestination>(std::move(storage), options);
}

Result<Names> DataFilesIn(Storage& folder) {
  SPILE_ASSIGN(const std::vector<FileInfo> files, folder.List(""));
  Names paths;
  for (const FileInfo& file : files) {
    if (HoldsRows(file)) paths.push_back(file.path);
  }
  return paths;
}

std::unexpected<Error> ForeignTable(const Storage& folder, std::string_view what, bool adoptable) {
  return Fail(ErrorKind::kRefused,
              "{} holds {} that spile did not write, and is left alone; give the job or table "
              "another name, or remove that folder{}",
              folder.Locate(""), what,
              adoptable ? ". A job's table can also adopt it, with `spile position set`" : "");
}

}  // namespace spile::delta
