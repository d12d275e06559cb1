#include "spile/model/staging.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "spile/core/arrow_result.h"
#include "spile/core/parallel.h"
#include "spile/model/checks.h"
#include "spile/stage/part_footer.h"

namespace spile::model {
namespace {

Result<Part> Upload(const std::string& file, int64_t rows, Storage& staging) {
  constexpr int64_t kPieceBytes = 4 << 20;
  Part part{NewPartPath(staging), rows};
  SPILE_ASSIGN(const auto from, FromArrow(arrow::io::ReadableFile::Open(file)));
  SPILE_ASSIGN(const auto to, staging.Create(part.path));
  for (int64_t size = 1; size > 0; part.bytes += size) {
    SPILE_ASSIGN(const auto piece, FromArrow(from->Read(kPieceBytes)));
    SPILE_TRY(FromArrow(to->Write(piece)));
    size = piece->size();
  }
  SPILE_TRY(FromArrow(to->Close()));
  return part;
}

/// Adds the rows of `select` to `parts`, in no order. DuckDB writes the parts itself, which takes a
/// third less time than handing its rows to a `PartWriter`.
Status WriteAndUpload(Session& session, const std::string& select, Storage& staging,
                      std::vector<Part>& parts, const Context& context) {
  const std::string copy = Format(
      "COPY ({}\n) TO {} (FORMAT parquet, COMPRESSION {}, PER_THREAD_OUTPUT, ROW_GROUP_SIZE {}, "
      "ROW_GROUPS_PER_FILE {}, WRITE_BLOOM_FILTER false, KV_METADATA {{'{}': '{}'}})",
      select, Quote(session.scratch_folder()), staging.compression, kRowsPerGroup,
      kRowsPerPart / kRowsPerGroup, kSparkVersionKey, kSparkVersion);
  SPILE_TRY(session.database().Execute(copy, context));
  const auto scratch = LocalStorage(session.scratch_folder());
  SPILE_ASSIGN(const auto files, scratch->List(""));
  constexpr size_t kUploadsAtOnce = 4;
  std::mutex mutex;
  return ForEachParallel(
      files.size(), kUploadsAtOnce, context, [&](size_t index, const Context&) -> Status {
        SPILE_ASSIGN(const PartFooter footer, ReadFooter(*scratch, files[index].path));
        const int64_t rows = footer.rows;
        if (rows == 0) return {};
        SPILE_ASSIGN(Part part, Upload(scratch->Locate(files[index].path), rows, staging));
        context.progress->Advance(rows);
        const std::scoped_lock lock(mutex);
        parts.push_back(std::move(part));
        return {};
      });
}

/// The primary source's row count, if only a faulty join could change it. That is a cheap check.
Result<std::optional<int64_t>> ExpectedRows(const Query& query) {
  const TableSpec& table = query.table();
  const auto may_change = [](const JoinSpec& join) { return join.inner || join.allow_multiply; };
  if (!table.where.empty() || table.aggregate || std::ranges::any_of(table.joins, may_change) ||
      table.joins.empty()) {
    return std::nullopt;
  }
  return query.Integer("SELECT count(*) FROM " + query.sources().front().view);
}

Result<std::vector<Part>> StageRows(const Query& query, std::optional<int64_t> expected,
                                    const Table& target) {
  const Context& context = query.context();
  context.progress->Step("building");
  context.progress->Expect(expected.value_or(0));
  // One row too many shows a join that multiplies, which might otherwise fill the disk.
  const std::string limit = expected ? Format("\nLIMIT {}", *expected + 1) : "";
  std::vector<Part> parts;
  const Status staged =
      WriteAndUpload(query.session(), query.Select() + limit, *target.Staging(), parts, context);
  std::error_code ignored;
  std::filesystem::remove_all(query.session().scratch_folder(), ignored);
  if (staged && (!expected || RowsOf(parts) <= *expected)) return parts;
  DiscardParts(*target.Staging(), parts);
  SPILE_TRY(staged);
  return Fail(ErrorKind::kUsage, "a join multiplies rows");
}

}  // namespace

Status FailOnErrors(const Diagnostics& diagnostics) {
  Names errors;
  for (const Problem& problem : diagnostics.problems()) {
    if (problem.IsError()) errors.push_back(problem.ToString());
  }
  if (errors.empty()) return {};
  return Fail(ErrorKind::kData, "not built, because it would be wrong:\n  {}",
              Join(errors, "\n  "));
}

Result<std::vector<Part>> StageWhole(const Query& query, const Table& target,
                                     Diagnostics& diagnostics) {
  if (const Status shown = query.ShowSources(); !shown) {
    SPILE_TRY(diagnostics.AddSqlError(query.table(), shown.error()));
    return std::unexpected(FailOnErrors(diagnostics).error());
  }
  SPILE_ASSIGN(const auto expected, ExpectedRows(query));
  if (!expected || diagnostics.errors() > 0)
    SPILE_TRY(CheckJoins(query, Depth::kErrors, diagnostics));
  SPILE_TRY(FailOnErrors(diagnostics));
  auto parts = StageRows(query, expected, target);
  if (parts || parts.error().kind != ErrorKind::kUsage) return parts;
  if (expected) SPILE_TRY(CheckJoins(query, Depth::kErrors, diagnostics));
  if (diagnostics.errors() == 0) SPILE_TRY(diagnostics.AddSqlError(query.table(), parts.error()));
  return std::unexpected(FailOnErrors(diagnostics).error());
}

}  // namespace spile::model
