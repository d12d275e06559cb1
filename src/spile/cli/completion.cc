#include <algorithm>
#include <cctype>
#include <utility>

#include "spile/app/tags/tags.h"
#include "spile/cli/arguments.h"
#include "spile/cli/console.h"
#include "spile/project/document.h"
#include "spile/project/model_reader.h"
#include "spile/project/project.h"

namespace spile::cli {
namespace {

constexpr int kExitWordIsPath = 1;

/// Words, and what they mean.
using Offers = std::map<std::string, std::string>;

/// An unfinished command line, which the real parser would refuse.
class PartialLine {
 public:
  PartialLine(const Command& program, const std::vector<Command>& commands)
      : program_(program), commands_(commands), parameters_(program.parameters) {}

  const Arguments& arguments() const { return arguments_; }

  void Read(const std::string& word) {
    if (option_) {
      arguments_.values[std::exchange(option_, {})->name].push_back(word);
    } else if (word.starts_with('-')) {
      const auto found = std::ranges::find(parameters_, word, &Parameter::name);
      if (found != parameters_.end() && found->kind != Parameter::Kind::kFlag) option_ = *found;
    } else if (Subcommands().contains(word)) {
      arguments_.command = Prefix() + word;
      parameters_ = std::ranges::find(commands_, arguments_.command, &Command::name)->parameters;
      std::ranges::copy_if(program_.parameters, std::back_inserter(parameters_),
                           [](const Parameter& p) { return p.kind != Parameter::Kind::kFlag; });
    } else if (const auto parameter = Next()) {
      arguments_.values[parameter->name].push_back(word);
    }
  }

  bool AwaitsValue() const { return option_.has_value(); }

  /// The parameter whose value the next word would be.
  std::optional<Parameter> Next() const {
    if (option_) return option_;
    for (const Parameter& parameter : parameters_) {
      if (parameter.name.starts_with('-')) continue;
      if (parameter.kind == Parameter::Kind::kRepeated || !arguments_.Has(parameter.name)) {
        return parameter;
      }
    }
    return std::nullopt;
  }

  Offers Subcommands() const {
    Offers offers;
    for (const Command& command : commands_) {
      if (!command.name.starts_with(Prefix())) continue;
      const std::string rest = command.name.substr(Prefix().size());
      if (!rest.contains(' ')) offers[rest] = command.summary;
    }
    return offers;
  }

  Offers Options() const {
    Offers offers = {{"--help", "Show the help"}};
    for (const Parameter& parameter : parameters_) {
      if (parameter.name.starts_with('-')) offers[parameter.name] = parameter.help;
    }
    return offers;
  }

 private:
  std::string Prefix() const { return arguments_.command.empty() ? "" : arguments_.command + " "; }

  const Command& program_;
  const std::vector<Command>& commands_;
  std::vector<Parameter> parameters_;
  std::optional<Parameter> option_;
  Arguments arguments_;
};

bool IsPath(const Parameter& parameter) {
  const Names paths = {"DIR", "FILE", "PATH", "MORE", "SHEET"};
  return Contains(paths, parameter.name) || Contains(paths, parameter.value_name);
}

Names NamesInProject(const std::string& parameter, const Arguments& arguments,
                     const project::Project& project) {
  if (parameter == "SOURCE" || parameter == "--source") return project.Sources();
  if (parameter == "TAG" || parameter == "--as-of")
    return app::TagsInHistory(project.StateFolder());
  if (parameter == "--job") return project.Section("jobs").Keys();
  Names names = project.Destinations();
  if (parameter == "--destination") return names;
  if (parameter == "NAME") {
    AddMissing(names, project.Sources());
    return names;
  }
  names.clear();
  if (!Contains(Names{"TABLE", "TABLES", "MODELS"}, parameter)) return names;
  std::vector<TableName> tables;
  if (!arguments.command.starts_with("model")) tables = project.Tables();
  if (!arguments.command.starts_with("position") && arguments.command != "verify" &&
      arguments.command != "erase") {
    std::ranges::copy(project::ModelTables(project), std::back_inserter(tables));
  }
  for (const TableName& table : tables) {
    names.push_back(table.ToString());
    if (parameter != "TABLE") names.push_back(table.job);
  }
  return names;
}

Names ValuesOf(const std::string& parameter, const Arguments& arguments) {
  if (parameter == "--format") return {"table", "csv", "json"};
  if (parameter == "SHELL") return {"bash", "zsh", "fish"};
  const std::string folder = arguments.One("--project", ".");
  if (parameter == "--profile") return project::ProfilesIn(folder).value_or(Names());
  const auto project = project::Project::Load(folder, arguments.One("--profile"));
  return project ? NamesInProject(parameter, arguments, *project) : Names();
}

}  // namespace

int PrintCompletions(const Command& program, const std::vector<Command>& commands,
                     const Names& words) {
  PartialLine line(program, commands);
  std::string lead;  // Of `--option=value`, up to the value.
  std::string begun;
  for (const std::string& word : words) {
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    if (equals != std::string::npos) line.Read(word.substr(0, equals));
    lead = equals == std::string::npos ? "" : word.substr(0, equals + 1);
    begun = word.substr(lead.size());
    if (&word != &words.back()) line.Read(begun);
  }

  Offers offers = line.Subcommands();
  if (!line.AwaitsValue() && begun.starts_with('-')) {
    offers = line.Options();
  } else if (const auto parameter = line.Next()) {
    if (IsPath(*parameter)) return kExitWordIsPath;
    offers.clear();
    for (const std::string& name : ValuesOf(parameter->name, line.arguments())) offers[name];
  }
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0; };
  for (const auto& [word, meaning] : offers) {
    if (word.starts_with(begun) && std::ranges::none_of(word, is_control)) {
      Print(Format("{}{}\t{}\n", lead, word, meaning));
    }
  }
  return kExitDone;
}

}  // namespace spile::cli
