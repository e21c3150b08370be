#pragma once

#include "tables/csv/layout.h"
#include "tables/text/text_stream.h"

namespace beacon {

// The data rows of a CSV file, without the blank ones that spreadsheets write as `;;;`. Where the layout has no one
// line end, they all become line feeds.
TextStream PlainRows(TextStream file, const CsvLayout& layout);

}  // namespace beacon
