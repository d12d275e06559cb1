#include "spile/settings/keys.h"

#include <algorithm>

namespace spile::settings {

bool IsMadeOf(std::string_view text, std::string_view signs) {
  return !text.empty() && std::ranges::all_of(Lower(text), [&](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || signs.contains(c);
  });
}

bool HasDigits(std::string_view text, size_t count) {
  return text.size() == count && std::ranges::all_of(text, IsDigit);
}

Key& Key::When(std::string_view other, Names prefixes) {
  // A group's requirement is added last. It is tested first, so that no other is resolved in vain.
  requirements.insert(requirements.begin(), {other, std::move(prefixes)});
  return *this;
}

Key& Key::With(std::string_view other) {
  requirements.push_back({other, {}, Requirement::Test::kGiven});
  return *this;
}

Key& Key::Without(std::string_view other) {
  requirements.push_back({other, {}, Requirement::Test::kAbsent});
  return *this;
}

Key& Key::Check(std::function<bool(std::string_view)> test, std::string_view message) {
  return Set(check, std::move(test)).Set(check_message, message);
}

Key& Key::NotBlank() {
  return Trimmed().Check([](std::string_view text) { return !text.empty(); }, "it cannot be empty");
}

Key& Key::MadeOf(std::string_view signs) {
  return Trimmed().Check([=](std::string_view text) { return IsMadeOf(text, signs); },
                         "it is empty or has a sign that is not allowed; copy it again");
}

Key& Key::Console(Access how, std::string_view field_label, std::string_view field_example) {
  return Set(access, how).Set(label, field_label).Set(example, field_example);
}

std::optional<std::string> Key::ReadText(const Node& node, Reader& reader) const {
  auto text = reader.Text(&node, secret_parts);
  if (!text || (secret && !reader.in_use())) return std::nullopt;
  if (trimmed) text = std::string(Trim(*text));
  if (secret && required && text->empty()) reader.Reject(node, Quote(name) + " is empty");
  if (check && !check(*text)) reader.Reject(node, Format("'{}': {}", name, check_message));
  return text;
}

void KeyList::Append(KeyList more) {
  for (Key& key : more) push_back(std::move(key));
}

KeyList KeyList::When(std::string_view other, const Names& prefixes) && {
  for (Key& key : *this) key.When(other, prefixes);
  return std::move(*this);
}

KeyList KeyList::Unbound() && {
  for (Key& key : *this) key.read = nullptr;
  return std::move(*this);
}

const Key* KeyList::Find(std::string_view name) const {
  const auto found = std::ranges::find(*this, name, &Key::name);
  return found == end() ? nullptr : &*found;
}

Key& KeyList::At(std::string_view name) {
  return at(std::ranges::find(*this, name, &Key::name) - begin());
}

Key& KeyList::Text(std::string_view name, std::string& target) {
  return Bind(name, target, std::mem_fn(&Key::ReadText)).Default(target);
}

Key& KeyList::Text(std::string_view name, Secret& target) {
  Key& key = Bind(name, target, std::mem_fn(&Key::ReadText));
  key.secret = true;
  return key.SecretWithin(WholeSecret);
}

Key& KeyList::Path(std::string_view name, std::string& target) {
  return Bind(name, target, [](const Key& self, const Node& node, Reader& reader) {
    return reader.Path(&node, self.secret_parts);
  });
}

Key& KeyList::Boolean(std::string_view name, bool& target) {
  const auto get = [](const Key&, const Node& node, Reader& reader) {
    return reader.Boolean(&node);
  };
  return Bind(name, target, get).As(ValueType::kBoolean).Default(target ? "true" : "false");
}

Key& KeyList::Choice(std::string_view name, std::string& target, Names choices) {
  Key& key = Bind(name, target, [](const Key& self, const Node& node, Reader& reader) {
    return reader.Choice(&node, self.choices);
  });
  key.choices = std::move(choices);
  return key.Default(target);
}

}  // namespace spile::settings
