#pragma once

#include <optional>

#include "spile/project/document.h"
#include "spile/schedule/schedule.h"

namespace spile::project {

class Project;

/// What a piece of SQL may take before its process is killed.
struct SqlLimits {
  Micros time = 0;
  int64_t bytes = 0;

  KeyList Keys();
};

inline constexpr Micros kMaxServeSpan = 366 * kDay;

Secret ReadWebhook(const Node& node, Reader& reader);

/// The section `serve`.
struct ServeSettings {
  int parallel_jobs = 4;
  int retries = 3;
  Micros retry_after = kMinute;
  std::optional<Micros> max_age;
  Secret webhook;
  SqlLimits query{kMinute, int64_t{2} << 30};
  SqlLimits model{kHour, int64_t{4} << 30};

  KeyList Keys() {
    KeyList keys;
    const auto limits = [&](std::string_view name, SqlLimits& target) -> settings::Key& {
      const auto read = [target](const Node& node, Reader& reader) {
        return ReadMap(node, reader, target);
      };
      return keys.Custom(name, target, read)
          .Of<SqlLimits>("sql_limits", &SqlLimits::Keys)
          .Default(Format("{{time: {}, memory: {}GB}}", FormatDuration(target.time),
                          target.bytes >> 30));
    };
    keys.Integer("parallel_jobs", parallel_jobs, 1, 64).Help("More wait their turn.");
    keys.Integer("retries", retries, 0, 10)
        .Help("Of tables that failed for a reason that may pass.");
    keys.Duration("retry_after", retry_after, 1, kMaxServeSpan)
        .Help("The first wait. Each is four times the last, up to an hour.");
    keys.Duration("max_age", max_age, 1, kMaxServeSpan)
        .Help(
            "A copied table that is older is stale. Without it, a table is stale an hour after its "
            "job's next time; or, during a run that began by then, an hour after the time that "
            "follows.");
    keys.Custom("webhook", webhook, ReadWebhook)
        .SecretWithin(settings::SecretsInUrl)
        .Help("An https URL that hears of failures and stale tables. It is kept as a secret.");
    limits("query_limits", query).Help("For a query or a mapping's preview.");
    limits("model_limits", model)
        .Help(
            "For checking a model, and for building each of its tables. Passing one ends that run; "
            "what it has committed stays.");
    return keys;
  }
};

Result<ServeSettings> ReadServeSettings(const Project& project, Pass pass = Pass::kUse);

/// One rule or a list of them; none if `node` is null.
schedule::Schedule ReadSchedule(const Node* node, Reader& reader);

}  // namespace spile::project
