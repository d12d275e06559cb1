#include "spile/settings/node.h"

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "spile/settings/files.h"

namespace spile::settings {
namespace {

using Kind = Node::Kind;

constexpr int64_t kNowhere = -2;

/// Where the key itself ends, in one that runs on into its value.
size_t EndOfKey(const Node& node) {
  return node.key.find_first_of(node.kind == Kind::kNull ? ":= " : ":=");
}

/// Builds nodes from the parser's events. Throwing is the only way to stop the parser.
class Builder final : public YAML::EventHandler {
 public:
  Builder(std::string file, SecretTest is_secret)
      : is_secret_(std::move(is_secret)), root_{.file = std::move(file), .line = 1} {}

  Node TakeRoot() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser reports empty documents for ever.
    if (mark.pos == document_start_) Stop(mark.line + 1, "unexpected character");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Add(Make(Kind::kNull, mark, "?"), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = Make(Kind::kText, mark, tag);
    if (!IsText(value)) Stop(node.line, "this is not UTF-8 text; save the file as UTF-8");
    node.text = value;
    glued_ = mark.pos == plain_end_ + 1;
    plain_end_ = tag == "?" ? mark.pos + std::ssize(value) : kNowhere;
    Add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Stop(mark.line + 1, "an alias cannot stand within its own anchor");
    Count(found->second, open_.size(), mark.line + 1);
    Add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({Make(Kind::kList, mark, tag), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open_.push_back({Make(Kind::kMap, mark, tag), anchor, style == YAML::EmitterStyle::Flow});
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    bool in_braces = false;
    std::string bare_secret;  ///< The latest key in there with an unquoted secret.
    std::optional<Node> key;  ///< Awaits its value.
    bool key_is_glued = false;
    std::map<std::string, int> lines;  ///< Of the keys so far.
    std::vector<Node> merged;          ///< The maps under `<<`.
  };

  [[noreturn]] static void Stop(int line, const std::string& message) {
    YAML::Mark mark;
    mark.line = line - 1;
    throw YAML::Exception(mark, message);
  }

  Node Make(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    Node node{.kind = kind, .file = root_.file, .line = mark.line + 1};
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:str") {
      Stop(node.line, "a value that starts with ! needs quotes");
    }
    Count(node, open_.size(), node.line);
    return node;
  }

  void Count(const Node& node, size_t depth, int line) {
    bytes_ += node.key.size() + node.text.size();
    if (depth > kMaxDepth) Stop(line, Format("nested deeper than the limit of {}", kMaxDepth));
    if (++values_ > kMaxValues || bytes_ > kMaxTextMebibytes << 20) {
      Stop(line, Format("with its aliases, the file passes the limit of {} values or {} MiB",
                        FormatCount(kMaxValues), kMaxTextMebibytes));
    }
    for (const Node& child : node.children) Count(child, depth + 1, line);
  }

  void Close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (Node& map : done.merged) {
      if (map.kind != Kind::kMap) Stop(map.line, "<< takes a map, or a list of maps");
      for (Node& child : map.children) {
        if (done.lines.emplace(child.key, child.line).second) {
          done.node.children.push_back(std::move(child));
        }
      }
    }
    Add(std::move(done.node), done.anchor);
  }

  void Add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node.kind == Kind::kNull) return;
      if (root_.kind != Kind::kNull) Stop(node.line, "a file holds only one YAML document");
      root_ = std::move(node);
    } else if (Open& parent = open_.back(); parent.node.kind == Kind::kList) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      AddValue(parent, std::move(node));
    } else if (node.kind == Kind::kText) {
      parent.key = std::move(node);
      parent.key_is_glued = glued_;
    } else {
      Stop(node.line, "a key must be text; put it in quotes");
    }
  }

  /// The key of the innermost open map.
  std::string OpenMapKey() const {
    const bool has_key = open_.size() > 1 && open_.end()[-2].key;
    return has_key ? open_.end()[-2].key->text : "";
  }

  void AddValue(Open& map, Node value) {
    value.key = std::move(map.key->text);
    value.line = map.key->line;
    map.key.reset();
    value.after_secret = value.kind == Kind::kNull || map.key_is_glued ? map.bare_secret : "";
    if (map.in_braces && value.kind == Kind::kText && plain_end_ != kNowhere &&
        value.after_secret.empty() && is_secret_(OpenMapKey(), value.key)) {
      map.bare_secret = value.key;
    }
    if (const auto [first, fresh] = map.lines.emplace(value.key, value.line); !fresh) {
      Stop(value.line, Format("{} is given twice; the first is at {}:{}", value.ShownKey(),
                              value.file, first->second));
    }
    if (value.key != "<<") {
      map.node.children.push_back(std::move(value));
    } else if (value.kind == Kind::kList) {
      map.merged = std::move(value.children);
    } else {
      map.merged.push_back(std::move(value));
    }
  }

  SecretTest is_secret_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  int document_start_ = -1;
  int64_t plain_end_ = kNowhere;  ///< Where the latest scalar ended, unless it was quoted.
  bool glued_ = false;            ///< Whether it began right after an unquoted one and a comma.
  size_t values_ = 0;
  size_t bytes_ = 0;
};

/// The usual cause of a syntax error on `line` of `text`.
std::string_view Advice(std::string_view text, std::string_view line) {
  if (text.contains("\u00A0")) return "; replace the file's no-break spaces with plain ones";
  if (text.contains('\r') && !text.contains('\n')) return "; end lines with LF or CRLF, not CR";
  if (line.contains('\t')) return "; indent with spaces, not tabs";
  if (line.contains("${")) return "; inside {} or [], put ${...} in quotes";
  return "; check the indentation, and quote a value that holds ': ' or starts with a symbol";
}

}  // namespace

std::string Node::Place() const { return line > 0 ? Format("{}:{}", file, line) : file; }

bool Node::KeyHoldsValue() const { return EndOfKey(*this) != std::string::npos; }

std::string Node::ShownKey() const {
  if (!after_secret.empty()) return Format("what follows '{}'", Abbreviate(after_secret));
  return Quote(Abbreviate(key.substr(0, EndOfKey(*this))));
}

const Node* Node::Child(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const Node* Node::Find(std::string_view name) const {
  const Node* child = Child(name);
  return child != nullptr && child->kind != Kind::kNull ? child : nullptr;
}

Names Node::Keys() const {
  Names keys;
  for (const Node& child : children) keys.push_back(child.key);
  return keys;
}

std::unexpected<Error> FailAt(const Node& node, std::string_view message) {
  return Fail(ErrorKind::kUsage, "{}: {}", node.Place(), message);
}

Result<Node> ParseYaml(std::string_view text, const std::string& file,
                       const SecretTest& is_secret) {
  // The parser overlooks a quote left open if a line break ends the file, so a comment ends it
  // instead. That cannot be added to UTF-16, which holds NULs.
  std::istringstream input(std::string(text).append(text.contains('\0') ? "" : "\n#"));
  Builder builder(file, is_secret);
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.TakeRoot();
  } catch (const YAML::ParserException& error) {
    const Names lines = Split(text, '\n');
    const size_t line = std::min<size_t>(error.mark.line + 1, lines.size());
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      return Fail(ErrorKind::kUsage, "{}:{}: the file ends within quotes", file, line);
    }
    // What follows a colon is the offending text, which may be part of a password.
    return Fail(ErrorKind::kUsage, "{}:{}: not valid YAML ({}){}", file, line,
                error.msg.substr(0, error.msg.find(':')),
                Advice(text, line > 0 ? lines[line - 1] : ""));
  } catch (const YAML::Exception& error) {
    return Fail(ErrorKind::kUsage, "{}:{}: {}", file, error.mark.line + 1, error.msg);
  }
}

}  // namespace spile::settings
