#include "spile/app/cluster/excerpt.h"

#include "spile/app/json.h"
#include "spile/project/import/work.h"
#include "spile/project/references.h"

namespace spile::app {
namespace {

using project::Node;

const Names kSecretKeys = {"password",          "key_password", "private_key_password",
                           "client_secret",     "api_key",      "session_token",
                           "secret_access_key", "account_key",  "sas_token"};

bool IsWrittenSecret(const Node& node, const Node& parent) {
  if (node.kind != Node::Kind::kText) return false;
  if (node.key == "proxy") return node.text.contains('@') && !node.text.contains("}@");
  const bool secret = Contains(kSecretKeys, node.key) ||
                      (parent.key == "params" && importer::SoundsSecret(node.key));
  return secret && project::HasReferences(node.text) != true;
}

/// Appends a value in YAML's flow style. Each entry keeps its line, which errors name.
void Render(const Node& node, std::string& text, int& line) {
  if (node.kind == Node::Kind::kNull || node.kind == Node::Kind::kText) {
    text += (node.kind == Node::Kind::kText ? Json(node.text) : Json()).text();
    return;
  }
  const bool map = node.kind == Node::Kind::kMap;
  text += map ? '{' : '[';
  for (const Node& child : node.children) {
    for (; line < child.line; ++line) text += '\n';
    if (map) text += Json(child.key).text() + ": ";
    Render(child, text, line);
    text += ',';
  }
  text += map ? '}' : ']';
}

void BlankSecrets(Node& node) {
  for (Node& child : node.children) {
    if (IsWrittenSecret(child, node)) child.text = "${env:SPILE_SECRET_LEFT_OUT_OF_THE_PLAN}";
    BlankSecrets(child);
  }
}

}  // namespace

Result<project::Texts> ExcerptOf(const project::Project& project) {
  SPILE_ASSIGN(project::Texts texts, project::ReadTexts(project.folder(), project.profile()));
  for (auto& [file, text] : texts) {
    SPILE_ASSIGN(Node root, project::ParseYaml(text, file));
    std::erase_if(root.children, [](const Node& section) {
      return !Contains(Names{"sources", "destinations", "jobs"}, section.key);
    });
    for (Node& section : root.children) {
      if (section.key != "jobs") BlankSecrets(section);
    }
    int line = 1;
    text.clear();
    Render(root, text, line);
  }
  return texts;
}

Status CheckSecretsAreReferences(const Node& definition) {
  for (const Node& child : definition.children) {
    SPILE_TRY(CheckSecretsAreReferences(child));
    if (!IsWrittenSecret(child, definition)) continue;
    return project::FailAt(
        child, Format("'{}' is written out, and a plan carries no secret to its workers; make it a "
                      "reference that they can resolve, such as ${{env:NAME}}",
                      Excerpt(child.key)));
  }
  return {};
}

}  // namespace spile::app
