#include "spile/source/ariba/field_builder.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/util/bitmap_builders.h>

#include "spile/core/arrow_result.h"

namespace spile::ariba {

FieldBuilder::FieldBuilder(const Shape& shape, const FieldBuilder* parent)
    : shape(shape), parent(parent), successors(shape.members.size() + 1) {
  if (shape.leaf) cells.emplace(shape.leaf);
  for (const Shape& member : shape.members)
    members.push_back(std::make_unique<FieldBuilder>(member, this));
}

void FieldBuilder::SelectAll() {
  wanted = whole = true;
  for (const auto& member : members) member->SelectAll();
}

void FieldBuilder::Pad(int64_t rows) {
  if (cells) {
    while (cells->length() < rows) cells->AppendNull();
    return;
  }
  valid.resize(rows, 0);
  if (shape.kind == Shape::Kind::kList) offsets.resize(rows + 1, elements);
}

std::string FieldBuilder::DottedPath() const {
  if (parent == nullptr) return "";
  if (parent->shape.kind == Shape::Kind::kList) {
    return Format("{}[{}]", parent->DottedPath(), parent->elements - parent->offsets.back() + 1);
  }
  return parent->parent == nullptr ? shape.name : parent->DottedPath() + "." + shape.name;
}

Status FieldBuilder::Finish(int64_t rows) {
  if (cells && cells->length() == 0) {
    SPILE_ASSIGN(array, FromArrow(arrow::MakeArrayOfNull(shape.leaf, rows)));
    return {};
  }
  PadTo(rows);
  if (cells) {
    SPILE_ASSIGN(array, cells->Finish());
    return {};
  }
  const bool list = shape.kind == Shape::Kind::kList;
  arrow::ArrayDataVector children;
  for (const auto& member : members) {
    SPILE_TRY(member->Finish(list ? elements : rows));
    children.push_back(member->array->data());
  }
  arrow::BufferVector buffers(1);
  const int64_t nulls = std::ranges::count(valid, 0);
  if (nulls > 0) {
    SPILE_ASSIGN(buffers[0], FromArrow(arrow::internal::BytesToBits(valid)));
  }
  if (list) buffers.push_back(arrow::Buffer::FromVector(std::exchange(offsets, {0})));
  array = arrow::MakeArray(arrow::ArrayData::Make(shape.ArrowType(), rows, std::move(buffers),
                                                  std::move(children), nulls));
  valid.clear();
  elements = 0;
  return {};
}

}  // namespace spile::ariba
