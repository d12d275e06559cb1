#include "spile/project/schema.h"

#include <map>

#include <gtest/gtest.h>

#include "spile/connectors/kind.h"

namespace spile::project {
namespace {

void ExpectSound(const settings::KeyList& keys) {
  for (const settings::Key& key : keys) {
    SCOPED_TRACE(key.name);
    EXPECT_FALSE(key.help.empty());
    EXPECT_EQ(keys.Find(key.name), &key) << "it is declared twice";
    EXPECT_TRUE(key.secret || key.access != settings::Access::kSecret);
    for (const auto& requirement : key.requirements) EXPECT_NE(keys.Find(requirement.key), nullptr);
    if (!key.maps) continue;
    for (const settings::MapType& type : key.maps()) ExpectSound(type.keys);
  }
}

TEST(Sections, EveryKeyIsDeclaredSoundly) { ExpectSound(Sections()); }

TEST(Sections, KindsAgreeOnHowTheConsoleSetsAKeyOfOneName) {
  std::map<std::string_view, std::pair<settings::Access, bool>> first;
  for (const auto* types : {&connectors::SourceTypes(), &connectors::DestinationTypes()}) {
    for (const settings::MapType& type : *types) {
      for (const settings::Key& key : type.keys) {
        const std::pair rule(key.access, key.secret);
        EXPECT_EQ(first.try_emplace(key.name, rule).first->second, rule)
            << type.name << " " << key.name;
      }
    }
  }
}

}  // namespace
}  // namespace spile::project
