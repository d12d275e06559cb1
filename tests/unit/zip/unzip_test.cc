#include "spile/zip/unzip.h"

#include <map>

#include "core/outcomes.h"
#include "spile/core/text.h"

namespace spile {
namespace {

/// The deflated file `a` and the stored file `b`, as Python's zipfile writes them.
const std::string kArchive = *ParseHex(
    "504b0304140000000800000021008f5d0e5e06000000640000000100000061aba8a03d0000504b03041400000000"
    "00000021000bf943560600000006000000010000006273746f726564504b01021403140000000800000021008f5d"
    "0e5e060000006400000001000000000000000000000080010000000061504b01021403140000000000000021000b"
    "f94356060000000600000001000000000000000000000080012500000062504b050600000000020002005e000000"
    "4a0000000000");
const std::map<std::string, std::string> kFiles = {{"a", std::string(100, 'x')}, {"b", "stored"}};

Result<std::map<std::string, std::string>> Contents(std::string_view archive, int64_t max_bytes,
                                                    std::string_view skipped = "") {
  std::map<std::string, std::string> files;
  SPILE_TRY(Unzip(archive, max_bytes, [&](const std::string& name) -> PieceSink {
    if (name == skipped) return nullptr;
    return [&text = files[name]](std::string_view piece) {
      text += piece;
      return Status();
    };
  }));
  return files;
}

TEST(Unzip, LimitsTheFilesThatAreWanted) {
  EXPECT_EQ(Must(Contents(kArchive, 106)), kFiles);
  EXPECT_TRUE(Fails(Contents(kArchive, 105), ErrorKind::kTooLarge, "limit"));
  EXPECT_EQ(Must(Contents(kArchive, 6, "a")).at("b"), "stored");
}

TEST(Unzip, FailsForAnArchiveThatIsCutShort) {
  // The last two bytes only say that there is no comment.
  for (size_t size = 0; size + 2 < kArchive.size(); ++size) {
    EXPECT_TRUE(Fails(Contents(kArchive.substr(0, size), 1000), ErrorKind::kMalformed, "")) << size;
  }
}

TEST(Unzip, ChecksTheChecksumWhateverThePackedSize) {
  constexpr size_t kChecksum = 16;
  constexpr size_t kPackedSize = 20;
  const size_t entry = kArchive.find("PK\1\2");
  for (const int change : {0, 1, -1}) {
    std::string archive = kArchive;
    archive[entry + kChecksum] ^= 1;
    archive[entry + kPackedSize] = static_cast<char>(archive[entry + kPackedSize] + change);
    EXPECT_TRUE(Fails(Contents(archive, 1000), ErrorKind::kMalformed, "corrupt")) << change;
  }
}

TEST(Unzip, NeverYieldsOtherContentForAChangedByte) {
  for (size_t at = 0; at < kArchive.size(); ++at) {
    std::string archive = kArchive;
    archive[at] ^= 4;
    for (const auto& [name, text] : Contents(archive, 1000).value_or(kFiles)) {
      EXPECT_TRUE(text == kFiles.at("a") || text == kFiles.at("b")) << at;
    }
  }
}

}  // namespace
}  // namespace spile
