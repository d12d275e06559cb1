#include "spile/source/kit/batch_builder.h"

#include <arrow/record_batch.h>

#include "core/outcomes.h"
#include "spile/core/cell.h"

namespace spile {
namespace {

const std::vector<Column> kColumns = {{"Id", arrow::utf8()}, {"Day", arrow::date32()}};
constexpr char kHalf[] = "a\xED\xA0\xBD";

/// Finishes three rows, whose ids are 0, 1 and 2.
Result<Batch> Finish(BatchBuilder& batch) {
  ColumnBuilder ids(kColumns[0].type);
  ColumnBuilder days(kColumns[1].type);
  for (const char* id : {"0", "1", "2"}) {
    ids.AppendBytes(id);
    days.AppendNull();
  }
  return batch.Finish({Must(ids.Finish()), Must(days.Finish())}, 3);
}

TEST(BatchBuilder, RescuesValuesThatComeInAnyOrder) {
  BatchBuilder batch(SchemaOf(kColumns), {"Id"});
  batch.Reject(kColumns[1], 2, ValueError::kImpossible, "20230230");
  batch.Rescue("Z", 0, kHalf);
  batch.Rescue("A", 2, "x");
  batch.Reject(kColumns[1], 1, ValueError::kAmbiguous, "cut");
  const KeyColumns rescued(*Must(Finish(batch)), {kRescuedColumn});
  EXPECT_EQ(rescued.At(0)[0], R"({"Z":"a\\ud83d"})");
  EXPECT_EQ(rescued.At(1)[0], std::nullopt);
  EXPECT_EQ(rescued.At(2)[0], R"({"A":"x","Day":"20230230"})");
  EXPECT_EQ(KeyColumns(*Must(Finish(batch)), {kRescuedColumn}).At(2)[0], std::nullopt);
}

TEST(BatchBuilder, RescuesNothingInAKey) {
  using enum ValueError;
  for (const ValueError error : {kImpossible, kHalfCharacter, kAmbiguous, kDoesNotFit}) {
    BatchBuilder batch(SchemaOf(kColumns), {"Id", "Day"});
    batch.Reject(kColumns[1], 1, error, "bad");
    EXPECT_TRUE(Fails(Finish(batch), ErrorKind::kData, "at Id=1, Day=bad, column Day holds 'bad'"));
  }
}

TEST(BatchBuilder, ReportsTheFirstValueThatDoesNotFit) {
  BatchBuilder batch(SchemaOf(kColumns), {});
  batch.Reject(kColumns[1], 1, ValueError::kDoesNotFit, "soon");
  batch.Reject(kColumns[1], 2, ValueError::kDoesNotFit, "later");
  EXPECT_TRUE(Fails(Finish(batch), ErrorKind::kData,
                    "at row 2 of a page, column Day holds 'soon', which does not fit date. Give it "
                    "another type, such as `types: {Day: string}`"));
}

}  // namespace
}  // namespace spile
