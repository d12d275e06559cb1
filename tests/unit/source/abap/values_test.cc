#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "spile/core/cell.h"
#include "spile/source/abap/table/page_builder.h"
#include "spile/source/abap/table/predicate.h"
#include "spile/source/abap/table/time_zone.h"
#include "spile/source/unset.h"

namespace spile::abap {
namespace {

using Op = Condition::Op;

const Field kLongStamp{"F", "DEC", 21, 7, false, "TZNTSTMPL"};
const Field kShortStamp{"F", "DEC", 15, 0, false, "TZNTSTMPS"};

Result<Batch> Decode(const Field& field, const Names& stored, bool in_key = false,
                     const Type& type = nullptr) {
  Layout layout{{&field}, {ColumnOf(field, in_key, type)}, in_key ? Names{"F"} : Names{}};
  layout.schema = SchemaOf(layout.columns);
  PageBuilder page(layout, std::ssize(stored));
  SPILE_TRY(page.Set(0, std::vector<std::string_view>(stored.begin(), stored.end())));
  return page.Finish();
}

/// The cell's text, or else what was rescued, or else "null".
std::string Copied(const Field& field, const std::string& stored, const Type& type = nullptr) {
  const Batch rows = Must(Decode(field, {stored}, false, type));
  return CellText(*rows->column(0), 0).value_or(CellText(*rows->column(1), 0).value_or("null"));
}

TEST(Values, StampsAreTimestampsOrRescued) {
  EXPECT_EQ(Copied(kLongStamp, "20240229235959.1234567"), "2024-02-29T23:59:59.123456Z");
  EXPECT_EQ(Copied(kLongStamp, "0.0000000"), "null");
  EXPECT_EQ(Copied(kShortStamp, "10101000000"), "0001-01-01T00:00:00Z");
  for (const std::string stored : {"20230229000000", "20240101", "-20240101000000", "7"}) {
    EXPECT_EQ(Copied(kShortStamp, stored), R"({"F":")" + stored + R"("})");
  }
  EXPECT_EQ(Copied({"F", "UTCL", 27}, "2024-01-01 12:00:00,1234567"),
            "2024-01-01T12:00:00.123456Z");
}

TEST(Values, AFloatingDecimalHasOneSpelling) {
  for (const auto& [stored, plain] : std::map<std::string, std::string>{{"1.50E+02", "150"},
                                                                        {"0150.00", "150"},
                                                                        {"-1.5E-3", "-0.0015"},
                                                                        {"0.000E+00", "0"},
                                                                        {"12.5E+39", "1.25E+40"}}) {
    EXPECT_EQ(Copied({"F", "D34R", 34}, stored), plain);
  }
}

TEST(Values, TypesConvertText) {
  EXPECT_EQ(Copied({"F", "CHAR", 1}, "X", arrow::boolean()), "true");
  EXPECT_EQ(Copied({"F", "CHAR", 8}, "20240229", arrow::date32()), "2024-02-29");
  EXPECT_EQ(Copied({"F", "DEC", 8}, "20240229", arrow::date32()), "2024-02-29");
  EXPECT_EQ(Copied({"F", "CHAR", 4}, "", arrow::int32()), "null");
  EXPECT_TRUE(Fails(Decode({"F", "CHAR", 4}, {"1", "W2A"}, false, arrow::int32()), ErrorKind::kData,
                    "at row 2 of a page, column F holds 'W2A'"));
}

TEST(Values, NoTypeMergesKeys) {
  const auto refused = [](const Field& field, const std::string& stored, const Type& type) {
    return Fails(Decode(field, {stored}, true, type), ErrorKind::kData, "two keys one");
  };
  EXPECT_TRUE(Decode({"F", "CHAR", 4}, {"0010"}, true, arrow::int32()));
  EXPECT_TRUE(refused({"F", "CHAR", 4}, "10", arrow::int32()));
  EXPECT_TRUE(refused({"F", "DATS", 8}, "", arrow::date32()));
  EXPECT_TRUE(refused({"F", "DATS", 8}, "20240230", arrow::date32()));
  EXPECT_TRUE(refused({"F", "INT8", 19}, "9007199254740993", arrow::float64()));
  EXPECT_TRUE(refused(kShortStamp, "20240101240000", TimestampType()));
}

struct Sample {
  Field field;
  Names stored;
  Names constants;
};

const std::vector<Sample> kSamples = {
    {{"F", "CHAR", 3},
     {"", "A", "A B", "AB", "ABC", "B"},
     {"", " ", "A", "A ", "AB", "ABCD", "A B!"}},
    {{"F", "NUMC", 3}, {"000", "009", "010", "100", "999"}, {"0", "01", "010", "0100", "1", "A"}},
    {{"F", "DEC", 3, 1}, {"-99.9", "-0.1", "0.0", "99.9"}, {"-100", "-0.05", "0", "99.9", "99.95"}},
    {{"F", "INT1", 3}, {"0", "7", "255"}, {"-1", "0", "6.5", "255", "256"}},
    {{"F", "DATS", 8}, {"", "00000000", "00010101", "20240229", "A"}, {"0001-01-01", "2024-02-29"}},
    {{"F", "TIMS", 6},
     {"", "000000", "120000", "240000", "990000"},
     {"00:00", "12:00:00.5", "24:00"}},
    {kShortStamp,
     {"0", "20240101120000", "20240101120001", "20240101240000", "20240102000000"},
     {"2024-01-01T12:00:00.5Z", "2024-01-01T12:00:00Z", "2024-01-02T00:00:00Z"}},
    {kLongStamp,
     {"0.0000000", "20240101120000.0000009", "20240101120000.0000010", "20240101120000.0000019"},
     {"2024-01-01T12:00:00Z", "2024-01-01T12:00:00.000001Z"}}};

TEST(Predicates, SelectWhatTheConditionDoesOnTheCopy) {
  for (const auto& [field, stored, constants] : kSamples) {
    const Definition definition{.fields = {field}};
    const std::vector columns = {ColumnOf(field, false)};
    const Batch copy = Must(Decode(field, stored));
    const Batch in_sap = Must(Decode(field, stored, true));  // A key keeps its stored values.
    const Target target{definition, columns, "100", [](std::string_view) { return true; }};
    for (int op = static_cast<int>(Op::kEqual); op <= static_cast<int>(Op::kIsNotNull); ++op) {
      for (const std::string& constant : constants) {
        const Condition asked = Must(Bind({static_cast<Op>(op), "F", constant}, columns));
        const Predicate sent = ToPredicate(asked, target);
        if (sent.pushdown == Pushdown::kPartial) {
          EXPECT_TRUE(field.type == "NUMC" || asked.op == Op::kIsNull) << ToSql(asked);
          EXPECT_TRUE(sent.condition.MatchesAll()) << ToSql(asked);
        } else {
          EXPECT_EQ(Evaluate(sent.condition, *in_sap), Evaluate(asked, *copy))
              << field.type << ": " << ToSql(asked) << " as " << ToSql(sent.condition);
        }
      }
    }
  }
}

TEST(Predicates, IsNullKeepsImpossibleValuesAndUnsetFindsInitialOnes) {
  for (const Sample& sample :
       std::vector<Sample>{{{"F", "DATS", 8}, {"00000000", "20240230", "20240301"}},
                           {{"F", "TIMS", 6}, {"", "126100", "130000"}},
                           {kShortStamp, {"0", "20230229000000", "20230301000000"}}}) {
    const Definition definition{.fields = {sample.field}};
    const std::vector columns = {ColumnOf(sample.field, false)};
    const Target target{definition, columns, "100", [](std::string_view) { return true; }};
    const Batch in_sap = Must(Decode(sample.field, sample.stored, true));
    const auto sent = [&](const Condition& asked) {
      return Evaluate(ToPredicate(asked, target).condition, *in_sap);
    };
    EXPECT_TRUE(sent({Op::kIsNull, "F"})[1]) << sample.field.type;
    EXPECT_EQ(sent(Unset("F")), (std::vector{true, false, false})) << sample.field.type;
  }
}

TEST(TimeZones, AreTrustedOnlyIfTheirOffsetsAgree) {
  const Micros july = 1'719'828'000 * kSecond;
  EXPECT_EQ(IanaZone("CET", ZoneOffsets{july, 2 * kHour, kHour, 2 * kHour}), "Europe/Berlin");
  EXPECT_EQ(IanaZone("CET", ZoneOffsets{july, kHour, kHour, kHour}), "");
  EXPECT_EQ(IanaZone("ZOWN", std::nullopt), "");
}

}  // namespace
}  // namespace spile::abap
