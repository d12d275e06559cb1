#include "spile/app/run/history.h"

#include <cerrno>
#include <filesystem>
#include <random>
#include <ranges>
#include <set>
#include <unordered_set>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spile/app/diagnosis.h"
#include "spile/app/run/run_log.h"
#include "spile/core/calendar.h"
#include "spile/core/secret.h"

namespace spile::app {
namespace {

constexpr int kFormat = 1;
constexpr char kFile[] = "history.jsonl";
constexpr char kLockFile[] = "history.lock";

int64_t RandomId() {
  std::random_device entropy;
  return std::uniform_int_distribution<int64_t>(1, int64_t{1} << 52)(entropy);
}

int OpenIn(const std::string& folder, const char* file, int flags) {
  return open((folder + "/" + file).c_str(), flags | O_CLOEXEC, 0666);
}

/// A live run locks the byte of the lock file at its id, and the lock dies with it.
struct flock LockOf(int64_t byte, int16_t type = F_WRLCK) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

/// The first byte is shared by those who append, and taken alone by one who trims.
bool LockForWriting(int locks, int16_t type) {
  struct flock lock = LockOf(0, type);
  return fcntl(locks, F_OFD_SETLKW, &lock) == 0;
}

bool IsAlive(const std::string& state_folder, int64_t id) {
  const int descriptor = OpenIn(state_folder, kLockFile, O_RDONLY);
  if (descriptor < 0) return false;
  struct flock lock = LockOf(id);
  const bool held = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return held;
}

/// The history as it is now. Readers seldom need more than its end, so it is mapped.
class HistoryText {
 public:
  explicit HistoryText(const std::string& state_folder) {
    const int descriptor = OpenIn(state_folder, kFile, O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &file_) != 0) {
      error_ = errno == ENOENT ? 0 : errno;
    } else if (file_.st_size > 0) {
      data_ = mmap(nullptr, file_.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
      if (data_ == MAP_FAILED) error_ = errno;
    }
    if (descriptor >= 0) close(descriptor);
  }
  HistoryText(const HistoryText&) = delete;
  HistoryText& operator=(const HistoryText&) = delete;
  ~HistoryText() {
    if (data_ != MAP_FAILED) munmap(data_, file_.st_size);
  }

  int error() const { return error_; }
  uint64_t inode() const { return file_.st_ino; }
  std::string_view text() const {
    if (data_ == MAP_FAILED) return {};
    return {static_cast<const char*>(data_), static_cast<size_t>(file_.st_size)};
  }

 private:
  struct stat file_{};
  void* data_ = MAP_FAILED;
  int error_ = 0;
};

std::string_view TakeLastLine(std::string_view& text) {
  const size_t start = text.rfind('\n') + 1;
  const std::string_view line = text.substr(start);
  text = text.substr(0, start == 0 ? 0 : start - 1);
  return line;
}

std::unexpected<Error> WriteFailure(int code) {
  return Fail(ErrorKind::kStorage, "this run is missing from the history: {}",
              std::generic_category().message(code));
}

/// Finds a plain value without parsing the line, since most lines are not wanted.
std::string_view ValueAfter(std::string_view before, std::string_view line) {
  const size_t at = line.find(before);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + before.size());
  return line.substr(0, line.find_first_of("\","));
}

std::string_view TableIn(std::string_view line) { return ValueAfter(R"("table": ")", line); }
std::string_view StatusIn(std::string_view line) { return ValueAfter(R"("status": ")", line); }
std::string_view ActionIn(std::string_view line) { return ValueAfter(R"("action": ")", line); }
std::string_view IdIn(std::string_view line) { return ValueAfter(R"("id": )", line); }

std::string Trimmed(const std::string& state_folder, std::string_view text, size_t recent_bytes) {
  std::vector<std::string_view> kept;
  std::set<std::string_view> have_last;
  std::set<std::string_view> have_good;
  std::unordered_set<std::string_view> ids;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = TakeLastLine(rest);
    if (line.empty() || !ids.insert(IdIn(line)).second) continue;
    const std::string_view status = StatusIn(line);
    const bool alive =
        status == kRunning && IsAlive(state_folder, ParseInteger(IdIn(line)).value_or(1));
    const std::string_view action = ActionIn(line);
    const bool ended_run = action.empty() && !alive && status != kLocked;
    const bool last = ended_run && have_last.insert(TableIn(line)).second;
    const bool good = ended_run && status == kOk && have_good.insert(TableIn(line)).second;
    if (alive || last || good || action == kEraseAction || line.size() < recent_bytes) {
      kept.push_back(line);
    }
    recent_bytes -= std::min(recent_bytes, line.size() + 1);
  }
  std::string trimmed;
  for (const std::string_view line : std::views::reverse(kept)) trimmed.append(line).append("\n");
  return trimmed;
}

std::string HistoryLine(int64_t id, const PastRun& run) {
  Json line = {{"format", kFormat},
               {"table", run.table},
               {"id", id},
               {"status", run.status},
               {"started", FormatTimestamp(run.started)}};
  if (run.IsEvent()) line["action"] = run.action;
  if (!run.detail.empty()) line["detail"] = run.detail;
  if (run.duration) {
    line["microseconds"] = run.duration;
    line.update(run.report);
    line["error"] = run.error;
  }
  if (run.remedy != Remedy::kNone) line["remedy"] = run.remedy;
  if (run.diagnosis) line["diagnosis"] = run.diagnosis;
  if (run.cost) line["cost"] = run.cost;
  if (run.full) line["full"] = true;
  if (run.served) line["by"] = "serve";
  return Dump(line);
}

/// The run's id, and the run.
std::optional<std::pair<int64_t, PastRun>> ParseHistoryLine(std::string_view text) {
  std::optional<std::pair<int64_t, PastRun>> parsed;
  ForEachJsonLine(text, kFormat, [&](Json& line) {
    PastRun run{.table = line["table"],
                .status = line["status"],
                .started = ParseTimestamp(line.value("started", "")).micros,
                .report = line,
                .remedy = line["remedy"],
                .full = line["full"] == true,
                .served = line["by"] == "serve",
                .action = line.value("action", kRunAction),
                .detail = line.value("detail", "")};
    line["microseconds"].get_to(run.duration);
    line["error"].get_to(run.error);
    line["cost"].get_to(run.cost);
    line["diagnosis"].get_to(run.diagnosis);
    parsed.emplace(line["id"].get<int64_t>(), std::move(run));
  });
  return parsed;
}

/// A line of those tables that is torn, or of a later format, is left out.
std::string WithoutErrors(std::string_view text, const Names& tables) {
  std::string kept;
  for (const std::string& line : Split(text, '\n')) {
    if (!Contains(tables, TableIn(line))) {
      if (!line.empty()) kept += line + "\n";
      continue;
    }
    ForEachJsonLine(line, kFormat, [&](Json& run) {
      if (!run.value("error", Json()).is_null() && ActionIn(line) != kEraseAction) {
        run["error"] = "this message was removed for an erasure or a new mask";
        run.erase("remedy");
      }
      kept += Dump(run) + "\n";
    });
  }
  return kept;
}

}  // namespace

const char* StatusOf(const Error& error) {
  if (error.kind == ErrorKind::kTryLater) return kLocked;
  return error.kind == ErrorKind::kInterrupted ? kInterrupted : kFailed;
}

HistoryEntry::HistoryEntry(const std::string& state_folder, const TableName& table, bool served,
                           bool full, std::string action)
    : state_folder_(state_folder),
      id_(RandomId()),
      run_{.table = table.ToString(),
           .status = kRunning,
           .started = Now(),
           .full = full,
           .served = served,
           .action = std::move(action)} {
  std::error_code ignored;
  std::filesystem::create_directories(state_folder, ignored);
  locks_ = OpenIn(state_folder, kLockFile, O_RDWR | O_CREAT);
  struct flock lock = LockOf(id_);
  fcntl(locks_, F_OFD_SETLK, &lock);
  Append();
}

HistoryEntry::~HistoryEntry() {
  if (locks_ >= 0) close(locks_);
}

Status HistoryEntry::Finish(const Result<SyncReport>& outcome) {
  run_.duration = Ticks() - ticks_at_start_;
  run_.status = outcome ? kOk : StatusOf(outcome.error());
  run_.report = outcome.value_or(SyncReport());
  if (!outcome) {
    run_.error = Redact(outcome.error().message);
    run_.remedy = outcome.error().remedy;
    if (const auto& diagnosis = outcome.error().diagnosis) run_.diagnosis = *diagnosis;
  }
  Append();
  // A failure to trim loses nothing.
  std::ignore = TrimHistory(state_folder_);
  return status_;
}

void HistoryEntry::FinishRun(const Result<SyncReport>& outcome, const Context& context) {
  Result<SyncReport> ended = outcome;
  if (const Trace* trace = context.trace) {
    ended = Diagnosed(outcome, *trace);
    if (trace->Cost().requests > 0) run_.cost = trace->Cost();
    KeepRunLog(state_folder_, run_.table, run_.started, *trace,
               ended.transform([](const auto&) {}));
  }
  if (const Status kept = Finish(ended); !kept) context.progress->Note(kept.error().message);
}

void HistoryEntry::FinishEvent(const Result<int64_t>& version, std::string_view detail,
                               const Context& context) {
  run_.detail = Redact(detail);
  FinishRun(version.transform([](int64_t number) { return SyncReport{.version = number}; }),
            context);
}

void HistoryEntry::Append() {
  LockForWriting(locks_, F_RDLCK);
  if (const int file = OpenIn(state_folder_, kFile, O_RDWR | O_CREAT | O_APPEND); file >= 0) {
    char last = '\n';
    const bool torn = pread(file, &last, 1, lseek(file, 0, SEEK_END) - 1) == 1 && last != '\n';
    const std::string line = (torn ? "\n" : "") + HistoryLine(id_, run_) + "\n";
    const ssize_t written = write(file, line.data(), line.size());
    if (written != std::ssize(line)) status_ = WriteFailure(written < 0 ? errno : ENOSPC);
    close(file);
  } else {
    status_ = WriteFailure(errno);
  }
  LockForWriting(locks_, F_UNLCK);
}

Status ReadHistory(const std::string& state_folder,
                   const std::function<bool(std::string_view table)>& wanted,
                   const std::function<bool(PastRun)>& visit, Lines lines) {
  const HistoryText history(state_folder);
  if (history.error() != 0) {
    return Fail(ErrorKind::kStorage, "cannot read {}/{}: {}", state_folder, kFile,
                std::generic_category().message(history.error()));
  }
  std::unordered_set<int64_t> seen;
  for (std::string_view rest = history.text(); !rest.empty();) {
    const std::string_view line = TakeLastLine(rest);
    const bool is_wanted =
        wanted(TableIn(line)) &&
        (lines == Lines::kAll || ActionIn(line).empty() == (lines == Lines::kRuns));
    auto parsed = is_wanted ? ParseHistoryLine(line) : std::nullopt;
    if (!parsed || !seen.insert(parsed->first).second) continue;
    auto& [id, run] = *parsed;
    if (run.status == kRunning && !IsAlive(state_folder, id)) {
      // It may have ended in good order since the file was read.
      const HistoryText now(state_folder);
      const size_t read = std::min(now.text().size(), history.text().size());
      if (now.inode() == history.inode() && !now.text().substr(read).contains(IdIn(line))) {
        run.status = kKilled;
      }
    }
    if (!visit(std::move(run))) break;
  }
  return {};
}

Status ForgetErrors(const std::string& state_folder, const Names& tables) {
  const auto state = LocalStorage(state_folder);
  const int locks = OpenIn(state_folder, kLockFile, O_RDWR | O_CREAT);
  LockForWriting(locks, F_WRLCK);
  const auto text = state->Read(kFile);
  const Status status = text.and_then([&](const std::string& lines) {
    const std::string kept = WithoutErrors(lines, tables);
    return kept == lines ? Status() : state->Put(kFile, kept);
  });
  if (locks >= 0) close(locks);
  return !text && text.error().kind == ErrorKind::kNotFound ? Status() : status;
}

Status TrimHistory(const std::string& state_folder, int64_t max_bytes) {
  const auto state = LocalStorage(state_folder);
  if (state->Stat(kFile).value_or(FileInfo()).bytes <= max_bytes) return {};
  const int locks = OpenIn(state_folder, kLockFile, O_RDWR | O_CREAT);
  Status status;
  if (LockForWriting(locks, F_WRLCK)) {
    const HistoryText history(state_folder);
    if (std::ssize(history.text()) > max_bytes) {
      status = state->Put(kFile, Trimmed(state_folder, history.text(), max_bytes / 2));
    }
  }
  if (locks >= 0) close(locks);
  return status;
}

void HistoryTail::Read(const std::function<void()>& restart,
                       const std::function<void(PastRun)>& visit,
                       const std::function<void(const PastRun&)>& visit_event) {
  // Locks are checked before the file is read, since a run writes its last line before it unlocks.
  for (auto& [id, run] : unended_) {
    if (run.status == kRunning && !IsAlive(state_folder_, id)) run.status = kKilled;
  }
  const HistoryText history(state_folder_);
  const std::string_view text = history.text();
  // A new file may be given the inode of a removed one.
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (history.inode() != inode_ || first_line != first_line_ || text.size() < offset_) {
    inode_ = history.inode();
    first_line_ = first_line;
    offset_ = 0;
    unended_.clear();
    restart();
  }
  for (size_t end = 0; (end = text.find('\n', offset_)) != text.npos; offset_ = end + 1) {
    const std::string_view line = text.substr(offset_, end - offset_);
    auto parsed = ParseHistoryLine(line);
    if (!parsed) continue;
    auto& [id, run] = *parsed;
    if (run.IsEvent()) {
      if (visit_event && run.status != kRunning) visit_event(run);
      continue;
    }
    if (run.status == kRunning) {
      unended_[id] = std::move(run);
      continue;
    }
    std::erase_if(unended_, [&](const auto& other) {
      const bool outdated = other.second.table == run.table && other.second.started < run.started;
      return other.first == id || (outdated && run.status != kLocked);
    });
    visit(std::move(run));
  }
}

Names HistoryTail::Running() const {
  Names tables;
  for (const auto& [id, run] : unended_) {
    if (run.status == kRunning && IsAlive(state_folder_, id)) tables.push_back(run.table);
  }
  return tables;
}

std::vector<PastRun> HistoryTail::TakeKilled() {
  std::vector<PastRun> killed;
  std::erase_if(unended_, [&](const auto& entry) {
    if (entry.second.status == kKilled) killed.push_back(entry.second);
    return entry.second.status == kKilled;
  });
  return killed;
}

}  // namespace spile::app
