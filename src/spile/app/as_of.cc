#include "spile/app/as_of.h"

#include <algorithm>
#include <cctype>

#include "spile/core/calendar.h"

namespace spile::app {
namespace {

class PastDestination final : public Destination {
 public:
  PastDestination(std::shared_ptr<Destination> present, AsOf as_of)
      : present_(std::move(present)), as_of_(std::move(as_of)) {}

  std::string Identity() const override { return present_->Identity(); }
  bool Merges() const override { return present_->Merges(); }
  bool HoldsFiles() const override { return present_->HoldsFiles(); }

  Status Check(const CheckSink& passed, const Context& context) override {
    return present_->Check(passed, context);
  }

  Result<std::unique_ptr<Table>> Open(const TableName& name, const Context& context) override {
    SPILE_ASSIGN(const auto table, present_->Open(name, context));
    const VersionedTable* versioned = VersionedTable::Of(*table);
    if (versioned == nullptr) {
      return Fail(ErrorKind::kUsage, "only a Delta table keeps old versions, and this is none");
    }
    SPILE_ASSIGN(auto past, versioned->At(as_of_, context));
    if (past->version() || name.table.ends_with(TableName().Deleted().table)) return past;
    if (as_of_.tag.empty()) {
      return Fail(ErrorKind::kNotFound, "it did not exist yet at {}", FormatTimestamp(as_of_.time));
    }
    SPILE_ASSIGN(const std::vector<Tag> tags, versioned->Tags());
    Names known;
    for (const Tag& tag : tags) known.push_back(tag.name);
    const std::string advice = DidYouMean(as_of_.tag, known);
    return Fail(ErrorKind::kNotFound, "it has no tag {}{}", as_of_.tag,
                advice.empty() ? "; `spile tag` lists the tags" : advice);
  }

  Result<std::vector<TableName>> List(const Context& context) override {
    return present_->List(context);
  }

 private:
  std::shared_ptr<Destination> present_;
  AsOf as_of_;
};

}  // namespace

Status CheckTagName(const std::string& name) {
  constexpr size_t kMaxLength = 64;
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_allowed = [&](char c) { return is_word(c) || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || name.size() > kMaxLength || !is_word(name.front()) ||
      !std::ranges::all_of(name, is_allowed)) {
    return Fail(ErrorKind::kUsage,
                "'{}' cannot name a tag. Use up to {} letters, digits, '-', '_' and '.', and begin "
                "with a letter or digit",
                Abbreviate(name), kMaxLength);
  }
  if (ParseTimestamp(name).state == ParsedTime::State::kMalformed) return {};
  return Fail(ErrorKind::kUsage, "a tag called {0} would be taken for a time. Call it close-{0}",
              name);
}

Result<AsOf> ParseAsOf(const std::string& text) {
  if (CheckTagName(text)) return AsOf{.tag = text};
  const ParsedTime time = ParseTimestamp(text);
  if (time.state != ParsedTime::State::kValid) {
    return Fail(ErrorKind::kUsage, "'{}' is neither a tag nor a time such as 2025-12-31T23:00:00Z",
                Abbreviate(text));
  }
  if (time.micros <= Now()) return AsOf{.time = time.micros};
  return Fail(ErrorKind::kUsage,
              "{} is in the future. A time without an offset such as +01:00 is in UTC",
              FormatTimestamp(time.micros));
}

std::shared_ptr<Destination> ViewAsOf(std::shared_ptr<Destination> destination, AsOf as_of) {
  return std::make_shared<PastDestination>(std::move(destination), std::move(as_of));
}

}  // namespace spile::app
