#include "spile/core/sql_token.h"

#include <gtest/gtest.h>

#include "spile/core/scramble.h"

namespace spile {
namespace {

TEST(SqlToken, EndsWhereDuckDbEndsIt) {
  for (const std::string token : {R"(E'a''\'b')", "e'a' -- c\n '\\''", R"('a\')", R"("a'--")",
                                  "$t$ $$ ' $t$", "/* /* */ ' */", "a$b$", "$day", "größe"}) {
    const std::string sql = token + "\u00A0x";
    std::string_view rest = sql;
    EXPECT_EQ(TakeSqlToken(rest).text, token);
  }
}

TEST(SqlToken, NoQuoteOrCommentHidesAConstantFromScrambling) {
  EXPECT_EQ(ScrambleConstants("a = E'x\\'7' /* /* */ 8 */ OR b = \u00A09 OR c = ${env:C2} -- 5"),
            "a = A'a\\'1'   OR b = \u00A01 OR c = ${env:C2}  ");
}

}  // namespace
}  // namespace spile
