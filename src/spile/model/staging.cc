#include "spile/model/staging.h"

#include <filesystem>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "spile/core/arrow_result.h"
#include "spile/core/parallel.h"
#include "spile/stage/part_footer.h"

namespace spile::model {
namespace {

Result<Part> Upload(const std::string& file, int64_t rows, Storage& staging) {
  constexpr int64_t kPieceBytes = 4 << 20;
  Part part{Format("part-{}.snappy.parquet", RandomUuid()), rows};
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

Status WriteAndUpload(Session& session, const std::string& select, Storage& staging,
                      std::vector<Part>& parts, const Context& context) {
  const std::string copy = Format(
      "COPY ({}\n) TO {} (FORMAT parquet, PER_THREAD_OUTPUT, ROW_GROUP_SIZE {}, "
      "ROW_GROUPS_PER_FILE "
      "{}, WRITE_BLOOM_FILTER false, KV_METADATA {{'{}': '{}'}}, "
      "RETURN_STATS)",
      select, Quote(session.scratch_folder()), kRowsPerGroup, kRowsPerPart / kRowsPerGroup,
      kSparkVersionKey, kSparkVersion);
  SPILE_ASSIGN(const auto files, session.database().Rows(copy, context));
  constexpr size_t kUploadsAtOnce = 4;
  std::mutex mutex;
  return ForEachParallel(
      files.size(), kUploadsAtOnce, context, [&](size_t index, const Context&) -> Status {
        const int64_t rows = files[index].at(1).and_then(ParseInteger).value();
        if (rows == 0) return {};
        SPILE_ASSIGN(Part part, Upload(files[index].at(0).value(), rows, staging));
        context.progress->Advance(rows);
        const std::scoped_lock lock(mutex);
        parts.push_back(std::move(part));
        return {};
      });
}

}  // namespace

Result<std::vector<Part>> StageSelect(Session& session, const std::string& select, Storage& staging,
                                      const Context& context) {
  std::vector<Part> parts;
  const Status staged = WriteAndUpload(session, select, staging, parts, context);
  std::error_code ignored;
  std::filesystem::remove_all(session.scratch_folder(), ignored);
  if (staged) return parts;
  DiscardParts(staging, parts);
  return std::unexpected(staged.error());
}

}  // namespace spile::model
