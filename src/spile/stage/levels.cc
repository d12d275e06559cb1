#include "spile/stage/levels.h"

#include <utility>

#include <arrow/array/array_nested.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

namespace spile {
namespace {

/// The levels of an array on the way from a column down to its leaves.
struct Branch : Leaf {
  int16_t defined = 0;  ///< The definition level of a value that is there.
  int16_t listed = 0;   ///< A lower level stands for a null or empty list, and for no value.
  int16_t lists = 0;    ///< How many lists hold the array.
};

void DefineValid(Branch& branch) {
  const int16_t before = branch.defined++;
  const arrow::Array& values = *branch.values;
  if (values.null_count() == values.length()) return;
  if (values.null_count() == 0) {
    for (int16_t& level : branch.definitions)
      level = static_cast<int16_t>(level + (level == before));
    return;
  }
  const uint8_t* const validity = values.null_bitmap_data();
  int64_t index = values.offset();
  for (int16_t& level : branch.definitions) {
    if (level < branch.listed) continue;
    level = static_cast<int16_t>(level + arrow::bit_util::GetBit(validity, index++));
  }
}

arrow::Result<Branch> ElementsOf(const Branch& branch, const arrow::ListArray& lists) {
  Branch elements;
  ARROW_ASSIGN_OR_RAISE(elements.values, lists.Flatten());
  elements.defined = elements.listed = static_cast<int16_t>(branch.defined + 1);
  elements.lists = static_cast<int16_t>(branch.lists + 1);
  int64_t index = -1;
  for (size_t i = 0; i < branch.definitions.size(); ++i) {
    const int16_t level = branch.definitions[i];
    if (level >= branch.listed) ++index;
    const int32_t length = level == branch.defined ? lists.value_length(index) : 0;
    elements.definitions.push_back(length > 0 ? elements.defined : level);
    elements.repetitions.push_back(branch.lists > 0 ? branch.repetitions[i] : int16_t{0});
    for (int32_t element = 1; element < length; ++element) {
      elements.definitions.push_back(elements.defined);
      elements.repetitions.push_back(elements.lists);
    }
  }
  return elements;
}

arrow::Status AddLeavesOf(const arrow::Field& field, Branch branch, std::vector<Leaf>& leaves) {
  const arrow::DataType& type = *field.type();
  if (field.nullable()) {
    DefineValid(branch);
  } else if (branch.values->null_count() > 0) {
    return arrow::Status::Invalid(field.name(), " must not be null");
  }
  if (type.num_fields() == 0) {
    leaves.push_back(std::move(branch));
  } else if (const auto* lists = dynamic_cast<const arrow::ListArray*>(branch.values.get())) {
    ARROW_ASSIGN_OR_RAISE(Branch elements, ElementsOf(branch, *lists));
    return AddLeavesOf(*type.field(0), std::move(elements), leaves);
  } else if (const auto structs = std::dynamic_pointer_cast<arrow::StructArray>(branch.values)) {
    for (int i = 0; i < type.num_fields(); ++i) {
      ARROW_ASSIGN_OR_RAISE(branch.values, structs->GetFlattenedField(i));
      ARROW_RETURN_NOT_OK(AddLeavesOf(*type.field(i), branch, leaves));
    }
  } else {
    return arrow::Status::TypeError("a table cannot hold ", field.ToString());
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<std::vector<Leaf>> Shred(const arrow::Field& field,
                                       std::shared_ptr<arrow::Array> column) {
  Branch root;
  root.definitions.resize(column->length());
  root.values = std::move(column);
  std::vector<Leaf> leaves;
  ARROW_RETURN_NOT_OK(AddLeavesOf(field, std::move(root), leaves));
  return leaves;
}

}  // namespace spile
