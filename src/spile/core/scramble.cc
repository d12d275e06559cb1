#include "spile/core/scramble.h"

#include <algorithm>
#include <cctype>

#include <arrow/util/utf8.h>

#include "spile/core/secret.h"
#include "spile/core/sql_token.h"
#include "spile/core/text.h"

namespace spile {
namespace {

/// Words by which spile tells one kind of value, or of error, from another.
const Names kPlainWords = {"Date", "INF", "NaN", "null", "true"};
const Names kErrorWords = {"TIME_OUT", "Time", "limit", "exceeded", "Logon", "logon",   "Log",
                           "on",       "in",   "Sign",  "Login",    "login", "password"};

const Names kErrorFields = {
    "code", "severity", "faultcode", "Name", "transactionid", "@SAP__common.TransactionId", "type"};
const Names kPlainAttributes = {"encoding", "lang", "null", "rel",
                                "scheme",   "term", "type", "version"};

bool IsLetter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Removes the first `size` bytes of `text`, or all that it has, and returns them.
std::string_view Take(std::string_view& text, size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view TakeWhile(std::string_view& text, bool (*test)(char)) {
  return Take(text, std::ranges::find_if_not(text, test) - text.begin());
}

std::string ScrambleWords(std::string_view text, bool of_error) {
  const bool is_numeric = std::ranges::any_of(text, IsDigit) &&
                          text.find_first_not_of("0123456789+-:.PTDHMSZeE") == text.npos;
  std::string scrambled;
  while (!text.empty()) {
    if (const std::string_view word = TakeWhile(text, IsLetter); !word.empty()) {
      if (word == "false") {
        scrambled += "true";
      } else if (is_numeric || Contains(kPlainWords, word) ||
                 (of_error && Contains(kErrorWords, word))) {
        scrambled += word;
      } else {
        for (const char c : word) scrambled += c == '_' ? c : c < 'a' ? 'A' : 'a';
      }
    } else if (const auto wide = TakeWhile(text, [](char c) { return (c & 0x80) != 0; });
               !wide.empty()) {
      arrow::util::InitializeUTF8();
      scrambled += arrow::util::ValidateUTF8(wide) ? "ä" : "\xFF";
    } else {
      const char c = Take(text, 1).front();
      scrambled += IsDigit(c) ? '1' : c;
    }
  }
  return scrambled;
}

class ReplyScrambler {
 public:
  explicit ReplyScrambler(std::string_view reply) : rest_(reply) {}

  std::string AsJson() && {
    while (!rest_.empty()) {
      for (std::string_view bare = Take(rest_, rest_.find('"')); !bare.empty();) {
        out_ += Scramble(Take(bare, bare.find_first_of("{}[],: \r\n")));
        out_ += Take(bare, 1);
      }
      if (!rest_.empty()) AddJsonString();
    }
    return std::move(out_);
  }

  std::string AsXml() && {
    while (!rest_.empty()) {
      AddText(Take(rest_, rest_.find('<')), '&');
      if (rest_.starts_with("<![CDATA[")) {
        out_ += Take(rest_, 9);
        out_ += Scramble(Take(rest_, rest_.find("]]>")));
      } else if (!rest_.empty()) {
        AddTag();
      }
    }
    return std::move(out_);
  }

 private:
  void AddJsonString() {
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    out_ += '"';
    const std::string_view text = Take(rest_, end).substr(1);
    const std::string_view quote = Take(rest_, 1);
    if (Trim(rest_.substr(0, 8)).starts_with(':')) {
      Enter(text);
      out_ += text;
    } else {
      AddText(text, '\\');
    }
    out_ += quote;
  }

  static bool IsNameByte(char c) {
    return IsLetter(c) || IsDigit(c) || c == ':' || c == '.' || c == '-';
  }

  static std::string_view LocalName(std::string_view name) {
    return name.substr(name.rfind(':') + 1);
  }

  void AddTag() {
    out_ += Take(rest_, 1);
    const std::string_view mark =
        TakeWhile(rest_, [](char c) { return c == '/' || c == '?' || c == '!'; });
    const std::string_view name = TakeWhile(rest_, IsNameByte);
    out_.append(mark).append(name);
    name_.clear();
    if (mark.empty()) Enter(LocalName(name));
    for (bool plain = false; !rest_.empty() && !rest_.starts_with('>');) {
      if (rest_.starts_with('"') || rest_.starts_with('\'')) {
        const std::string_view value =
            Take(rest_, std::min(rest_.find(rest_.front(), 1), rest_.size()) + 1);
        out_ += plain ? std::string(value) : WithEscapes(value, '&');
      } else if (const std::string_view word = TakeWhile(rest_, IsNameByte); !word.empty()) {
        plain = word.starts_with("xmlns") || Contains(kPlainAttributes, LocalName(word));
        const bool is_name = rest_.starts_with('=') || Lower(word) == "html";
        out_ += is_name ? std::string(word) : ScrambleWords(word, is_error_);
      } else {
        out_ += Scramble(Take(rest_, 1));
      }
    }
    out_ += Take(rest_, 1);
  }

  /// An error names itself at the top, above where any row's column could stand.
  void Enter(std::string_view name) {
    ++names_;
    const bool in_soap_body =
        name_before_ == "Body" && (name == "Fault" || name.ends_with(".Exception"));
    if ((names_ == 1 && (name == "error" || Lower(name) == "html")) || in_soap_body)
      is_error_ = true;
    name_before_ = name_ = name;
  }

  void AddText(std::string_view text, char escape) {
    out_ +=
        is_error_ && Contains(kErrorFields, name_) ? std::string(text) : WithEscapes(text, escape);
  }

  std::string WithEscapes(std::string_view text, char escape) const {
    std::string scrambled;
    while (!text.empty()) {
      scrambled += ScrambleWords(Take(text, text.find(escape)), is_error_);
      if (!text.empty()) scrambled += escape == '&' ? TakeEntity(text) : TakeJsonEscape(text);
    }
    return scrambled;
  }

  static std::string TakeEntity(std::string_view& text) {
    for (const std::string_view entity : {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#0;"}) {
      if (text.starts_with(entity)) return std::string(Take(text, entity.size()));
    }
    const size_t end = text.substr(0, 12).find(';');
    if (!text.starts_with("&#") || end == text.npos) return std::string(Take(text, 1));
    Take(text, end + 1);
    return "&#228;";
  }

  static std::string TakeJsonEscape(std::string_view& text) {
    if (!text.starts_with("\\u")) return std::string(Take(text, 2));
    std::string escape = Lower(Take(text, 6));
    if (escape == "\\u0000") return escape;
    if (escape < "\\ud800" || escape > "\\udfff") return "\\u00e4";
    return escape < "\\udc00" ? "\\ud800" : "\\udc00";
  }

  std::string_view rest_;
  std::string out_;
  std::string name_;  ///< Of the member or element whose value comes next.
  std::string name_before_;
  int64_t names_ = 0;
  bool is_error_ = false;
};

}  // namespace

std::string Scramble(std::string_view value) { return ScrambleWords(value, /*of_error=*/false); }

std::string ScrambleConstants(std::string_view code) {
  using enum SqlToken::Kind;
  std::string scrambled;
  while (!code.empty()) {
    const auto [kind, text] = TakeSqlToken(code);
    if (kind == kComment) {
      scrambled += ' ';
    } else if (kind == kWord && text.ends_with('$') && code.starts_with('{')) {
      scrambled.append(text).append(Take(code, std::min(code.find('}'), code.size()) + 1));
    } else if (kind == kWord) {
      const bool is_number = !IsLetter(text.front()) && std::ranges::any_of(text, IsDigit);
      // A GUID stands bare, and in parts.
      const bool in_guid = text.size() >= 4 &&
                           text.find_first_not_of("0123456789abcdefABCDEF") == text.npos &&
                           (code.starts_with('-') || scrambled.ends_with('-'));
      scrambled += is_number || in_guid ? Scramble(text) : std::string(text);
    } else {
      scrambled += kind == kText ? Scramble(text) : std::string(text);
    }
  }
  return scrambled;
}

std::string ScrambleReply(std::string_view reply) {
  if (reply.starts_with("\xEF\xBB\xBF")) reply.remove_prefix(3);
  const std::string_view start = Trim(reply);
  if (start.starts_with('<')) return Redact(ReplyScrambler(reply).AsXml());
  if (start.starts_with('{') || start.starts_with('['))
    return Redact(ReplyScrambler(reply).AsJson());
  return ScrambleWords(reply, /*of_error=*/true);
}

}  // namespace spile
