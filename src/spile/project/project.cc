#include "spile/project/project.h"

#include <algorithm>

#include "spile/project/budget_reader.h"
#include "spile/project/model_reader.h"
#include "spile/project/recipe_reader.h"
#include "spile/project/serve_reader.h"
#include "spile/settings/files.h"

namespace spile::project {
namespace {

constexpr char kDefaultLake[] = "lake";

bool StandsFor(std::string_view word, const std::string& name) {
  if (word.find_first_of("*?") == std::string_view::npos) {
    return EqualsIgnoringCase(SanitizeName(word), name);
  }
  // As in a name, `/SBX/*` stands for `SBX_*`.
  return MatchesSearch(ReplaceAll(word.substr(word.starts_with('/') ? 1 : 0), "/", "_"), name);
}

std::string NothingSelected(const std::string& selector, const std::vector<TableName>& tables) {
  Names known;
  for (const TableName& table : tables) {
    if (EqualsIgnoringCase(selector, table.table)) {
      return Format("the project has no job '{}'; did you mean {}?", selector, table.ToString());
    }
    AddMissing(known, Names{selector.contains('.') ? table.ToString() : table.job});
  }
  return NoSuch(selector.contains('.') ? "table" : "job", selector, known);
}

}  // namespace

std::string NoSuch(std::string_view what, std::string_view name, const Names& known) {
  constexpr size_t kMaxNamed = 10;
  std::string advice = DidYouMean(name, known);
  if (advice.empty() && !known.empty() && known.size() <= kMaxNamed) {
    advice = "; it has " + Join(known, ", ");
  }
  return Format("the project has no {} '{}'{}", what, Abbreviate(name), advice);
}

Result<Project> Project::Load(const std::string& folder, const std::string& profile) {
  const std::string absolute = settings::AbsolutePath(".", folder);
  SPILE_ASSIGN(const Texts texts, ReadTexts(absolute, profile));
  return texts.empty() ? NoProject(absolute) : Load(absolute, profile, texts);
}

Result<Project> Project::Load(const std::string& folder, const std::string& profile,
                              const Texts& texts) {
  Project project;
  project.folder_ = settings::AbsolutePath(".", folder);
  project.profile_ = profile;
  project.state_folder_ = project.folder_ + "/.spile";
  SPILE_ASSIGN(Node document, LoadDocument(project.folder_, profile, texts));
  SPILE_ASSIGN(project.landscapes_,
               ExpandLandscapes(*std::ranges::find(document.children, "jobs", &Node::key)));
  project.document_ = std::make_shared<const Node>(std::move(document));
  SPILE_ASSIGN(project.tables_, ListTables(project.Section("jobs"), project.folder_));
  SPILE_ASSIGN(project.budget_, ReadBudget(project.Section("budget"), project.folder_));
  SPILE_ASSIGN(Recipes recipes, ReadRecipes(project.Section("recipes"), project.folder_));
  for (const Node& own : project.Section("recipes").children) {
    recipes[Lower(own.key)].place = own.Place();
  }
  project.recipes_ = std::make_shared<const Recipes>(recipes);
  SPILE_TRY(project.Check());
  return project;
}

Status Project::CheckLandscapeNames() const {
  for (const std::string_view section : {"jobs", "models"}) {
    for (const Node& other : Section(section).children) {
      for (const Landscape& landscape : landscapes_) {
        if (!EqualsIgnoringCase(SanitizeName(landscape.key), SanitizeName(other.key))) continue;
        return FailAt(other, Format("a job of several sources is called {} too; rename one",
                                    Abbreviate(landscape.key)));
      }
    }
  }
  return {};
}

Status Project::Check() const {
  SPILE_TRY(CheckLandscapeNames());
  for (const std::string& source : Sources()) SPILE_TRY(Source(source, Pass::kCheck));
  for (const Node& destination : Section("destinations").children) {
    SPILE_TRY(Destination(destination.key, Pass::kCheck));
  }
  for (const Node& job : Section("jobs").children) {
    SPILE_TRY(ReadEnd(job, "source", Pass::kCheck));
    SPILE_TRY(ReadEnd(job, "destination", Pass::kCheck));
    Reader reader(folder_, Pass::kCheck);
    reader.Boolean(job.Find("paused"));
    SPILE_TRY(reader.Finish(ReadSchedule(job.Find("schedule"), reader)));
  }
  for (const TableEntry& entry : tables_) {
    SPILE_TRY(ReadTable(*this, entry, tables_, Pass::kCheck));
  }
  for (const Node& model : Section("models").children) {
    SPILE_TRY(CheckModelNode(*this, model));
    SPILE_TRY(ReadEnd(model, "destination", Pass::kCheck));
  }
  SPILE_TRY(ReadServeSettings(*this, Pass::kCheck));
  return {};
}

std::string Project::StateFolder() const {
  return SharedStateFolder() + (profile_.empty() ? "" : "/profiles/" + profile_);
}

std::string Project::CacheFolder() const { return SharedStateFolder() + "/cache"; }

const Node& Project::Section(std::string_view name) const { return *document_->Child(name); }

Names Project::Sources() const { return Section("sources").Keys(); }

Names Project::Destinations() const {
  const Names names = Section("destinations").Keys();
  return names.empty() ? Names{kDefaultLake} : names;
}

std::vector<TableName> Project::Tables() const {
  std::vector<TableName> names;
  names.reserve(tables_.size());
  for (const TableEntry& entry : tables_) names.push_back(entry.name);
  return names;
}

const Landscape* Project::LandscapeOf(const std::string& job) const {
  const auto found = std::ranges::find_if(landscapes_, [&](const Landscape& landscape) {
    return std::ranges::contains(landscape.parts, job, &Landscape::Part::job);
  });
  return found == landscapes_.end() ? nullptr : &*found;
}

bool Project::Selects(std::string_view selector, const TableName& name) const {
  const size_t dot = selector.find('.');
  if (dot != std::string_view::npos && !StandsFor(selector.substr(dot + 1), name.table))
    return false;
  const Landscape* landscape = LandscapeOf(name.job);
  return StandsFor(selector.substr(0, dot), name.job) ||
         (landscape != nullptr && StandsFor(selector.substr(0, dot), SanitizeName(landscape->key)));
}

Result<std::vector<TableName>> Project::Select(const Names& selectors) const {
  std::vector<TableName> tables = Tables();
  if (selectors.empty()) return tables;
  for (const std::string& selector : selectors) {
    if (std::ranges::none_of(tables, [&](const TableName& t) { return Selects(selector, t); })) {
      return Fail(ErrorKind::kUsage, "{}", NothingSelected(selector, tables));
    }
  }
  std::erase_if(tables, [&](const TableName& table) {
    return std::ranges::none_of(selectors, [&](const std::string& s) { return Selects(s, table); });
  });
  return tables;
}

Result<const TableEntry*> Project::Entry(const TableName& name) const {
  const auto entry = std::ranges::find(tables_, name, &TableEntry::name);
  if (entry != tables_.end()) return &*entry;
  return Fail(ErrorKind::kUsage, "{}", NothingSelected(name.ToString(), Tables()));
}

Result<TableSettings> Project::Table(const TableName& name, Pass pass) const {
  SPILE_ASSIGN(const TableEntry* entry, Entry(name));
  return ReadTable(*this, *entry, tables_, pass);
}

Result<std::shared_ptr<const Recipes>> Project::RecipesOf(const std::string& source) const {
  const auto* kind = KindOf(source, Pass::kUse);
  if (kind == nullptr || !kind->traits.abap_tables) return recipes_;
  SPILE_ASSIGN(auto sap, SapRecipes());
  if (recipes_->empty()) return sap;
  auto all = std::make_shared<Recipes>(*recipes_);
  all->insert_range(*sap);
  return all;
}

Result<std::string> Project::SourceOf(const TableName& name) const {
  SPILE_ASSIGN(const TableEntry* entry, Entry(name));
  return ReadEnd(*entry->job, "source", Pass::kUse);
}

Result<std::string> Project::DestinationOf(const TableName& name) const {
  if (const Node* model = Section("models").Child(name.job)) {
    return ReadEnd(*model, "destination", Pass::kUse);
  }
  SPILE_ASSIGN(const TableEntry* entry, Entry(name));
  return ReadEnd(*entry->job, "destination", Pass::kUse);
}

/// The name of a job's source, or of a job's or model's destination.
Result<std::string> Project::ReadEnd(const Node& job, const std::string& end, Pass pass) const {
  const Names known = end == "source" ? Sources() : Destinations();
  if (end == "destination" && job.Find(end) == nullptr) {
    // A file that brings its own destination must not unsettle the jobs of other files.
    Names own;
    for (const Node& destination : Section("destinations").children) {
      if (destination.file == job.file) own.push_back(destination.key);
    }
    if (known.size() == 1) return known.front();
    if (own.size() == 1) return own.front();
    if (own.empty() && Contains(known, kDefaultLake)) return kDefaultLake;
  }
  Reader reader(folder_, pass);
  const Node* node = reader.Require(job, end);
  const auto name = reader.Text(node);
  if (name && !Contains(known, *name)) reader.RejectValue(*node, NoSuch(end, *name, known));
  return reader.Finish(name.value_or(""));
}

}  // namespace spile::project
