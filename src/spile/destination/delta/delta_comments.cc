#include "spile/destination/delta/delta_comments.h"

#include <nlohmann/json.hpp>

namespace spile::delta {
namespace {

using FieldMetadata = nlohmann::ordered_json;

/// Repeats the comment that spile wrote, by which a user's own is recognised.
constexpr char kWrittenComment[] = "spile.comment";

void SetOrErase(FieldMetadata& metadata, const std::string& key, const std::string& text) {
  if (text.empty()) {
    metadata.erase(key);
  } else {
    metadata[key] = text;
  }
}

void SetColumnComment(const Comments::OfColumn& wanted, FieldMetadata& metadata) {
  const auto text = [&](const char* key) {
    return metadata.contains(key) && metadata[key].is_string() ? metadata[key].get<std::string>()
                                                               : "";
  };
  if (IsOwnComment(text("comment"), text(kWrittenComment))) {
    SetOrErase(metadata, "comment", wanted.text);
  }
  SetOrErase(metadata, kWrittenComment, wanted.text);
  for (const auto& [key, value] : wanted.metadata) SetOrErase(metadata, key, value);
}

void SetTableComment(const std::string& wanted, Metadata& metadata) {
  if (IsOwnComment(metadata.description.value_or(""),
                   metadata.Property(kWrittenComment).value_or(""))) {
    metadata.description = wanted.empty() ? std::nullopt : std::optional(wanted);
  }
  metadata.properties[kWrittenComment] = wanted;
  if (wanted.empty()) metadata.properties.erase(kWrittenComment);
}

}  // namespace

void SetComments(const Comments& comments, Metadata& metadata) {
  if (comments.table) SetTableComment(*comments.table, metadata);
  const auto before = nlohmann::ordered_json::parse(metadata.schema);
  auto schema = before;
  for (auto& field : schema["fields"]) {
    const auto wanted = comments.columns.find(Lower(field["name"].get<std::string>()));
    if (wanted != comments.columns.end()) SetColumnComment(wanted->second, field["metadata"]);
  }
  if (schema != before) {
    metadata.schema = schema.dump(-1, ' ', false, FieldMetadata::error_handler_t::replace);
  }
}

Labels LabelsIn(const Metadata& metadata) {
  Labels labels;
  if (metadata.description) labels[""] = *metadata.description;
  auto schema = nlohmann::ordered_json::parse(metadata.schema);
  for (auto& field : schema["fields"]) {
    if (!field["metadata"].is_object() || !field["metadata"]["comment"].is_string()) continue;
    labels[Lower(field["name"].get<std::string>())] = field["metadata"]["comment"];
  }
  return labels;
}

}  // namespace spile::delta
