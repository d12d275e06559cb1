#include "spile/cluster/shared_stage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "spile/core/arrow_result.h"
#include "spile/core/parallel.h"
#include "spile/table/position.h"
#include "spile/table/state_folder.h"

namespace spile::cluster {
namespace {

constexpr char kAssignmentFile[] = "deal";
constexpr char kBlocked[] = "logon rejected";

// Names carry the load, so that a straggler of an earlier one cannot be taken for a present worker.
std::string WinnerName(LoadId load, const std::string& slice) {
  return Format("{}.{}", load, slice);
}
std::string ClaimFile(LoadId load) { return Format("claim-{}", load); }

Status Recompress(Storage& from, Storage& to, Part& part) {
  SPILE_ASSIGN(const Schema schema, PartSchema(from, part));
  SPILE_ASSIGN(const auto writer, PartWriter::Make(to.Below(""), schema));
  SPILE_TRY(ReadPart(from, part, {}, [&](const Batch& batch) { return writer->Write(batch); }));
  SPILE_ASSIGN(part, writer->Finish());
  return {};
}

Status CopyPart(Storage& from, Storage& to, Part& part) {
  constexpr int64_t kPiece = 8 << 20;
  if (from.compression != to.compression) return Recompress(from, to, part);
  SPILE_ASSIGN(const auto original, from.Open(part.path));
  part.path = Format("part-{}{}", RandomUuid(), part.path.substr(part.path.find('.')));
  SPILE_ASSIGN(const auto copy, to.Create(part.path));
  for (int64_t at = 0; at < part.bytes; at += kPiece) {
    SPILE_ASSIGN(const auto piece,
                 FromArrow(original->ReadAt(at, std::min(kPiece, part.bytes - at))));
    SPILE_TRY(FromArrow(copy->Write(piece)));
  }
  return FromArrow(copy->Close());
}

}  // namespace

LoadId IdOf(const ReadPlan& plan) {
  const auto outcome = Position::FromJson(plan.outcome).value_or(std::nullopt);
  return outcome.value_or(Position{}).read_at.value_or(0);
}

SharedStage::SharedStage(const std::shared_ptr<Storage>& staging)
    : records_(staging->Below(kSharedLoadFolder)), stage_(records_, staging) {}

Result<ReadPlan> SharedStage::Plan(LoadId load) const {
  SPILE_ASSIGN(const auto plan, SavedPlan(stage_));
  if (plan && IdOf(*plan) == load) return *plan;
  return Fail(ErrorKind::kConflict,
              "the plan is not in {}: it has been committed or replaced, or this machine does not "
              "see the folder that the planner saw",
              records_->Locate(""));
}

Status SharedStage::Admit(const std::string& assignment_id) const {
  return records_->Put(kAssignmentFile, assignment_id);
}

Status SharedStage::Block() const { return Admit(kBlocked); }

Status SharedStage::CheckAdmitted(const std::string& assignment_id) const {
  const auto admitted = records_->Read(kAssignmentFile);
  if (admitted == assignment_id) return {};
  if (admitted == kBlocked) {
    return Fail(ErrorKind::kLogonRejected,
                "a worker's logon was rejected, and another try could lock the user; correct the "
                "workers' secrets, then plan again");
  }
  if (!admitted && admitted.error().kind != ErrorKind::kNotFound)
    return std::unexpected(admitted.error());
  return Fail(ErrorKind::kConflict, "the plan has been committed or replaced");
}

Result<Manifest> SharedStage::Winner(LoadId load, const std::string& slice) const {
  return stage_.Peek(WinnerName(load, slice));
}

Result<SharedStage::Attempt> SharedStage::Begin(LoadId load, const std::string& slice,
                                                const Names& manifests) const {
  const std::string prefix = WinnerName(load, slice) + ".";
  Attempt attempt{prefix + RandomUuid()};
  for (const std::string& name : manifests) {
    if (!name.starts_with(prefix)) continue;
    SPILE_ASSIGN(const Manifest earlier, stage_.Peek(name));
    const bool of_use = earlier.progress.done || !earlier.progress.checkpoint.empty();
    if (of_use && earlier.Rows() > attempt.manifest.Rows()) attempt.manifest = earlier;
  }
  if (attempt.manifest.parts.empty()) return attempt;
  // The earlier attempt may be alive, and may have packed its parts since.
  if (!CopyParts(*stage_.parts(), *stage_.parts(), attempt.manifest.parts, {})) {
    return Attempt{attempt.name};
  }
  SPILE_TRY(stage_.Save(attempt.name, attempt.manifest));
  return attempt;
}

Status SharedStage::Finish(LoadId load, const std::string& slice, const Attempt& attempt) const {
  return stage_.SaveIfFirst(WinnerName(load, slice), attempt.manifest);
}

Result<std::vector<Part>> SharedStage::PartsOf(LoadId load) const {
  SPILE_ASSIGN(const Names manifests, stage_.Slices());
  std::vector<Part> parts;
  for (const std::string& name : manifests) {
    if (!name.starts_with(WinnerName(load, ""))) continue;
    SPILE_ASSIGN(const Manifest manifest, stage_.Peek(name));
    parts.append_range(manifest.parts);
  }
  return parts;
}

Status SharedStage::Claim(LoadId load, const std::string& owner) const {
  const Status taken = records_->PutIfAbsent(ClaimFile(load), owner);
  if (!taken && taken.error().kind != ErrorKind::kConflict) return std::unexpected(taken.error());
  SPILE_ASSIGN(const std::string holder, records_->Read(ClaimFile(load)));
  if (holder != owner) {
    return Fail(ErrorKind::kConflict,
                "its commit has begun in another project folder; finish it there, or plan again");
  }
  // A claim goes with its load's records, after which it could be taken anew.
  SPILE_TRY(Plan(load));
  return {};
}

Result<bool> SharedStage::ClaimedByOther(LoadId load, const std::string& owner) const {
  const auto holder = records_->Read(ClaimFile(load));
  if (!holder && holder.error().kind == ErrorKind::kNotFound) return false;
  return holder.transform([&](const std::string& name) { return name != owner; });
}

Status SharedStage::Abandon() const {
  SPILE_ASSIGN(const auto plan, SavedPlan(stage_));
  if (!plan || !Claim(IdOf(*plan), RandomUuid())) return stage_.Forget();
  SPILE_ASSIGN(const auto parts, PartsOf(IdOf(*plan)));
  SPILE_TRY(stage_.Forget());
  DiscardParts(*stage_.parts(), parts);
  return {};
}

Status CopyParts(Storage& from, Storage& to, std::vector<Part>& parts, const Context& context) {
  constexpr size_t kAtOnce = 8;
  return ForEachParallel(parts.size(), kAtOnce, context, [&](size_t index, const Context&) {
    return CopyPart(from, to, parts[index]);
  });
}

}  // namespace spile::cluster
