#include "spile/cli/handlers.h"
#include "spile/project/schema.h"

namespace spile::cli {

// The texts of files in packaging/, whose CMakeLists.txt defines them.
extern const char kBashCompletion[];
extern const char kZshCompletion[];
extern const char kFishCompletion[];

namespace {

Result<int> CompletionCommand(const Call& call) {
  const std::map<std::string, const char*> scripts = {
      {"bash", kBashCompletion}, {"zsh", kZshCompletion}, {"fish", kFishCompletion}};
  const auto script = scripts.find(call.One("SHELL"));
  if (script == scripts.end()) {
    return Fail(ErrorKind::kUsage, "the shell is bash, zsh or fish, not '{}'",
                Abbreviate(call.One("SHELL")));
  }
  Print(script->second);
  return kExitDone;
}

Result<int> SchemaCommand(const Call& /*call*/) {
  Print(project::ProjectSchema());
  return kExitDone;
}

}  // namespace

std::vector<Command> SetupCommands() {
  return {{"completion",
           "Print a script that completes commands in a shell",
           {{"SHELL", Parameter::Kind::kRequired, "bash, zsh or fish"}},
           {"spile completion fish > ~/.config/fish/completions/spile.fish"},
           CompletionCommand},
          {"schema",
           "Print the project file's JSON Schema, for editors",
           {},
           {"spile schema > spile.schema.json"},
           SchemaCommand}};
}

}  // namespace spile::cli
