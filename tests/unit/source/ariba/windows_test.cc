#include "spile/source/ariba/windows.h"

#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "spile/core/calendar.h"
#include "spile/source/ariba/ariba_source.h"

namespace spile::ariba {
namespace {

bool Matches(const TimeFilter& filter, const Window& window, Micros instant) {
  const http::Fields values = filter.Values(window);
  const Micros lower = ParseTimestamp(values[0].second).micros;
  const Micros upper = ParseTimestamp(values[1].second).micros;
  return (filter.lower.op == ">" ? instant > lower : instant >= lower) &&
         (filter.upper.op == "<" ? instant < upper : instant <= upper);
}

RC_GTEST_PROP(Windows, HoldEveryEdgeAndAreNeverTooLong,
              (bool strict_from, bool strict_to, bool keyed)) {
  const TimeFilter filter{{"from", "T", strict_from ? ">" : ">="},
                          {"to", "T", strict_to ? "<" : "<="}};
  const Micros first = 1'600'000'000 * kSecond;
  const Micros span = *rc::gen::inRange(0, 5) * kMaxWindow + *rc::gen::inRange(0, 6) * kSecond;
  const auto windows = filter.Cut({first, first + span}, kMaxWindow, keyed);
  const auto matches = [&](Micros instant) {
    return std::ranges::count_if(windows,
                                 [&](const Window& w) { return Matches(filter, w, instant); });
  };
  for (const Window& window : windows) {
    const http::Fields values = filter.Values(window);
    RC_ASSERT(ParseTimestamp(values[1].second).micros - ParseTimestamp(values[0].second).micros <=
              kMaxWindow);
    for (const Micros edge : {window.first, window.last}) {
      RC_ASSERT((keyed ? matches(edge) >= 1 : matches(edge) == 1));
    }
    if (keyed && window != windows.back()) RC_ASSERT(matches(window.last + kSecond / 2) >= 1);
  }
  RC_ASSERT(matches(first - kSecond) == 0);
  RC_ASSERT(matches(first + span) >= 1);
  RC_ASSERT(matches(first + span + kSecond) == 0);
}

TEST(Windows, PreferTheTimeOfUpdateWhereverItStands) {
  std::vector<Filter> filters = {
      {"amountFrom", "Amount", ">"},          {"amountTo", "Amount", "<"},
      {"createdDateTo", "TimeCreated", "<="}, {"createdDateFrom", "TimeCreated", ">"},
      {"since", "TimeUpdated", ">="},         {"until", "TimeUpdated", "<"}};
  EXPECT_EQ(TimeFilter::Find(filters)->upper.name, "until");
  EXPECT_TRUE(TimeFilter::Find(filters)->FollowsUpdates());
  filters.pop_back();
  EXPECT_EQ(TimeFilter::Find(filters)->lower.name, "createdDateFrom");
  EXPECT_FALSE(TimeFilter::Find(filters)->FollowsUpdates());
  filters.pop_back();
  filters.pop_back();
  EXPECT_FALSE(TimeFilter::Find(filters));
}

}  // namespace
}  // namespace spile::ariba
