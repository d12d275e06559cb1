#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "spile/core/context.h"
#include "storage/scratch.h"

namespace spile {

/// Dates the files that are written through it by a test's clock.
class DatedStorage final : public FaultyStorage {
 public:
  struct Dates {
    const Clock* clock = nullptr;
    std::mutex mutex;
    std::map<std::string, Micros> by_file;
  };

  DatedStorage(const std::shared_ptr<Storage>& real, Dates& dates)
      : FaultyStorage(real, [](std::string_view) { return Status(); }),
        real_(real),
        dates_(dates) {}

  std::shared_ptr<Storage> Below(std::string_view folder) const override {
    return std::make_shared<DatedStorage>(real_->Below(folder), dates_);
  }
  Result<std::vector<FileInfo>> List(std::string_view folder) override {
    SPILE_ASSIGN(std::vector<FileInfo> files, real_->List(folder));
    const std::scoped_lock lock(dates_.mutex);
    for (FileInfo& file : files) {
      const auto date = dates_.by_file.find(Locate(file.path));
      if (date != dates_.by_file.end()) file.modified = date->second;
    }
    return files;
  }
  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) override {
    return real_->Create(Dated(path));
  }
  Status Put(std::string_view path, std::string_view content) override {
    return real_->Put(Dated(path), content);
  }
  Status PutIfAbsent(std::string_view path, std::string_view content) override {
    return real_->PutIfAbsent(Dated(path), content);
  }

 private:
  std::string_view Dated(std::string_view path) {
    const std::scoped_lock lock(dates_.mutex);
    dates_.by_file[Locate(path)] = dates_.clock->Now();
    return path;
  }

  std::shared_ptr<Storage> real_;
  Dates& dates_;
};

}  // namespace spile
