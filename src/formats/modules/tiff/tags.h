#pragma once

#include <span>
#include <string>
#include <vector>

#include "array/dataset.h"
#include "formats/modules/tiff/layout.h"

// Tags as attributes.
namespace beacon::tiff {

// NULL if the text is empty.
Attribute TextTag(std::string name, std::string text);
Attribute NumberTag(std::string name, std::span<const double> numbers);

// The nodata value, in the bands' type if that can hold it. It has no values if the file gives none.
Attribute ReadNodata(const Handle& handle, const Layout& layout);

// Appends to the attributes of the file and of each band. Names that they have already are not used again.
void AddTags(const Handle& handle, const Layout& layout, std::vector<Attribute>& file, std::span<Variable> bands);

}  // namespace beacon::tiff
