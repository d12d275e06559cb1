#include "spile/importer/bundle.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "spile/settings/files.h"

namespace spile::importer {
namespace {

using Role = ExportFile::Role;

constexpr size_t kMaxFileMebibytes = 32;
constexpr int64_t kMaxExportWeight = int64_t{256} << 20;

/// Fabric keeps an item in a folder called NAME.TYPE.
std::string NameOfFile(const Value& value) {
  const std::filesystem::path path = settings::AbsolutePath(".", value.file ? *value.file : "");
  return path.stem().string().ends_with("-content") ? path.parent_path().stem() : path.stem();
}

std::optional<Resource::Kind> KindByContent(const Value& properties) {
  using enum Resource::Kind;
  const std::string type = Lower(properties["type"].text);
  if (properties["activities"].kind == Value::Kind::kList && type.empty()) return kPipeline;
  if (properties.Has("globalParameters")) return kFactory;
  if (properties.Has("linkedServiceName")) return kDataset;
  if (type.ends_with("trigger")) return kTrigger;
  if (type.ends_with("dataflow") || type == "flowlet") return kDataFlow;
  const bool plumbing = type == "selfhosted" || type == "managed";
  if (!plumbing && !type.empty() && properties.Has("typeProperties")) return kLinkedService;
  return std::nullopt;
}

bool IsActivity(const Value& value) {
  return value.Has("typeProperties") &&
         Contains(Names{"copy", "lookup", "foreach", "ifcondition", "switch", "until"},
                  Lower(value["type"].text));
}

Value AsPipeline(const Value& activities, const Value& place) {
  Value pipeline = Value::Map({activities.Named("activities")});
  pipeline.file = place.file;
  pipeline.line = place.line;
  return pipeline;
}

/// Adds what `value` defines, and says whether that is anything.
bool Collect(const Value& value, std::span<const Value> documents, Bundle& bundle,
             Session& session) {
  const std::string name = value.Has("name") ? value["name"].text : NameOfFile(value);
  const Value& properties = value.Has("properties") ? value["properties"] : value;
  if (value["resources"].kind == Value::Kind::kList && !value.Has("properties")) {
    bool any = false;
    for (const Value& resource : ExpandArmTemplate(value, documents, session)) {
      any = Collect(resource, {}, bundle, session) || any;
    }
    return any;
  }
  if (value["config"].Has("stages")) {
    bundle.Add({Resource::Kind::kFusionPipeline, name, value["config"]});
  } else if (properties.Has("jobMode") && value.Has("activities")) {
    bundle.Add({Resource::Kind::kCopyJob, name, value});
  } else if (IsActivity(value)) {
    bundle.Add({Resource::Kind::kPipeline, name, AsPipeline(Value::List({value}), value)});
  } else if (const auto kind = KindByContent(properties)) {
    // Activities cut from a pipeline go by the first one's name.
    const auto activities = value["activities"].items();
    const bool cut = !value.Has("name") && !activities.empty();
    // Microsoft's own examples put `connectVia` beside the properties.
    Value whole = properties;
    if (value.Has("connectVia") && !properties.Has("connectVia")) {
      std::vector<Value> members(properties.items().begin(), properties.items().end());
      members.push_back(value["connectVia"]);
      whole.children = Value::Map(std::move(members)).children;
    }
    bundle.Add({*kind, cut ? activities.front()["name"].text : name, std::move(whole)});
  } else if (value.kind == Value::Kind::kList && std::ranges::any_of(value.items(), IsActivity)) {
    bundle.Add(
        {Resource::Kind::kPipeline, value.items()[0]["name"].text, AsPipeline(value, value)});
  } else {
    // Lists of definitions, as Azure's API gives them, under any wrapper.
    bool any = false;
    for (const Value& item : value.items()) {
      if (item.children) any = Collect(item, documents, bundle, session) || any;
    }
    return any;
  }
  return true;
}

/// Counts the folders that two files share, and one more for being the same file.
size_t SharedPathLength(const Value& left, const Value& right) {
  const Names one = Split(left.file ? *left.file : "", '/');
  const Names other = Split(right.file ? *right.file : "", '/');
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

Result<Value> ReadDocument(const std::string& file, int64_t room) {
  const auto text = settings::ReadFile(file, kMaxFileMebibytes);
  if (!text) return Fail(ErrorKind::kUsage, "{} {}", file, text.error().message);
  if (!settings::IsText(file)) return Fail(ErrorKind::kUsage, "a file's name is not UTF-8");
  return ParseJson(*text, file, room);
}

/// The path that a factory's git folder would give the definition in `document`.
std::string OwnFileOf(const Value& document) {
  return std::filesystem::path(*document.file).replace_filename(document["name"].text + ".json");
}

/// Whether `document` is an ARM template that has one of `pipelines`.
bool Publishes(const Value& document, const std::set<std::string>& pipelines) {
  return std::ranges::any_of(document["resources"].items(), [&](const Value& resource) {
    const std::string& path = resource["name"].text;
    const std::string name = path.substr(path.rfind('/') + 1);
    return Lower(resource["type"].text).ends_with("pipelines") &&
           pipelines.contains(Lower(name.substr(0, name.find('\''))));
  });
}

struct Documents {
  std::vector<Value> current;
  std::vector<Value> leftovers;
  Names left_out;  ///< Leftovers that are templates, or cannot be read.
};

/// A file is also a leftover if it is a copy of a live file, or a template of live pipelines.
Result<Documents> ReadDocuments(const std::vector<ExportFile>& files, Session& session) {
  Documents documents;
  std::vector<std::pair<Role, Value>> read;
  std::set<std::string> live_files;
  std::set<std::string> live_pipelines;
  int64_t room = kMaxExportWeight;
  for (const auto& [file, role, stray] : files) {
    auto parsed = ReadDocument(file, room);
    if (!parsed && stray) {
      documents.left_out.push_back(settings::IsText(file) ? file : "another file");
      continue;
    }
    SPILE_ASSIGN(Value document, std::move(parsed));
    if (!session.Spend(0, document)) return std::unexpected(session.status().error());
    if (role == Role::kLeftover && document.Has("resources")) {
      documents.left_out.push_back(file);
      continue;
    }
    room -= document.weight;
    if (role == Role::kLive && OwnFileOf(document) == file) live_files.insert(file);
    if (role == Role::kLive && document["properties"].Has("activities")) {
      live_pipelines.insert(Lower(document["name"].text));
    }
    read.emplace_back(role, std::move(document));
  }
  for (auto& [role, document] : read) {
    const bool copy = role == Role::kLive && OwnFileOf(document) != *document.file &&
                      live_files.contains(OwnFileOf(document));
    if (role == Role::kLoose && Publishes(document, live_pipelines)) {
      documents.left_out.push_back(*document.file);
    } else {
      const bool leftover = copy || role == Role::kLeftover;
      (leftover ? documents.leftovers : documents.current).push_back(std::move(document));
    }
  }
  return documents;
}

}  // namespace

Result<Bundle> Bundle::Read(const Names& paths, Session& session) {
  std::vector<ExportFile> files;
  for (const std::string& path : paths) {
    SPILE_ASSIGN(const std::vector<ExportFile> listed, ListExport(path));
    files.append_range(listed);
  }
  SPILE_ASSIGN(Documents documents, ReadDocuments(files, session));
  Bundle bundle;
  Names unread;
  for (const Value& document : documents.current) {
    // A schema describes definitions, and holds none.
    const bool schema = document.Has("definitions") && !document.Has("resources");
    if (IsArmParameterFile(document)) continue;
    if (schema || !Collect(document, documents.current, bundle, session)) {
      unread.push_back(*document.file);
    }
  }
  Bundle leftovers;
  for (const Value& document : documents.leftovers) Collect(document, {}, leftovers, session);
  AddMissing(documents.left_out, bundle.AddLeftovers(leftovers));
  const auto note = [&](std::string_view pattern, const Names& listed) {
    if (listed.empty()) return;
    session.report.notes.push_back(ReplaceAll(pattern, "{}", Abbreviate(Join(listed, ", "), 500)));
  };
  note("Nothing to translate was found in {}", unread);
  note("The factory does not run {}; to import such a file anyway, name it", documents.left_out);
  SPILE_TRY(session.status());
  return bundle;
}

Names Bundle::AddLeftovers(const Bundle& leftovers) {
  using enum Resource::Kind;
  const auto live = by_name_;
  Names files;
  for (const Resource& resource : leftovers.resources_) {
    const Resource::Kind kind = resource.kind;
    const bool lacking = (kind == kDataset || kind == kLinkedService) &&
                         !live.contains({kind, Lower(resource.name)});
    if (lacking || kind == kCopyJob || kind == kFusionPipeline) {
      Add(resource);
    } else if (const auto& file = resource.properties.file) {
      files.push_back(*file);
    }
  }
  return files;
}

void Bundle::Add(Resource resource) {
  by_name_.emplace(std::pair(resource.kind, Lower(resource.name)), resources_.size());
  resources_.push_back(std::move(resource));
}

std::vector<const Resource*> Bundle::All(Resource::Kind kind) const {
  std::vector<const Resource*> all;
  for (const Resource& resource : resources_) {
    if (resource.kind == kind) all.push_back(&resource);
  }
  return all;
}

Result<const Resource*> Bundle::Find(Resource::Kind kind, const Value& reference) const {
  static const Names kNouns = {"linked service", "dataset", "pipeline", "trigger", "data flow"};
  const std::string& noun = kNouns.at(static_cast<size_t>(kind));
  const Value& name = reference["referenceName"];
  std::multimap<size_t, const Resource*, std::greater<>> nearest;
  for (auto [at, end] = by_name_.equal_range({kind, Lower(name.text)}); at != end; ++at) {
    const Resource& resource = resources_[at->second];
    nearest.emplace(SharedPathLength(reference, resource.properties), &resource);
  }
  if (nearest.empty()) {
    Names known;
    for (const Resource* resource : All(kind)) known.push_back(resource->name);
    return Fail(ErrorKind::kNotFound, "{}: the export has no {} '{}'{}",
                (name.file ? name : reference).Place(), noun, Abbreviate(name.text),
                DidYouMean(name.text, known));
  }
  const Resource* first = nearest.begin()->second;
  for (auto [at, end] = nearest.equal_range(nearest.begin()->first); ++at != end;) {
    if (at->second->properties.ToText() == first->properties.ToText()) continue;
    return Fail(ErrorKind::kUsage, "{}: the {} '{}' is defined both at {} and at {}", name.Place(),
                noun, Abbreviate(name.text), first->properties.Place(),
                at->second->properties.Place());
  }
  return first;
}

std::string Bundle::WholeText(const Resource& resource) const {
  using enum Resource::Kind;
  std::string text = resource.name + resource.properties.ToText();
  std::set<const Resource*> seen = {&resource};
  for (std::vector<const Value*> open = {&resource.properties}; !open.empty();) {
    const Value& value = *open.back();
    open.pop_back();
    for (const Value& item : value.items()) open.push_back(&item);
    if (!value.Has("referenceName")) continue;
    for (const Resource::Kind kind : {kLinkedService, kDataset, kPipeline}) {
      const Resource* used = Find(kind, value).value_or(&resource);
      if (!seen.insert(used).second) continue;
      text += used->properties.ToText();
      open.push_back(&used->properties);
    }
  }
  return text;
}

}  // namespace spile::importer
