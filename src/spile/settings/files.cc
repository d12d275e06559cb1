#include "spile/settings/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include <arrow/util/utf8.h>

namespace spile::settings {

namespace fs = std::filesystem;

std::string AbsolutePath(std::string_view folder, std::string_view path) {
  const char* home = std::getenv("HOME");
  const bool at_home = home != nullptr && path.starts_with("~/");
  const fs::path joined = at_home ? fs::path(home) / path.substr(2) : fs::path(folder) / path;
  std::error_code ignored;
  std::string absolute = fs::absolute(joined, ignored).lexically_normal();
  if (absolute.size() > 1 && absolute.ends_with('/')) absolute.pop_back();
  return absolute;
}

bool Exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

Result<Names> NamesInFolder(const std::string& folder) {
  Names names;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    std::string name = at->path().filename();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return Fail(ErrorKind::kUsage, "cannot list {}: {}", folder, error.message());
  }
  std::ranges::sort(names);
  return names;
}

Result<std::string> ReadFile(const std::string& path, size_t max_mebibytes) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  std::string content;
  std::array<char, 1 << 16> chunk{};
  while (file && std::ferror(file.get()) == 0) {
    if (std::feof(file.get()) != 0) return content;
    content.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (content.size() > max_mebibytes << 20) {
      return Fail(ErrorKind::kUsage, "is larger than the limit of {} MiB", max_mebibytes);
    }
  }
  return Fail(ErrorKind::kUsage, "cannot be read: {}", std::generic_category().message(errno));
}

bool IsText(std::string_view text) {
  arrow::util::InitializeUTF8();
  return !text.contains('\0') && arrow::util::ValidateUTF8(text);
}

}  // namespace spile::settings
