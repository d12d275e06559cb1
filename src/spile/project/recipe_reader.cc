#include "spile/project/recipe_reader.h"

namespace spile::project {
namespace {

constexpr std::string_view kSapRecipes =
#include "sap_recipes.inc"
    ;

/// The items of a list, or else the node itself.
std::vector<Node> ItemsOf(const Node& node) {
  std::vector<Node> items = node.kind == Node::Kind::kList ? node.children : std::vector{node};
  for (Node& item : items) item.key = node.key;
  return items;
}

KeyList DateKeys(Watermark& date) {
  KeyList keys;
  keys.Text("date", date.column).Required().Help("The column with the date.");
  keys.Text("time", date.time).Required().Help("The column with the time of day.");
  return keys;
}

std::vector<Watermark> ReadDates(const Node& node, Reader& reader) {
  std::vector<Watermark> dates;
  for (const Node& item : ItemsOf(node)) {
    Watermark& date = dates.emplace_back();
    if (item.kind == Node::Kind::kMap) {
      MapReader{item, reader}.Read(DateKeys(date));
    } else {
      date.column = reader.Text(&item).value_or("");
    }
  }
  return dates;
}

std::vector<ParentLink> ReadParents(const Node& node, Reader& reader) {
  std::vector<ParentLink> parents;
  for (const Node& parent : reader.Entries(&node)) {
    const Names join = reader.List(&parent).value_or(Names());
    if (join.empty())
      reader.Reject(parent, "a parent needs the columns that it shares with the table");
    parents.push_back({parent.key, join, join});
  }
  return parents;
}

KeyList ItemListKeys(ItemList& list) {
  KeyList keys;
  keys.Text("table", list.table)
      .Required()
      .Help("A table that lists items. It may be the items' own.");
  keys.Text("where", list.where).Help("Which of its rows count.");
  keys.Text("cleared_on", list.cleared_on)
      .Help("If it lists cleared items: their date. Only those of the last days are read.");
  return keys;
}

std::vector<ItemList> ReadItemLists(const Node& node, Reader& reader) {
  std::vector<ItemList> lists;
  for (const Node& item : ItemsOf(node))
    MapReader{item, reader}.Read(ItemListKeys(lists.emplace_back()));
  return lists;
}

KeyList OpenItemKeys(OpenItems& items) {
  KeyList keys;
  keys.Text("where", items.where).Required().Help("Matches the table's open items.");
  keys.List("item", items.item).Required().Help("The columns that name an item.");
  keys.List("document", items.document).Required().Help("Those of them that name its document.");
  keys.List("columns", items.columns)
      .Required()
      .Help("The columns that change while an item is open, or when it is cleared.");
  keys.Custom("lists", items.lists, ReadItemLists)
      .Required()
      .Of<ItemList>("item_list", ItemListKeys)
      .Many(settings::Shape::kList)
      .Help("Where SAP shows which items are open, or were just cleared.");
  return keys;
}

OpenItems ReadOpenItems(const Node& node, Reader& reader) {
  OpenItems items;
  MapReader{node, reader}.Read(OpenItemKeys(items));
  if (items.document.empty() || !Except(items.document, items.item).empty()) {
    reader.Reject(node, "'document' must list some of the columns in 'item'");
  }
  return items;
}

KeyList RecipeKeys(Recipe& recipe) {
  using enum settings::Shape;
  KeyList keys;
  const auto dates = [&](std::string_view name, std::vector<Watermark>& target) -> settings::Key& {
    return keys.Custom(name, target, ReadDates)
        .Of<Watermark>("date_and_time", DateKeys)
        .As(settings::ValueType::kText)
        .Many(kOneOrList);
  };
  dates("created", recipe.created).Help("Dates or timestamps that only show new rows.");
  dates("changed", recipe.changed).Help("Those that move when a row changes.");
  keys.Custom("parents", recipe.parents, ReadParents)
      .As(settings::ValueType::kNames)
      .Many(kNamed)
      .Help(
          "Header tables, each with the columns that it shares. Their own recipes tell what "
          "changed.");
  keys.Text("change_documents", recipe.change_class).Help("The class of its change documents.");
  keys.List("key", recipe.change_key).Help("What an OBJECTID holds, as for a watermark.");
  keys.Custom("open_items", recipe.open_items, ReadOpenItems)
      .Of<OpenItems>("open_items", OpenItemKeys)
      .Help("How to find clearings, resets and blocks.");
  keys.Boolean("undated", recipe.undated)
      .Help(
          "Everyday changes escape all of these, so a table under 10,000 rows is compared in each "
          "run.");
  keys.Boolean("always_compare", recipe.always_compare)
      .Help("Each run compares all rows, as far as `large_rows` allows.");
  keys.Parsed("max_delete", recipe.max_delete, ParseDeleteLimit)
      .Help("The default for the table's key. It never allows an empty table.");
  keys.Text("archiving", recipe.archiving_object)
      .Help("The archiving object that removes its rows.");
  return keys;
}

}  // namespace

const Result<std::shared_ptr<const Recipes>>& SapRecipes() {
  static const Result<std::shared_ptr<const Recipes>> recipes =
      ParseYaml(kSapRecipes, "sap-tables.yaml")
          .and_then([](const Node& all) { return ReadRecipes(all, ""); })
          .transform([](Recipes read) { return std::make_shared<const Recipes>(std::move(read)); });
  return recipes;
}

Result<Recipes> ReadRecipes(const Node& recipes, const std::string& folder) {
  Reader reader(folder, Pass::kUse);
  Recipes read;
  for (const Node& recipe : reader.Entries(&recipes)) {
    MapReader{recipe, reader}.Read(RecipeKeys(read[Lower(recipe.key)]));
  }
  return reader.Finish(std::move(read));
}

settings::MapTypes RecipeTypes() {
  Recipe unused;
  return {{"recipe", RecipeKeys(unused).Unbound()}};
}

}  // namespace spile::project
