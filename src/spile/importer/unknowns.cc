#include "spile/importer/unknowns.h"

#include <algorithm>

#include "spile/project/yaml_writer.h"

namespace spile::importer {
namespace {

constexpr char kPlaceholderStart = '\xFF';
constexpr char kPlaceholderEnd = '\xFE';

/// `SapEcc link` as `SAP_ECC_LINK`.
std::string ToVariableName(std::string_view text) {
  std::string name;
  bool after_small = false;
  for (const char c : text.substr(0, 100)) {
    const bool small = c >= 'a' && c <= 'z';
    const bool capital = c >= 'A' && c <= 'Z';
    const bool kept = small || capital || IsDigit(c);
    if ((!kept || (capital && after_small)) && !name.ends_with('_')) name += '_';
    if (kept) name += small ? static_cast<char>(c - 'a' + 'A') : c;
    after_small = small;
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

}  // namespace

std::string Unknown::Explain() const {
  return parameter ? Format("{}; give it with --param {}=VALUE", what, label) : what;
}

bool HasUnknowns(std::string_view text) { return text.contains(kPlaceholderStart); }

bool IsUnknown(std::string_view text) {
  return text.starts_with(kPlaceholderStart) && text.find(kPlaceholderEnd) == text.size() - 1;
}

std::string Unknowns::Add(Unknown unknown) {
  all_.push_back(std::move(unknown));
  return kPlaceholderStart + std::to_string(all_.size() - 1) + kPlaceholderEnd;
}

std::string Unknowns::Opaque(std::string what, std::optional<size_t> lookup) {
  std::string& placeholder = placeholders_[Format("{} {}", lookup.value_or(-1), what)];
  if (placeholder.empty())
    placeholder = Add({.what = std::move(what), .label = "...", .lookup = lookup});
  return placeholder;
}

std::string Unknowns::Setting(const std::string& identity, std::string_view owner,
                              Unknown setting) {
  std::string& placeholder = placeholders_[identity + "\n" + setting.label];
  if (!placeholder.empty()) return placeholder;
  // With the prefix, no name in an export can reach a variable that is set for another purpose.
  const std::string wanted =
      ToVariableName(Format("SPILE {} {}", owner.substr(0, 50), setting.label));
  setting.kind = Unknown::Kind::kSetting;
  setting.variable = wanted;
  if (variables_.contains(wanted)) setting.variable += "_2";
  for (size_t n = 3; !variables_.insert(setting.variable).second; ++n) {
    setting.variable = Format("{}_{}", wanted, n < 100 ? n : all_.size() + n);
  }
  return placeholder = Add(std::move(setting));
}

std::string Unknowns::Rewrite(std::string_view text,
                              const std::function<std::string(std::string_view)>& known,
                              const std::function<std::string(const Unknown&)>& unknown) const {
  std::string result;
  for (size_t at = text.find(kPlaceholderStart); at != std::string_view::npos;
       at = text.find(kPlaceholderStart)) {
    const size_t end = std::min(text.find(kPlaceholderEnd, at), text.size() - 1);
    const auto index = ParseInteger(text.substr(at + 1, end - at - 1)).value_or(-1);
    result += known(text.substr(0, at));
    if (index >= 0 && index < std::ssize(all_)) result += unknown(all_[index]);
    text.remove_prefix(end + 1);
  }
  return result + known(text);
}

std::vector<const Unknown*> Unknowns::In(std::string_view text) const {
  std::vector<const Unknown*> found;
  Rewrite(
      text, [](std::string_view) { return std::string(); },
      [&](const Unknown& unknown) {
        found.push_back(&unknown);
        return std::string();
      });
  return found;
}

const Unknown* Unknowns::Varying(std::string_view text) const {
  const auto all = In(text);
  auto found = std::ranges::find(all, Unknown::Kind::kOpaque, &Unknown::kind);
  if (found == all.end()) found = std::ranges::find_if(all, &Unknown::Varies);
  return found == all.end() ? nullptr : *found;
}

std::string Unknowns::Show(std::string_view text) const {
  return Rewrite(
      text, [](std::string_view known) { return std::string(known); },
      [](const Unknown& unknown) { return "<" + unknown.label + ">"; });
}

Result<std::string> Unknowns::ToProjectText(std::string_view text) const {
  if (const Unknown* varying = Varying(text)) {
    return Fail(ErrorKind::kUsage, "depends on {}", varying->Explain());
  }
  if (const size_t at = text.find(std::string{'$', kPlaceholderStart});
      at != std::string_view::npos) {
    return Fail(ErrorKind::kUsage, "has a $ directly before {}",
                In(text.substr(at)).front()->Explain());
  }
  return Rewrite(text, project::EscapeReferences,
                 [](const Unknown& setting) { return "${env:" + setting.variable + "}"; });
}

}  // namespace spile::importer
