#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/core/text.h"
#include "spile/storage/storage.h"

namespace spile {

/// A folder that goes with this object. Its name is one that DuckDB would misread if it could.
class Scratch {
 public:
  std::string path() const { return top_.path + "/it's [a]*?/id=7"; }
  std::shared_ptr<Storage> storage() const { return LocalStorage(path()); }

  Names Files() const {
    Names paths;
    for (const FileInfo& file : Must(storage()->List(""))) paths.push_back(file.path);
    return paths;
  }

 private:
  ScratchFolder top_;
};

/// Asks `fault` before each operation, and fails if that does. After a `kOutcomeUnknown` from it,
/// `PutIfAbsent` still creates the file, as when only the reply is lost.
class FaultyStorage : public Storage {
 public:
  using Fault = std::function<Status(std::string_view operation)>;

  FaultyStorage(std::shared_ptr<Storage> real, Fault fault)
      : real_(std::move(real)), fault_(std::move(fault)) {}

  std::shared_ptr<Storage> Below(std::string_view folder) const override {
    return std::make_shared<FaultyStorage>(real_->Below(folder), fault_);
  }
  std::string Locate(std::string_view path) const override { return real_->Locate(path); }
  Result<std::string> LocalCopy(std::string_view path) override {
    return fault_("LocalCopy").and_then([&] { return real_->LocalCopy(path); });
  }
  Result<FileInfo> Stat(std::string_view path) override {
    return fault_("Stat").and_then([&] { return real_->Stat(path); });
  }
  Result<std::string> Read(std::string_view path) override {
    return fault_("Read").and_then([&] { return real_->Read(path); });
  }
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) override {
    return fault_("Open").and_then([&] { return real_->Open(path); });
  }
  Result<std::vector<FileInfo>> List(std::string_view folder) override {
    return fault_("List").and_then([&] { return real_->List(folder); });
  }
  Result<Names> Folders(std::string_view folder) override {
    return fault_("Folders").and_then([&] { return real_->Folders(folder); });
  }
  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) override {
    return fault_("Create").and_then([&] { return real_->Create(path); });
  }
  Status Put(std::string_view path, std::string_view content) override {
    return fault_("Put").and_then([&] { return real_->Put(path, content); });
  }
  Status PutIfAbsent(std::string_view path, std::string_view content) override {
    Status status = fault_("PutIfAbsent");
    if (status || status.error().kind == ErrorKind::kOutcomeUnknown) {
      SPILE_TRY(real_->PutIfAbsent(path, content));
    }
    return status;
  }
  Status Copy(std::string_view from, std::string_view to) override {
    return fault_("Copy").and_then([&] { return real_->Copy(from, to); });
  }
  Status Remove(std::string_view path) override {
    return fault_("Remove").and_then([&] { return real_->Remove(path); });
  }

 private:
  std::shared_ptr<Storage> real_;
  Fault fault_;
};

}  // namespace spile
