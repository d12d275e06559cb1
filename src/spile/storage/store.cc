#include "spile/storage/store.h"

#include "spile/core/text.h"
#include "spile/storage/remote_storage.h"

namespace spile {

Result<std::shared_ptr<Storage>> OpenStorage(const Store& store) {
  if (store.access) return OpenRemoteStorage(store);
  return LocalStorage(store.path);
}

Status CheckStorage(Storage& storage, const CheckSink& passed) {
  SPILE_TRY(storage.Folders(""));
  passed("list", storage.Locate(""));
  const std::string probe = ".spile-check-" + RandomUuid();
  SPILE_TRY(storage.PutIfAbsent(probe, "first"));
  Status second = storage.PutIfAbsent(probe, "second");
  const auto content = storage.Read(probe);
  SPILE_TRY(storage.Remove(probe));
  SPILE_TRY(content);
  if (!second && second.error().kind != ErrorKind::kConflict) return second;
  if (second || *content != "first") {
    return Fail(ErrorKind::kStorage,
                "{} ignores conditional writes, so racing runs could lose rows",
                storage.Locate(""));
  }
  passed("write", "a file was created once, read and removed");
  return {};
}

}  // namespace spile
