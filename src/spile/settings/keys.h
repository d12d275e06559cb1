#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "spile/settings/reader.h"

// A struct of settings declares each of its keys once, in a method `Keys`:
//
//   keys.Integer("port", port, 1, 65'535).Console(kRoute, "Port").Help("The server's port.");
//
// The parser, the JSON Schema, the console's rules and forms, redaction and the manual's tables all
// come from that line. The default is the value that the member has.
namespace spile::settings {

enum class ValueType { kText, kBoolean, kInteger, kDuration, kNames, kMap };

/// How many values a key takes. `kNamed` is a map whose keys are the user's own names.
enum class Shape { kOne, kList, kOneOrList, kNamed, kOneOrNamed };

/// How the console may set a key of a source or destination. It covers the keys within a map.
enum class Access {
  kFilesOnly,
  kTuning,  ///< Has no say in where the connection leads.
  kRoute,   ///< After a change, the secrets must be typed again.
  kPath,    ///< A route that must stay within the project, unless it is a URL.
  kSecret,  ///< Goes into a private file.
};

/// A test of another key of the same map.
struct Requirement {
  enum class Test { kStartsWith, kGiven, kAbsent };

  std::string_view key;
  Names prefixes;
  Test test = Test::kStartsWith;
};

struct MapType;
using MapTypes = std::vector<MapType>;

/// One key of the project file. It holds views, so its texts must be literals.
struct Key {
  std::string_view name;
  std::string_view help;  ///< Markdown.
  ValueType type = ValueType::kText;
  Shape shape = Shape::kOne;
  std::string usual;  ///< The default, as it would be written.
  Names choices;
  int64_t min = 0;
  int64_t max = 0;
  std::function<MapTypes()> maps;  ///< What a value may be, if it may be a map of keys.

  bool required = false;
  bool may_be_empty = false;
  bool names_place = false;
  bool insists = false;
  std::vector<Requirement> requirements;  ///< Unless all hold, the key is not read.

  bool trimmed = false;
  std::function<bool(std::string_view)> check;
  std::string_view check_message;

  bool secret = false;
  SecretFinder secret_parts = nullptr;

  Access access = Access::kFilesOnly;
  std::string_view (*console_rule)(std::string_view text) = nullptr;
  std::string_view label;
  std::string_view example;
  Names options;
  bool folded = false;

  /// Stores the value in its member. Empty if other code reads the key.
  std::function<void(const Key&, const Node&, Reader&)> read;

  Key& Help(std::string_view text) { return Set(help, text); }
  Key& Default(std::string_view text) { return Set(usual, text); }
  Key& As(ValueType value_type) { return Set(type, value_type); }
  Key& Many(Shape value_shape) { return Set(shape, value_shape); }

  /// A secret is required only when it is used, and must then not be empty.
  Key& Required() { return Set(required, true); }
  Key& MayBeEmpty() { return Set(may_be_empty, true); }

  /// The key tells one system, database or folder from another.
  Key& NamesPlace() { return Set(names_place, true); }

  /// Reads the key only if the value of `other` starts with one of `prefixes`.
  Key& When(std::string_view other, Names prefixes);

  /// Giving the key without that other one is an error, rather than ignored.
  Key& Insists() { return Set(insists, true); }

  /// Reads the key only if `other` is given, or only if it is not.
  Key& With(std::string_view other);
  Key& Without(std::string_view other);

  Key& Trimmed() { return Set(trimmed, true); }
  Key& Check(std::function<bool(std::string_view)> test, std::string_view message);
  Key& NotBlank();

  /// The text goes into a host name or a header, so it may hold only letters, digits and `signs`.
  Key& MadeOf(std::string_view signs);

  Key& SecretWithin(SecretFinder finder) { return Set(secret_parts, finder); }

  /// Lets the console set the key. With a label, its form has a field for it.
  Key& Console(Access how, std::string_view field_label = "", std::string_view field_example = "");

  /// Puts the field under "More settings".
  Key& Folded() { return Set(folded, true); }

  /// Labels for the first choices, or for false and true. The console refuses any further choice.
  Key& Options(Names labels) { return Set(options, std::move(labels)); }

  /// `rule` gets the text, which is empty for an absent key, and names what the console refuses.
  Key& ConsoleRule(std::string_view (*rule)(std::string_view)) { return Set(console_rule, rule); }

  /// The value is a map with the keys of a `T`. The JSON Schema calls that map `map_name`.
  template <typename T, typename Declare>
  Key& Of(std::string_view map_name, Declare declare);
  Key& Of(std::function<MapTypes()> types) {
    return As(ValueType::kMap).Set(maps, std::move(types));
  }

  /// The text of `node`, trimmed and checked. From here on, messages hide its secrets.
  std::optional<std::string> ReadText(const Node& node, Reader& reader) const;

 private:
  Key& Set(auto& member, auto value) {
    member = std::move(value);
    return *this;
  }
};

/// The keys of one map. Each method adds a key whose value goes into `target`, which must live
/// until the map is read. The key that it returns is valid until the next is added.
class KeyList : public std::vector<Key> {
 public:
  /// A key that other code reads.
  Key& Add(std::string_view name) { return emplace_back(Key{.name = name}); }

  void Append(KeyList more);

  /// Like `Key::When`, for all keys.
  KeyList When(std::string_view other, const Names& prefixes) &&;

  /// These keys, for other code to read.
  KeyList Unbound() &&;

  /// Null if there is none.
  const Key* Find(std::string_view name) const;
  Key& At(std::string_view name);

  Key& Text(std::string_view name, std::string& target);
  Key& Text(std::string_view name, Secret& target);
  Key& Path(std::string_view name, std::string& target);
  Key& Boolean(std::string_view name, bool& target);

  template <typename T>
  Key& Integer(std::string_view name, T& target, int64_t min, int64_t max) {
    Key& key = Bind(name, target, [=](const Key&, const Node& node, Reader& reader) {
      return reader.Integer(&node, min, max);
    });
    key.min = min;
    key.max = max;
    const int64_t usual = std::optional<int64_t>(target).value_or(min - 1);
    return key.As(ValueType::kInteger).Default(usual >= min ? std::to_string(usual) : "");
  }

  template <typename T>
  Key& Duration(std::string_view name, T& target, Micros min = 0,
                Micros max = std::numeric_limits<Micros>::max()) {
    Key& key = Bind(name, target, [=](const Key&, const Node& node, Reader& reader) {
      return reader.Duration(&node, min, max);
    });
    const Micros usual = std::optional<Micros>(target).value_or(0);
    return key.As(ValueType::kDuration).Default(usual > 0 ? FormatDuration(usual) : "");
  }

  /// Stores the chosen word in a string, or else its place among `choices`, as for an enum.
  Key& Choice(std::string_view name, std::string& target, Names choices);

  template <typename T>
  Key& Choice(std::string_view name, T& target, Names choices) {
    Key& key = Bind(name, target, [](const Key& self, const Node& node, Reader& reader) {
      return reader.ChoiceIndex(&node, self.choices);
    });
    key.choices = std::move(choices);
    return key.Default(key.choices.at(static_cast<size_t>(target)));
  }

  template <typename T>
  Key& List(std::string_view name, T& target) {
    const auto get = [](const Key&, const Node& node, Reader& reader) {
      return reader.List(&node);
    };
    return Bind(name, target, get).As(ValueType::kNames);
  }

  /// A map of text, by the user's names.
  template <typename T>
  Key& Pairs(std::string_view name, T& target) {
    const auto get = [](const Key& self, const Node& node, Reader& reader) {
      const auto pairs = reader.Pairs(&node, self.secret_parts);
      return std::optional(T(pairs.begin(), pairs.end()));
    };
    return Bind(name, target, get).Many(Shape::kNamed).MayBeEmpty();
  }

  /// Text that `parse` turns into a `Result`.
  template <typename T, typename Parse>
  Key& Parsed(std::string_view name, T& target, Parse parse) {
    return Bind(name, target, [=](const Key& self, const Node& node, Reader& reader) {
      const auto text = self.ReadText(node, reader);
      std::optional<T> value;
      if (!text) return value;
      if (auto parsed = parse(*text)) {
        value = *std::move(parsed);
      } else {
        reader.RejectValue(node, parsed.error().message);
      }
      return value;
    });
  }

  /// A value of any form, which `read(node, reader)` returns.
  template <typename T, typename Read>
  Key& Custom(std::string_view name, T& target, Read read) {
    return Bind(name, target, [=](const Key&, const Node& node, Reader& reader) {
      return std::optional(read(node, reader));
    });
  }

 private:
  template <typename T, typename Get>
  Key& Bind(std::string_view name, T& target, Get get) {
    Key& key = Add(name);
    key.read = [&target, get](const Key& self, const Node& node, Reader& reader) {
      // NOLINTNEXTLINE(bugprone-optional-value-conversion): an invalid value leaves the default.
      if (auto value = get(self, node, reader)) target = static_cast<T>(*std::move(value));
    };
    return key;
  }
};

/// One form of a map. Where there are several, the map's key `type` chooses among them.
struct MapType {
  std::string name;
  KeyList keys;  ///< Unbound.
  std::string type;
  std::string title;
};

template <typename T, typename Declare>
Key& Key::Of(std::string_view map_name, Declare declare) {
  return Of([=] {
    T defaults{};
    return MapTypes{{std::string(map_name), std::invoke(declare, defaults).Unbound()}};
  });
}

/// Whether `text` has only letters, digits and `signs`, and is not empty.
bool IsMadeOf(std::string_view text, std::string_view signs);

/// Whether `text` is exactly `count` digits.
bool HasDigits(std::string_view text, size_t count);

}  // namespace spile::settings
