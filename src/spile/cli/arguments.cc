#include "spile/cli/arguments.h"

#include <CLI/CLI.hpp>

namespace spile::cli {
namespace {

using Kind = Parameter::Kind;

void AddParameters(CLI::App& app, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    if (parameter.kind == Kind::kFlag) {
      app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
      continue;
    }
    CLI::Option* option = app.add_option(parameter.name)->description(parameter.help);
    option->type_name(parameter.value_name)->required(parameter.kind == Kind::kRequired);
    if (parameter.kind != Kind::kRepeated) continue;
    option->take_all();
    if (!parameter.name.starts_with("--")) option->expected(0, -1)->allow_extra_args();
  }
}

void Describe(CLI::App& app, const Command& command) {
  AddParameters(app, command.parameters);
  if (!command.examples.empty()) app.footer("EXAMPLES:\n  " + Join(command.examples, "\n  "));
}

/// Words that the parser left over are refused here, where a spelling can be suggested.
Status RefuseLeftovers(const CLI::App& app, const std::string& usage) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    Names known;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
      const std::string name = word.substr(0, word.find('='));
      return Fail(ErrorKind::kUsage, "`{}` has no option {}{}", usage, Abbreviate(name),
                  DidYouMean(name, known));
    }
    for (const CLI::App* command : app.get_subcommands(nullptr))
      known.push_back(command->get_name());
    if (known.empty()) {
      return Fail(ErrorKind::kUsage,
                  "`{}` does not expect '{}'; text with spaces needs quotes around it", usage,
                  Abbreviate(word));
    }
    const std::string advice = DidYouMean(word, known);
    return Fail(ErrorKind::kUsage, "`{}` has no command '{}'{}", usage, Abbreviate(word),
                advice.empty() ? "; it has " + Join(known, ", ") : advice);
  }
  return {};
}

Result<Arguments> Collect(const CLI::App& root) {
  Arguments arguments;
  std::string usage = root.get_name();
  for (const CLI::App* app = &root;;) {
    SPILE_TRY(RefuseLeftovers(*app, usage));
    for (const CLI::Option* option : app->get_options()) {
      if (option->count() > 0) arguments.values[option->get_name()] = option->results();
    }
    if (app->get_subcommands(nullptr).empty()) break;
    if (app->get_subcommands().empty()) {
      arguments.help = root.help();
      return arguments;
    }
    app = app->get_subcommands().front();
    usage += " " + app->get_name();
  }
  arguments.command = usage.substr(root.get_name().size() + 1);
  return arguments;
}

}  // namespace

Result<Arguments> ParseArguments(const Command& program, const std::vector<Command>& commands,
                                 const Names& words) {
  CLI::App root(program.summary, program.name);
  root.allow_extras()->require_subcommand(0, 1);
  root.get_formatter()->enable_footer_formatting(false);
  root.get_formatter()->label("SUBCOMMAND", "COMMAND");
  root.group("COMMANDS");
  Describe(root, program);
  std::vector<Parameter> shared = program.parameters;
  std::erase_if(shared, [](const Parameter& parameter) { return parameter.name == "--version"; });
  for (const Command& command : commands) {
    const Names path = Split(command.name, ' ');
    CLI::App* parent = path.size() > 1 ? root.get_subcommand(path.front()) : &root;
    CLI::App* app = parent->add_subcommand(path.back(), command.summary);
    Describe(*app, command);
    AddParameters(*app, shared);
  }
  try {
    root.parse(Names(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return Arguments{.values = {{"--help", {""}}}, .help = root.help()};
  } catch (const CLI::ParseError& error) {
    SPILE_TRY(Collect(root));
    return Fail(ErrorKind::kUsage, "{}; see --help", error.what());
  }
  return Collect(root);
}

}  // namespace spile::cli
