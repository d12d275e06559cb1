#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/outcomes.h"
#include "spile/core/text.h"
#include "spile/source/ariba/decoder.h"

namespace spile::ariba {
namespace {

Result<Names> SplitInPieces(std::string_view text, size_t size) {
  Names records;
  RecordSplitter splitter([&](std::string_view record) -> Status {
    records.emplace_back(record);
    return {};
  });
  for (size_t at = 0; at < text.size(); at += size) SPILE_TRY(splitter.Feed(text.substr(at, size)));
  SPILE_TRY(splitter.Finish());
  return records;
}

RC_GTEST_PROP(RecordSplitter, FindsTheSameRecordsHoweverTheTextIsCut, ()) {
  const auto pieces = rc::gen::container<Names>(
      rc::gen::elementOf(Names{R"(\")", R"(\\)", "}", "{", "]", ",", "plain text", "ü", " "}));
  Names records;
  for (const Names& text : *rc::gen::container<std::vector<Names>>(pieces)) {
    records.push_back(Format(R"({{"a":[{{"b":"{0}"}}], "{0}":{{}}}})", Join(text, "")));
  }
  const std::string text = "\xEF\xBB\xBF [\r\n" + Join(records, " ,\n") + "]\n";
  RC_ASSERT(Must(SplitInPieces(text, *rc::gen::inRange<size_t>(1, 40))) == records);
}

TEST(RecordSplitter, RefusesAllButOneWholeArrayOfObjects) {
  for (const char* text :
       {"", "[", "[{}", "[{},", "[{},]", "[{}{}]", "[1]", "{}", "[][]", R"([{"]}])"}) {
    EXPECT_TRUE(Fails(SplitInPieces(text, 3), ErrorKind::kMalformed, "records")) << text;
  }
}

TEST(RecordSplitter, RefusesAnEndlessRecord) {
  const std::string text = R"([{"a":")" + std::string(kMaxRecordBytes, 'x');
  EXPECT_TRUE(Fails(SplitInPieces(text, 1 << 20), ErrorKind::kTooLarge, "128 MiB"));
}

}  // namespace
}  // namespace spile::ariba
