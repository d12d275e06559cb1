#include "spile/importer/activity_context.h"

#include <algorithm>

#include "spile/http/url.h"

namespace spile::importer {
namespace {

/// Why spile has no use for an option; empty if it is not one of those.
std::string_view WhyNotNeeded(std::string_view option) {
  static const std::vector<std::pair<Names, std::string_view>> kReasons = {
      {{"connectvia"}, "spile connects from the machine that it runs on"},
      {{"partitionoption", "partitionsettings", "parallelcopies", "dataintegrationunits",
        "batchsize", "writebatchsize", "maxconcurrentconnections"},
       "spile divides the work itself"},
      {{"sapdatacolumndelimiter"}, "spile cuts rows by position, so a value may hold any sign"},
      {{"enablestaging", "stagingsettings", "importsettings", "writemethod"},
       "spile stages and loads rows itself"},
      {{"sourceretrycount", "sourceretrywait", "sinkretrycount", "sinkretrywait", "querytimeout",
        "writebatchtimeout", "timeout", "commandtimeout", "connectiontimeout",
        "initialretryduration", "maxretryduration", "maxretrycount", "retrymultiplier"},
       "spile waits and retries by its own rules"},
      {{"validatedataconsistency"}, "spile always checks its totals"},
      {{"logsettings", "logstoragesettings", "disablemetricscollection"}, "see `spile history`"},
  };
  for (const auto& [options, reason] : kReasons) {
    if (Contains(options, Lower(option))) return reason;
  }
  return "";
}

}  // namespace

const Value& Options::Take(std::string_view key) {
  taken_.insert(Lower(key));
  return map_[key];
}

std::vector<const Value*> Options::Unused() const {
  std::vector<const Value*> rest;
  for (const Value& option : map_.items()) {
    const bool unset = option.IsBlank() || option.Is("false") || option.Is("None") ||
                       option.Is("0") || (option.items().size() == 1 && option.Has("type"));
    if (!unset && !taken_.contains(Lower(option.key))) rest.push_back(&option);
  }
  return rest;
}

std::string ActivityContext::ProjectText(std::string_view what, std::string_view text) {
  auto written = unknowns().ToProjectText(text);
  if (!written) Refuse("Its {} {}.", what, written.error().message);
  return std::move(written).value_or("");
}

Yaml ActivityContext::WriteList(std::string_view what, const Names& items) {
  Yaml list = Yaml::List();
  for (const std::string& item : items) list.Add(Write(what, item));
  return list;
}

std::string ActivityContext::VariableFor(const Service& service, const std::string& label,
                                         std::string_view hint) {
  return unknowns().Setting(
      service.identity, service.name,
      {.what = Format("the {} of {}{}", label, Abbreviate(service.name), hint), .label = label});
}

void ActivityContext::SetNeeded(Yaml& map, const std::string& key, const std::string& text,
                                const Service& service) {
  // A URL with a logon in it is a secret.
  const bool unfit = text.empty() || (text.contains("://") && text.contains('@'));
  map.Set(key, Write(key, unfit ? VariableFor(service, key) : text));
}

void ActivityContext::SetSecret(Yaml& map, const std::string& key, std::string_view option,
                                Service& service, std::string_view logon) {
  const std::string& in_vault = service.options.Take(option)["secretName"].text;
  const Service owner{.name = service.name,
                      .identity = Format("{}\n{}\n{}", service.identity, logon, in_vault)};
  const std::string hint =
      in_vault.empty() ? "" : ", Key Vault's secret " + Abbreviate(unknowns().Show(in_vault));
  map.Set(key, Write(key, VariableFor(owner, key, hint)));
}

void ActivityContext::OfferInsecureHttp(Yaml& map, std::string_view url) {
  if (!Lower(url).starts_with("http://")) return;
  const auto parsed = http::ParseUrl(url.substr(0, url.find('/', std::size("http://"))));
  if (parsed && parsed->IsLoopback()) return;
  map.Set("insecure_http", "true").Disable().Remark("sends the logon unencrypted");
  Note("The logon would go over plain HTTP. Use https, or uncomment `insecure_http`.");
}

void ActivityContext::ReportUnused(const Options& options, bool may_filter) {
  for (const Value* option : options.Unused()) {
    const std::string name = Abbreviate(option->key);
    if (const std::string_view reason = WhyNotNeeded(option->key); !reason.empty()) {
      Note("{} is not needed: {}.", name, reason);
    } else if (may_filter) {
      Refuse("spile does not know the setting {} ({}), which may choose rows.", name,
             option->Place());
    } else {
      Note("{} is left out: spile has no such setting.", name);
    }
  }
}

bool SoundsSecret(std::string_view name) {
  static const Names kWords = {"key", "token", "secret", "pass",
                               "pwd", "sig",   "auth",   "credential"};
  return EqualsIgnoringCase(name, "code") ||
         std::ranges::any_of(kWords, [&](const auto& word) { return Lower(name).contains(word); });
}

}  // namespace spile::importer
