#include "spile/destination/files/file_manifest.h"

#include <nlohmann/json.hpp>

namespace spile::files {
namespace {

constexpr int kManifestVersion = 1;

}  // namespace

std::string FileManifest::ToJson() const {
  nlohmann::json json = {
      {"version", kManifestVersion}, {"format", fingerprint}, {"files", files}, {"bytes", bytes},
      {"waiting", waiting},          {"name", name}};
  if (position) json["position"] = *position;
  if (replaces_before) json["replaces_before"] = *replaces_before;
  return json.dump();
}

Result<FileManifest> FileManifest::FromJson(const std::string& text) try {
  const auto json = nlohmann::json::parse(text);
  if (json.at("version") != kManifestVersion) {
    return Fail(ErrorKind::kMalformed, "a later version of spile wrote this folder; upgrade");
  }
  FileManifest manifest{.fingerprint = json.at("format"),
                        .files = json.at("files"),
                        .bytes = json.at("bytes"),
                        .waiting = json.at("waiting"),
                        .name = json.at("name")};
  if (json.contains("position")) manifest.position = json.at("position").get<std::string>();
  if (json.contains("replaces_before"))
    manifest.replaces_before = json.at("replaces_before").get<int64_t>();
  return manifest;
} catch (const nlohmann::json::exception& error) {
  return Fail(ErrorKind::kMalformed, "the record of the folder's files is damaged: {}",
              error.what());
}

}  // namespace spile::files
