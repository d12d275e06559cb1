#include "spile/app/models/models.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>

#include "core/outcomes.h"
#include "storage/scratch.h"

// What only the console uses: definitions that are not saved, and suggestions.
namespace spile::app {
namespace {

class ModelsTest : public testing::Test {
 protected:
  ModelsTest() {
    Must(folder.storage()->Put("likp.csv", "VBELN,LFDAT,net_weight\n1,20240131,5\n1,,6\n"));
    Must(folder.storage()->Put("spile.d/m.yaml",
                               "models: {m: {inputs: {LIKP: {type: csv, path: likp.csv}}}}"));
  }

  Workspace Open() const { return Workspace(Must(project::Project::Load(folder.path(), ""))); }

  Scratch folder;
  model::Definition draft = Must(ParseModel(
      "m", R"({"tables": {"T": {"from": "LIKP", "key": ["Id"], "columns": {"Id": "VBELN"}}}})"));
};

TEST_F(ModelsTest, WorksOnADefinitionThatIsNotSaved) {
  Workspace workspace = Open();
  const model::Problems problems = Must(CheckModel(workspace, draft, "t", {}));
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0].kind, "key");
  EXPECT_EQ(Must(PreviewModel(workspace, draft, "T", 1, {})).rows.at(0)->num_rows(), 1);
  EXPECT_EQ(Must(ModelLineage(workspace, draft, "", {})).at(0).fields, Names{"LIKP.VBELN"});
  EXPECT_EQ(Must(ModelSources(workspace, draft, {})).at(0).schema->num_fields(), 3);
}

TEST_F(ModelsTest, SuggestsFieldsFromTemplatesAndByName) {
  Workspace workspace = Open();
  const auto suggest = [&](std::string_view column) {
    return Must(SuggestFields(workspace, draft, "T", column, {}));
  };
  EXPECT_EQ(suggest("PlannedDeliveryDate").at(0).value, "LIKP.LFDAT");
  EXPECT_EQ(suggest("delivery_date").at(0).value, "LIKP.LFDAT");
  EXPECT_EQ(suggest("NetWeight").at(0).value, "LIKP.net_weight");
  EXPECT_TRUE(suggest("Colour").empty());
}

TEST_F(ModelsTest, WritesADefinitionThatReadsBackTheSame) {
  draft.tables[0].where = "VBELN <> 'a: #b' -- \"c\"\n";
  draft.tables[0].columns.push_back({.name = "null", .value = "'~'", .allow_double = true});
  Workspace workspace = Open();
  const model::Definition saved = Must(ParseModel("m", ModelYaml(draft)));
  EXPECT_EQ(saved.tables.at(0).where, draft.tables[0].where);
  EXPECT_EQ(ModelYaml(saved), ModelYaml(draft));
  EXPECT_EQ(Must(PreviewModel(workspace, saved, "T", 9, {})).rows.at(0)->num_rows(), 2);
}

TEST_F(ModelsTest, ADefinitionFromElsewhereResolvesNoReference) {
  draft.tables[0].columns[0].value = "'${file:likp.csv}'";
  Workspace workspace = Open();
  EXPECT_TRUE(Must(PreviewModel(workspace, draft, "T", 1, {})).sql.contains("${file:"));
}

}  // namespace
}  // namespace spile::app
