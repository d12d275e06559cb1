#include <arrow/type.h>

#include "spile/commit/write_mode.h"
#include "spile/core/calendar.h"

namespace spile {
namespace {

/// Compares a load with a table of versions by keys and hashes. A row without a key is known by its
/// hash alone, and the table holds it as often as a load has.
class Versions {
 public:
  Versions(const Load& load, const Rows& rows, Names shared_key)
      : load_(load),
        rows_(rows),
        shared_key_(std::move(shared_key)),
        steps_(rows.database()),
        newest_(rows.database()),
        known_(rows.database()) {
    const Names loaded = Except(load.schema->field_names(), {kLoadedAtColumn});
    if (load.whole && rows.table().rows() > 0) {
      const Names stored = rows.renaming().schema->field_names();
      unfilled_ = Except(Except(loaded, Except(stored, load.stored.unfilled)), {kRescuedColumn});
      partly_filled_ = Except(unfilled_, Except(unfilled_, stored));
    }
    compared_ = Except(loaded, unfilled_);
    identity_ = shared_key_;
    identity_.emplace_back("_spile_hash");
  }

  Status Compare(const std::string& loaded) {
    loaded_ = loaded;
    SPILE_TRY(NumberSteps());
    SPILE_TRY(FindNewest());
    std::string same = sql::SameValues("l", "s", identity_);
    for (const std::string& name : partly_filled_) {
      same += Format(" AND (s.{0} IS NULL OR s.{0} = l.{0})", sql::Identifier(name));
    }
    return known_.Fill(
        Format("SELECT DISTINCT l.*, s._spile_since, s._spile_tied FROM {} l JOIN {} s ON {} "
               "WHERE l._spile_step <= s._spile_copies AND l._spile_certain",
               steps_.name(), newest_.name(), same),
        rows_.context());
  }

  Result<WritePlan> Stage() const {
    // Later than every version that it follows, whatever the clock says.
    SPILE_ASSIGN(const int64_t now,
                 rows_.database().Integer(
                     Format("SELECT greatest({}, epoch_us(max(_spile_since)) + 1) FROM {}",
                            rows_.context().clock->Now(), newest_.name()),
                     rows_.context()));
    sql::TemporaryTable fresh(rows_.database());
    SPILE_TRY(fresh.Fill(Format("SELECT _spile_sequence, make_timestamptz({} + _spile_step - 1) "
                                "AS _spile_time FROM {} ANTI JOIN {} USING (_spile_sequence)",
                                now, steps_.name(), known_.name()),
                         rows_.context()));
    std::string written =
        Format("(SELECT l.* REPLACE (_spile_time AS {}) FROM {} l JOIN {} USING (_spile_sequence))",
               kLoadedAtColumn, loaded_, fresh.name());
    WritePlan plan{Commit::Kind::kAppend};
    SPILE_ASSIGN(plan.counts.inserted, rows_.Count(fresh.name()));
    SPILE_ASSIGN(const int64_t amended, rows_.Count(Amendments()));
    if (!unfilled_.empty()) plan.counts.updated = amended;
    if (amended > 0 || rows_.renaming().Changes()) {
      SPILE_ASSIGN(const std::string stored, Amended(now));
      written = Format("(FROM {} UNION ALL BY NAME FROM {})", stored, written);
      plan.kind = Commit::Kind::kReplace;
    } else if (plan.counts.inserted == 0) {
      return plan;
    }
    Names order = load_.key;
    order.emplace_back(kLoadedAtColumn);
    SPILE_ASSIGN(plan.parts, rows_.Stage(written, order));
    return plan;
  }

 private:
  /// Adds `_spile_hash`. An impossible date in a column that is not compared makes no new version,
  /// though it shows in `_rescued`.
  std::string Hashed(const std::string& relation) const {
    Names removals;
    for (const std::string& name : unfilled_) {
      removals.push_back(Quote(SourceOf(load_.sources, name)) + ", NULL");
    }
    for (const std::string& name : load_.stored.retired) {
      removals.push_back(Quote(SourceOf(rows_.renaming().sources, name)) + ", NULL");
    }
    if (removals.empty() || !Contains(compared_, kRescuedColumn)) {
      return Format("(SELECT *, {} AS _spile_hash FROM {})", rows_.Hash(compared_), relation);
    }
    return Format(
        "(SELECT *, xor({}, md5_number(json_merge_patch(coalesce({}, '{{}}'), "
        "json_object({}))::VARCHAR)) AS _spile_hash FROM {})",
        rows_.Hash(Except(compared_, {kRescuedColumn})), kRescuedColumn, Join(removals, ", "),
        relation);
  }

  /// Numbers the loaded versions of each key. One is `_spile_certain` unless others like it would
  /// fill a stored row with other values.
  Status NumberSteps() {
    Names columns = load_.key;
    columns.append_range(Except(identity_, columns));
    columns.append_range(Except(partly_filled_, columns));
    const std::string order =
        Format("PARTITION BY {} ORDER BY _spile_sequence",
               load_.key.empty() ? "_spile_hash" : sql::Identifiers(load_.key));
    std::string steps = Format("(SELECT {}, _spile_sequence, {} AS _spile_filling FROM {})",
                               sql::Identifiers(columns), rows_.Hash(unfilled_), Hashed(loaded_));
    if (load_.feed) {
      steps = Format("(FROM {0} QUALIFY {1} IS DISTINCT FROM lag({1}) OVER ({2}))", steps,
                     "xor(_spile_hash, _spile_filling)", order);
    }
    const std::string certain =
        Format("min(_spile_filling) OVER ({0}) = max(_spile_filling) OVER ({0})",
               "PARTITION BY " + sql::Identifiers(identity_));
    return steps_.Fill(
        Format("SELECT *, {} AS _spile_step, {} AS _spile_certain FROM {}",
               load_.feed || load_.key.empty() ? Format("row_number() OVER ({})", order) : "1",
               unfilled_.empty() ? "true" : certain, steps),
        rows_.context());
  }

  /// Versions that arrived together, or before the table had `_loaded_at`, are `_spile_tied`: any
  /// of them may be the newest.
  Status FindNewest() {
    SPILE_ASSIGN(const std::string near, rows_.StoredWithKeys(shared_key_, steps_.name()));
    Names columns = identity_;
    columns.append_range(Except(partly_filled_, columns));
    if (shared_key_.empty()) {
      return newest_.Fill(Format("SELECT {}, max({}) AS _spile_since, false AS _spile_tied, "
                                 "count(*) AS _spile_copies FROM {} GROUP BY ALL",
                                 sql::Identifiers(columns), kLoadedAtColumn, Hashed(near)),
                          rows_.context());
    }
    return newest_.Fill(
        Format("SELECT *, min(_spile_hash) OVER {0} <> max(_spile_hash) OVER {0} AS _spile_tied, "
               "1 AS _spile_copies FROM (FROM (SELECT {1}, {2} AS _spile_since FROM {3}) "
               "QUALIFY _spile_since IS NOT DISTINCT FROM max(_spile_since) OVER {0})",
               Format("(PARTITION BY {})", sql::Identifiers(shared_key_)),
               sql::Identifiers(columns), kLoadedAtColumn, Hashed(near)),
        rows_.context());
  }

  /// The stored versions that a load shows to be current, and that lack values or a time to say so.
  std::string Amendments() const {
    return Format("(SELECT DISTINCT ON ({}) * FROM {} WHERE _spile_tied OR {})",
                  sql::Identifiers(identity_), known_.name(), !unfilled_.empty());
  }

  /// Every stored row. No value that one holds is replaced.
  Result<std::string> Amended(Micros now) const {
    SPILE_ASSIGN(const std::string stored, rows_.Stored());
    Names values = {Format("if(a._spile_tied, TIMESTAMPTZ '{0}', s.{1}) AS {1}",
                           FormatTimestamp(now), kLoadedAtColumn)};
    Names taken = identity_;
    for (const std::string& name : unfilled_) {
      values.push_back(Format("coalesce(s.{0}, a.{0}) AS {0}", sql::Identifier(name)));
    }
    taken.append_range(Except(unfilled_, taken));
    if (Contains(compared_, kRescuedColumn)) {
      values.push_back(Format("coalesce(a.{0}, s.{0}) AS {0}", kRescuedColumn));
      taken.emplace_back(kRescuedColumn);
    }
    const std::string amendments = Format(
        "(SELECT {}, _spile_since, _spile_tied FROM {} JOIN (SELECT _spile_sequence, _spile_hash, "
        "_spile_since, _spile_tied FROM {}) USING (_spile_sequence))",
        sql::Identifiers(taken), loaded_, Amendments());
    return Format(
        "(SELECT s.* REPLACE ({}) FROM {} s LEFT JOIN {} a ON {} AND {})", Join(values, ", "),
        Hashed(stored), amendments, sql::SameValues("s", "a", identity_),
        shared_key_.empty() ? "true"
                            : Format("s.{} IS NOT DISTINCT FROM a._spile_since", kLoadedAtColumn));
  }

  const Load& load_;
  const Rows& rows_;
  Names shared_key_;
  Names identity_;  ///< That key and the hash.
  Names compared_;
  Names unfilled_;       ///< Columns that this load fills in the versions that are current.
  Names partly_filled_;  ///< Those of them that the table has already.
  std::string loaded_;
  sql::TemporaryTable steps_;
  sql::TemporaryTable newest_;
  sql::TemporaryTable known_;  ///< The steps that the table has as its newest versions.
};

Result<WritePlan> PlanVersions(const Load& load, const Rows& rows) {
  const int64_t loaded = RowsOf(load.parts);
  SPILE_ASSIGN(const bool may_delete, rows.MayDelete(load.parts));
  SPILE_ASSIGN(const size_t stamped, rows.PartsWith(kLoadedAtColumn, load.parts));
  const bool adoptable = rows.table().rows() == 0 && load.whole && !load.repeats && !may_delete &&
                         stamped == load.parts.size();
  if ((loaded == 0 || adoptable) && !rows.renaming().Changes()) {
    return WritePlan{Commit::Kind::kAppend, load.parts, {.inserted = loaded}};
  }
  SPILE_ASSIGN(Names shared_key, SharedKeyOfHistory(load, rows));
  SPILE_ASSIGN(std::string staged, rows.Staged(load.parts).transform(Upserts));
  sql::TemporaryTable repeated(rows.database());
  if (!load.feed && !load.key.empty()) {
    SPILE_ASSIGN(staged, rows.Latest(staged, load.key, repeated));
  }
  Versions versions(load, rows, std::move(shared_key));
  SPILE_TRY(versions.Compare(staged));
  return versions.Stage();
}

const struct AppendVersions final : WriteMode {
  arrow::FieldVector Fields(const arrow::Schema& loaded) const override {
    arrow::FieldVector fields = loaded.fields();
    if (!loaded.GetFieldByName(kLoadedAtColumn)) {
      fields.push_back(arrow::field(kLoadedAtColumn, TimestampType()));
    }
    return fields;
  }

  Result<WritePlan> Plan(const Load& load, const Rows& rows) const override {
    return PlanVersions(load, rows);
  }
} kAppendVersionsMode;

}  // namespace

const WriteMode* const write_modes::kAppendVersions = &kAppendVersionsMode;

}  // namespace spile
