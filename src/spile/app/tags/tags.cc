#include "spile/app/tags/tags.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "spile/app/as_of.h"
#include "spile/app/run/history.h"
#include "spile/app/run/model_runs.h"
#include "spile/app/run/verifications.h"
#include "spile/app/status/status.h"
#include "spile/core/calendar.h"
#include "spile/table/position.h"
#include "spile/table/state_folder.h"

namespace spile::app {
namespace {

constexpr char kTagAction[] = "tag";
constexpr char kUntagAction[] = "untag";

/// A table that is open, and keeps versions.
struct Member {
  TableName name;
  std::unique_ptr<Table> opened;

  VersionedTable& table() const { return *VersionedTable::Of(*opened); }
};

/// A table's children and `_deleted` table, and then the table itself.
using Family = std::vector<Member>;

/// Nothing unless the table is in a Delta destination, so a database is not even contacted.
Result<std::optional<Member>> OpenVersioned(Workspace& workspace, const TableName& name,
                                            const Context& context) {
  SPILE_ASSIGN(const auto destination, workspace.DestinationOf(name));
  if (!destination->HoldsFiles()) return std::nullopt;
  auto table = destination->Open(name, context);
  if (!table) return WithContext(name.ToString(), table.error());
  if (VersionedTable::Of(**table) == nullptr) return std::nullopt;
  return Member{name, *std::move(table)};
}

/// `children` are names of tables in the job of `head`.
Result<Family> OpenFamily(Workspace& workspace, Member head, Names children,
                          const Context& context) {
  SPILE_ASSIGN(const auto destination, workspace.DestinationOf(head.name));
  children.push_back(head.name.Deleted().table);
  Family family;
  for (const std::string& child : children) {
    const TableName name{head.name.job, child};
    if (std::ranges::contains(workspace.project().Tables(), name) ||
        IsModelTable(workspace.project(), name)) {
      continue;
    }
    auto table = destination->Open(name, context);
    if (!table) return WithContext(name.ToString(), table.error());
    if ((*table)->version()) family.push_back({name, *std::move(table)});
  }
  family.push_back(std::move(head));
  return family;
}

Names ChildrenIn(const Table& table) {
  const auto position = Position::FromJson(table.position()).value_or(std::nullopt);
  return position ? std::ranges::to<Names>(std::views::keys(position->children)) : Names();
}

Json DetailsOf(const Tag& tag) {
  Json details = Json::parse(tag.details, nullptr, /*allow_exceptions=*/false);
  return details.is_object() ? details : Json::object();
}

/// One call of `AddTag`.
class Tagger {
 public:
  Tagger(Workspace& workspace, std::string name, const Context& context)
      : workspace_(workspace), name_(std::move(name)), context_(context) {}

  /// Locks and opens a table. Writes nothing.
  Status Take(const TableName& table, bool named) {
    const TableJob job{.settings = {.name = table}, .state_folder = workspace_.PrepareState()};
    SPILE_ASSIGN(FileLock lock, LockTable(job));
    locks_.push_back(std::move(lock));
    SPILE_ASSIGN(auto head, OpenVersioned(workspace_, table, context_));
    if (!head || !head->table().version()) {
      const char* why = head ? "has never been written" : "is not a Delta table";
      if (named) {
        return Fail(ErrorKind::kUsage, "{} {}, so nothing was tagged. Name the tables without it",
                    table.ToString(), why);
      }
      context_.progress->Note(Format("{} {}, and is left out of the tag", table.ToString(), why));
      return {};
    }
    const Names children = ChildrenIn(head->table());
    SPILE_ASSIGN(Family family, OpenFamily(workspace_, *std::move(head), children, context_));
    for (const Member& member : family) {
      if (const Status fit = CheckTaggable(member); !fit) {
        return WithContext(member.name.ToString(), fit.error());
      }
    }
    names_.push_back(table.ToString());
    families_.push_back(std::move(family));
    return {};
  }

  /// Returns the names of the tables.
  Result<Names> TagAll() {
    if (names_.empty()) {
      return Fail(ErrorKind::kUsage, "there is no Delta table to tag. Run `spile run` first");
    }
    SPILE_ASSIGN(const auto statuses, StatusOfTables(workspace_, names_, std::nullopt, context_));
    for (const Family& family : families_) {
      const TableName& head = family.back().name;
      const Status tagged =
          TagFamily(family, *std::ranges::find(statuses, head, &TableStatus::table));
      if (!tagged) return TakeBack(tagged.error());
    }
    for (const Family& family : families_) {
      HistoryEntry(workspace_.PrepareState(), family.back().name, workspace_.served(), false,
                   kTagAction)
          .FinishEvent(*family.back().table().version(), name_, context_);
    }
    return names_;
  }

 private:
  /// A table may have the tag already if it has not changed since, as after a call that was killed.
  Status CheckTaggable(const Member& member) {
    SPILE_TRY(member.table().CheckIntact(context_));
    SPILE_ASSIGN(const std::vector<Tag> tags, member.table().Tags());
    const auto old = std::ranges::find(tags, name_, &Tag::name);
    if (old == tags.end()) return {};
    had_it_.insert(member.name);
    if (old->version == member.table().version()) return {};
    return Fail(ErrorKind::kUsage,
                "the tag {0} is at its version {1}, and a tag never moves, so nothing was tagged. "
                "Choose another name, or first run `spile tag {0} --remove`",
                name_, old->version);
  }

  /// The table itself comes last, so that its tag vouches for the others'.
  Status TagFamily(const Family& family, const TableStatus& status) {
    for (const Error& problem : status.problems) {
      context_.progress->Note(Format("warning: {}: {}", status.table.ToString(), problem.message));
    }
    const Json details = {
        {"tables", names_},
        {"read_at", status.as_of.transform(FormatTimestamp)},
        {"compared_at", status.state.compared_at.transform(FormatTimestamp)},
        {"marks", status.state.bookmarks},
        {"verification", LastVerification(workspace_.PrepareState(), status.table)}};
    for (const Member& member : family) {
      if (had_it_.contains(member.name)) continue;
      SPILE_TRY(context_.Check());
      const Status added =
          member.table().AddTag(name_, now_, &member == &family.back() ? Dump(details) : "");
      if (added || added.error().kind != ErrorKind::kConflict) tagged_.push_back(&member);
      if (!added) return WithContext(member.name.ToString(), added.error());
    }
    return {};
  }

  std::unexpected<Error> TakeBack(const Error& cause) const {
    for (const Member* member : std::views::reverse(tagged_)) {
      if (member->table().RemoveTag(name_)) continue;
      return Fail(cause.kind, "{}. The tag is incomplete: repeat the command, or add --remove",
                  cause.message);
    }
    return Fail(cause.kind, "{}. Nothing was tagged", cause.message);
  }

  Workspace& workspace_;
  std::string name_;
  const Context& context_;
  const Micros now_ = Now() / kSecond * kSecond;
  std::vector<FileLock> locks_;
  Names names_;
  std::vector<Family> families_;
  std::set<TableName> had_it_;
  std::vector<const Member*> tagged_;
};

/// Returns whether the table or one of its family had the tag.
Result<bool> RemoveFromFamily(Workspace& workspace, Member head, const std::string& name,
                              const Context& context) {
  Names children = ChildrenIn(head.table());
  if (const auto then = head.table().At({name}, context)) AddMissing(children, ChildrenIn(**then));
  SPILE_ASSIGN(const Family family, OpenFamily(workspace, std::move(head), children, context));
  bool had_it = false;
  for (const Member& member : std::views::reverse(family)) {
    SPILE_ASSIGN(const bool removed, member.table().RemoveTag(name));
    had_it = had_it || removed;
  }
  if (!had_it) return false;
  HistoryEntry(workspace.PrepareState(), family.back().name, workspace.served(), false,
               kUntagAction)
      .FinishEvent(family.back().table().version().value_or(0), name, context);
  return true;
}

}  // namespace

Result<ProjectTag> AddTag(Workspace& workspace, const std::string& name, const Names& selectors,
                          const Context& context) {
  SPILE_TRY(CheckTagName(name));
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  Tagger tagger(workspace, name, context);
  for (const TableName& table : selection.All()) SPILE_TRY(tagger.Take(table, !selectors.empty()));
  SPILE_ASSIGN(const Names tables, tagger.TagAll());
  SPILE_ASSIGN(const std::vector<ProjectTag> tags, ListTags(workspace, tables, context));
  const auto tag = std::ranges::find(tags, name, &ProjectTag::name);
  if (tag != tags.end()) return *tag;
  return Fail(ErrorKind::kConflict, "the tag {} was removed at once. Tag the tables again", name);
}

Result<std::vector<ProjectTag>> ListTags(Workspace& workspace, const Names& selectors,
                                         const Context& context) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  std::map<std::string, ProjectTag> by_name;
  std::set<std::string> selected;
  for (const TableName& table : selection.All()) {
    selected.insert(table.ToString());
    SPILE_ASSIGN(const auto member, OpenVersioned(workspace, table, context));
    SPILE_ASSIGN(const std::vector<Tag> tags, member ? member->table().Tags() : std::vector<Tag>());
    for (const Tag& tag : tags) by_name[tag.name].tables.push_back({table, tag});
  }
  std::vector<ProjectTag> all;
  for (auto& [name, tag] : by_name) {
    std::set<std::string> lacking;
    for (const TaggedTable& tagged : tag.tables) {
      for (const Json& table : DetailsOf(tagged.tag).value("tables", Json())) {
        if (table.is_string() && selected.contains(table)) lacking.insert(table);
      }
    }
    for (const TaggedTable& tagged : tag.tables) lacking.erase(tagged.table.ToString());
    all.push_back({name, std::move(tag.tables), {lacking.begin(), lacking.end()}});
  }
  std::ranges::stable_sort(all, {},
                           [](const ProjectTag& tag) { return tag.tables[0].tag.created; });
  return all;
}

Result<Names> RemoveTag(Workspace& workspace, const std::string& name, const Names& selectors,
                        const Context& context) {
  SPILE_TRY(CheckTagName(name));
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  Names tables;
  for (const TableName& table : selection.All()) {
    SPILE_ASSIGN(auto head, OpenVersioned(workspace, table, context));
    if (!head) continue;
    SPILE_ASSIGN(const bool had_it, RemoveFromFamily(workspace, *std::move(head), name, context));
    if (had_it) tables.push_back(table.ToString());
  }
  if (!tables.empty()) return tables;
  return Fail(ErrorKind::kUsage, "none of these tables has the tag {}; `spile tag` lists the tags",
              name);
}

Names TagsInHistory(const std::string& state_folder) {
  std::set<std::pair<std::string, std::string>> seen;
  Names tags;
  const auto visit = [&](const PastRun& event) {
    const bool added = event.action == kTagAction;
    if ((added || event.action == kUntagAction) && event.status == kOk &&
        seen.emplace(event.table, event.detail).second && added) {
      AddMissing(tags, Names{event.detail});
    }
    return true;
  };
  std::ignore =
      ReadHistory(state_folder, [](std::string_view) { return true; }, visit, Lines::kEvents);
  return tags;
}

Status ForgetTaggedTotals(Table& table) {
  VersionedTable* versioned = VersionedTable::Of(table);
  SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(table));
  for (const Tag& tag : tags) {
    Json details = DetailsOf(tag);
    ForgetTotals(details["verification"]);
    if (details != DetailsOf(tag)) SPILE_TRY(versioned->SetTagDetails(tag.name, Dump(details)));
  }
  return {};
}

Json TagJson(const ProjectTag& tag) {
  const Json tables = JsonArray(tag.tables, [](const TaggedTable& tagged) {
    Json entry = {{"table", tagged.table.ToString()},
                  {"version", tagged.tag.version},
                  {"rows", tagged.tag.rows},
                  {"tagged_at", FormatTimestamp(tagged.tag.created)},
                  {"erased_at", tagged.tag.erased_at.transform(FormatTimestamp)}};
    Json details = DetailsOf(tagged.tag);
    for (const char* name : {"read_at", "compared_at", "marks", "verification"}) {
      entry[name] = details[name];
    }
    return entry;
  });
  return {{"name", tag.name}, {"tables", tables}, {"lacking", tag.lacking}};
}

}  // namespace spile::app
