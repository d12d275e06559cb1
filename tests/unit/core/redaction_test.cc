#include "spile/core/redaction.h"

#include <gtest/gtest.h>

#include "spile/core/credentials.h"
#include "spile/core/secret.h"

namespace spile {
namespace {

std::string Without(std::string_view secret, std::string_view text) {
  Redactor redactor;
  redactor.Add(secret);
  return redactor.Apply(text);
}

TEST(Redactor, FindsASecretInEveryEncoding) {
  for (const char* form :
       {"a b/'é\"&%41😀", "A B/'é\"&%41😀", "a+b%2f%27%C3%A9%22%26%2541%F0%9F%98%80",
        "a%2520b%252F'é%2522%2526%252541😀", R"(a b\/'\u00e9\"\u0026%41\ud83d\ude00)",
        "a b/&apos;&#233;&quot;&amp;%41&#x1F600;", "a b/''é\"&%41😀",
        R"(a%20b\/&amp;#39;é\\\"&%41😀)"}) {
    EXPECT_EQ(Without("a b/'é\"&%41😀", std::string("(") + form + ")"), "(***)") << form;
  }
}

TEST(Redactor, FindsASecretAtEachOffsetInBase64) {
  EXPECT_EQ(Without("open sesame!", "b3BlbiBzZXNhbWUh"), "***");
  EXPECT_EQ(Without("open sesame!", "Om9wZW4gc2VzYW1lIQ=="), "O***==");
  EXPECT_EQ(Without("open sesame!", "dTpvcGVuIHNlc2FtZSE="), "dT***=");
  EXPECT_EQ(Without("open sesame!", "id_P3B3PW9wZW4lMjBzZXNhbWUlMjE%3D"), "id_P3B3P***%3D");
}

TEST(Redactor, FindsALongSecretThatIsCutShort) {
  EXPECT_EQ(Without("0123456789abcdefgh", "key 0123456789abcd..."), "key ***...");
  EXPECT_EQ(Without("https://hooks.example/a", "https://hooks.other"), "https://hooks.other");
}

TEST(Redactor, FindsAShortSecretOnlyAsAWord) {
  EXPECT_EQ(Without("pass", "passing pass, pw%3Dpass"), "passing ***, pw%3D***");
}

TEST(Redactor, PrefersStarsToAnotherLabel) {
  Redactor redactor;
  redactor.Add("erp.example", "${env:HOST}");
  redactor.Add("open sesame", "${env:PASSWORD}");
  redactor.Add("open sesame");
  EXPECT_EQ(redactor.Apply("open sesame at ERP.example"), "*** at ${env:HOST}");
}

TEST(Abbreviate, DoesNotCutASecretInTwo) {
  const Secret password("wordy-word");
  EXPECT_EQ(Abbreviate("it is wordy-word, they say", 12), "it is ***, t...");
}

TEST(Credentials, AreToldFromFilters) {
  EXPECT_EQ(WithoutCredentials("A = 'x&token=1', apikey=k&code=DE&$filter=B eq 'pwd=2', "
                               "P_KeyDate='2024', P_Password='a, ''b'",
                               {"&", ", "}),
            "A = 'x&token=1', apikey=***&code=DE&$filter=B eq 'pwd=2', P_KeyDate='2024', "
            "P_Password=***");
  EXPECT_EQ(WithoutCredentials("/H/a/W/one/H/b/p/two/H/erp:00", {}),
            "/H/a/W/***/H/b/p/***/H/erp:00");
  EXPECT_EQ(WithoutCredentials("https://erp/p/qa/", {}), "https://erp/p/qa/");
}

}  // namespace
}  // namespace spile
