#include <set>

#include "spile/app/run/verifications.h"
#include "spile/app/tags/tags.h"
#include "spile/cli/handlers.h"
#include "spile/cli/progress_display.h"
#include "spile/core/calendar.h"

namespace spile::cli {
namespace {

/// What a reader of the tag should know.
Names TagRemarks(const app::ProjectTag& tag) {
  Names remarks;
  if (!tag.lacking.empty()) remarks.push_back("INCOMPLETE: it lacks " + Join(tag.lacking, ", "));
  Names erased;
  for (const auto& [table, own] : tag.tables) {
    if (own.erased_at) erased.push_back(table.ToString());
  }
  if (!erased.empty()) remarks.push_back("an erasure has changed " + Join(erased, ", "));
  return remarks;
}

void PrintTagList(const std::vector<app::ProjectTag>& tags) {
  std::vector<Cells> rows;
  for (const app::ProjectTag& tag : tags) {
    std::set<Micros> times;
    for (const auto& [table, own] : tag.tables) times.insert(own.created);
    Names remarks = TagRemarks(tag);
    if (times.size() > 1)
      remarks.push_back("some were tagged at " + FormatTimestamp(*times.rbegin()));
    rows.push_back({tag.name, FormatTimestamp(*times.begin()), FormatCount(std::ssize(tag.tables)),
                    Join(remarks, "; ")});
  }
  PrintRows({{"tag"}, {"tagged at"}, {"tables", kNumber}, {"remarks"}}, rows);
}

void PrintTag(const app::ProjectTag& tag) {
  std::vector<Cells> rows;
  Json json = app::TagJson(tag);
  for (Json& table : json["tables"]) {
    Names marks;
    for (const auto& [name, mark] : table["marks"].items()) {
      marks.push_back(Format("{}: {}", name, Abbreviate(mark.get<std::string>(), 40)));
    }
    const Json& verified = table["verification"];
    rows.push_back({table["table"].get<std::string>(), app::Dump(table["version"]),
                    FormatCount(table["rows"]), table["tagged_at"].get<std::string>(),
                    verified.is_null() ? "never" : app::DescribeVerification(verified),
                    Join(marks, ", ")});
  }
  PrintRows({{"table"},
             {"version", kNumber},
             {"rows", kNumber},
             {"tagged at"},
             {"last verified"},
             {"position"}},
            rows);
  for (const std::string& remark : TagRemarks(tag)) PrintLine(tag.name + ": " + remark);
}

Result<std::vector<app::ProjectTag>> TagsToShow(const Call& call, app::Workspace& workspace,
                                                const Context& context) {
  const std::string name = call.One("TAG");
  if (call.Has("TAG") && !call.Has("--show")) {
    SPILE_ASSIGN(const auto tag, app::AddTag(workspace, name, call.All("TABLES"), context));
    return std::vector{tag};
  }
  SPILE_ASSIGN(auto tags, app::ListTags(workspace, call.All("TABLES"), context));
  if (!call.Has("TAG")) return tags;
  std::erase_if(tags, [&](const app::ProjectTag& tag) { return tag.name != name; });
  if (!tags.empty()) return tags;
  return Fail(ErrorKind::kUsage, "there is no tag {}; `spile tag` lists the tags",
              Abbreviate(name));
}

Result<int> TagCommand(const Call& call) {
  const int choices = int{call.Has("--show")} + int{call.Has("--remove")};
  if (choices > int{call.Has("TAG")}) {
    return Fail(ErrorKind::kUsage, "give a tag's name, and either --show or --remove");
  }
  SPILE_ASSIGN(app::Workspace workspace, call.OpenWorkspace());
  ProgressDisplay display(/*bars=*/false);
  const Context context{call.stop, &display.Begin("")};
  if (call.Has("--remove")) {
    SPILE_ASSIGN(const Names tables,
                 app::RemoveTag(workspace, call.One("TAG"), call.All("TABLES"), context));
    call.json() ? PrintJson({{"removed", tables}})
                : PrintLine(Format("Removed {} from {}.", call.One("TAG"), Join(tables, ", ")));
    return kExitDone;
  }
  SPILE_ASSIGN(const auto tags, TagsToShow(call, workspace, context));
  if (call.json()) {
    PrintJson({{"tags", app::JsonArray(tags, app::TagJson)}});
  } else {
    call.Has("TAG") ? PrintTag(tags.front()) : PrintTagList(tags);
  }
  return call.Has("--show") && !tags.front().lacking.empty() ? kExitProblemFound : kExitDone;
}

}  // namespace

std::vector<Command> TagCommands() {
  using enum Parameter::Kind;
  const std::vector<Parameter> parameters = {
      {"TAG", kOptional, "The name for the present versions; without it, the tags are listed"},
      kTables,
      {"--show", kFlag, "Show the tag's versions, positions and verify results"},
      {"--remove", kFlag, "Remove the tag, so that maintenance frees its files"},
      kJson};
  const Names examples = {"spile tag close-2025-12 finance", "spile tag",
                          "spile tag close-2025-12 --remove"};
  return {Command{"tag", "Pin the present version of tables, as for a month-end close", parameters,
                  examples, TagCommand}};
}

}  // namespace spile::cli
