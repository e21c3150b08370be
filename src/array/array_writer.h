#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array/dataset.h"

namespace beacon {

struct NewVariable {
  std::string name;
  ElementType type = ElementType::kFloat64;  // Never kChar.
  std::vector<size_t> dimensions;
  Shape chunk_shape;
  std::vector<Attribute> attributes;
  std::string fill;  // The bytes of the number that stands for NULL, if one is needed.
  // For text that is about as long in every row, so that padding it costs little: its longest size. Otherwise 0.
  uint64_t text_width = 0;

  Attribute FillAttribute() const { return {.name = "_FillValue", .type = type, .numbers = fill}; }
};

struct NewDataset {
  std::vector<Dimension> dimensions;
  std::vector<NewVariable> variables;
  std::vector<Attribute> attributes;
  int compression_level = 0;

  Shape ShapeOf(const NewVariable& variable) const {
    Shape shape;
    for (const size_t dimension : variable.dimensions) shape.push_back(dimensions[dimension].size);
    return shape;
  }
};

// Writes a dataset to the local disk. Its errors leave the path to the caller.
class ArrayWriter {
 public:
  virtual ~ArrayWriter() = default;

  // `box` is one chunk, clipped to the shape on no axis after one that is longer than 1. Thread-safe.
  virtual void Write(size_t variable, const Box& box, const uint8_t* elements) = 0;

  virtual void Close() = 0;
};

// `dataset` must outlive the writer.
using MakeArrayWriter = std::unique_ptr<ArrayWriter> (*)(const std::string& local_path, const NewDataset& dataset);

}  // namespace beacon
