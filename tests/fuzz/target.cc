#include "target.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/util/crc32.h>
#include <arrow/util/utf8.h>

#include "spile/core/arrow_result.h"
#include "spile/core/column_builder.h"

namespace spile::fuzz {

std::map<std::string, Target>& Targets() {
  static std::map<std::string, Target> targets;
  return targets;
}

bool Register(std::map<std::string, Target> targets) {
  Targets().merge(targets);
  return true;
}

void Require(bool holds, std::string_view detail, std::source_location place) {
  if (holds) return;
  std::fputs(Format("{}:{}: wrong: {}\n", place.file_name(), place.line(), detail).c_str(), stderr);
  std::abort();
}

size_t TakeChoice(std::string_view& input, size_t count) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front() - '0');
  input.remove_prefix(1);
  return choice % count;
}

std::string_view TakeLine(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

bool IsUtf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

std::vector<Key> SoundRows(const Batch& batch) {
  Must(FromArrow(batch->ValidateFull()));
  std::vector<Key> rows(batch->num_rows());
  for (const auto& column : batch->columns()) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      rows[row].push_back(CellText(*column, row));
    }
  }
  return rows;
}

std::optional<std::string> CellOf(const Type& type, std::string_view text) {
  ColumnBuilder builder(type);
  if (!builder.AppendText(text)) return std::nullopt;
  return CellText(*Must(builder.Finish()), 0);
}

std::string EmptyFolder() {
  static const struct Folder {
    ~Folder() { std::filesystem::remove_all(path); }
    std::filesystem::path path = std::filesystem::temp_directory_path() / ("spile-" + RandomUuid());
  } folder;
  std::filesystem::remove_all(folder.path);
  std::filesystem::create_directory(folder.path);
  return folder.path;
}

std::string WriteFile(std::string path, std::string_view content) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path) << content;
  return path;
}

std::string LittleEndian(size_t number, int bytes) {
  std::string text;
  for (; bytes > 0; --bytes, number >>= 8) text += static_cast<char>(number);
  return text;
}

std::string Zip(const std::vector<std::pair<std::string, std::string_view>>& files) {
  std::string members;
  std::string directory;
  for (const auto& [name, content] : files) {
    const std::string facts =
        LittleEndian(20, 10) +
        LittleEndian(arrow::internal::crc32(0, content.data(), content.size()), 4) +
        LittleEndian(content.size(), 4) + LittleEndian(content.size(), 4) +
        LittleEndian(name.size(), 4);
    directory += "PK\1\2" + LittleEndian(20, 2) + facts + LittleEndian(0, 10) +
                 LittleEndian(members.size(), 4) + name;
    members.append("PK\3\4" + facts + name).append(content);
  }
  return members + directory + "PK\5\6" + LittleEndian(0, 4) + LittleEndian(files.size(), 2) +
         LittleEndian(files.size(), 2) + LittleEndian(directory.size(), 4) +
         LittleEndian(members.size(), 6);
}

}  // namespace spile::fuzz

/// libFuzzer's way in. `SPILE_FUZZ` names the target.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const char* const name = std::getenv("SPILE_FUZZ");
  static const spile::fuzz::Target target = spile::fuzz::Targets().at(name != nullptr ? name : "");
  target({data, size});
  return 0;
}
