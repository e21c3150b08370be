#pragma once

#include <memory>
#include <span>

#include "formats/atlas/layer.h"

namespace beacon::atlas {

// `versions` are newest first, and describe an array that has a type. `owner` keeps their layers.
std::shared_ptr<const Array> StoredArrayOf(std::span<const Entry> versions, std::shared_ptr<const void> owner);

// An attribute, and the layer whose dictionaries its numbers are of.
struct AttributePlace {
  const Layer* layer;
  Entry::AttributeNumbers numbers;

  std::string_view key() const { return layer->Key(numbers.key); }
  bool is_valid() const { return numbers.key < layer->key_count() && numbers.value < layer->value_count(); }
};

void FindAttributes(std::span<const Entry> versions, std::vector<AttributePlace>& places);

}  // namespace beacon::atlas
