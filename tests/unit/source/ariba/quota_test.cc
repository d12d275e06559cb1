#include "core/outcomes.h"
#include "spile/core/text.h"
#include "spile/source/ariba/api.h"

namespace spile::ariba {
namespace {

http::Response Reply(int status, const Names& spent, const std::string& reset = "") {
  http::Response response{status, {{"RateLimit-Reset", reset}}};
  for (const char* period : {"Second", "Minute", "Hour", "Day"}) {
    response.headers.emplace_back(Format("X-RateLimit-Remaining-{}", period),
                                  Contains(spent, period) ? "0" : "3");
  }
  return response;
}

TEST(Quota, WaitsForTheLongestLimitThatIsReached) {
  EXPECT_FALSE(LimitReached(Reply(200, {}, "30"), 0));
  EXPECT_EQ(LimitReached(Reply(200, {"Second"}, "30"), 0)->duration, kSecond);
  EXPECT_EQ(LimitReached(Reply(200, {"Second", "Minute"}, "30"), 0)->duration, 30 * kSecond);
  EXPECT_EQ(LimitReached(Reply(429, {"Minute", "Hour"}), 1)->duration, kHour);
  EXPECT_EQ(LimitReached(Reply(429, {"Hour", "Day"}, "5"), 1)->period, "day");
}

TEST(Quota, BacksOffFromRefusalsThatNameNoLimit) {
  EXPECT_EQ(LimitReached({429}, 1)->duration, kSecond);
  EXPECT_EQ(LimitReached({429}, 3)->duration, 4 * kSecond);
  EXPECT_EQ(LimitReached({429, {{"Retry-After", "7"}}}, 1)->duration, 7 * kSecond);
}

TEST(Quota, SendsNothingOnceTheDayIsSpent) {
  Quota quota("job submissions");
  int sent = 0;
  const auto send = [&] {
    ++sent;
    return Reply(200, {"Day"}, "7200");
  };
  Must(quota.Spend(send, {}));
  EXPECT_TRUE(Fails(quota.Spend(send, {}), ErrorKind::kTryLater, "come back in 2h"));
  EXPECT_EQ(sent, 1);
}

TEST(Quota, NeverWaitsOutTheDayHoweverSoonItEnds) {
  const auto send = [] { return Reply(429, {"Day"}, "2"); };
  EXPECT_TRUE(Fails(Quota("calls").Spend(send, {}), ErrorKind::kTryLater, "daily limit"));
}

}  // namespace
}  // namespace spile::ariba
