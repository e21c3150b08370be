#include "export/column.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "common/vectorized.h"

namespace beacon {

void ColumnMeaning::KeepWhatIsAlsoIn(const ColumnMeaning& other) {
  is_attribute &= other.is_attribute;
  std::erase_if(attributes, [&](const auto& own) {
    return !other.attributes.contains(own.first) || other.attributes.at(own.first) != own.second;
  });
}

void ColumnValues::SetText(size_t row, std::string_view text) {
  auto* spans = elements.as<TextSpan>();
  if (row > 0 && Text(row - 1) == text) {
    spans[row] = spans[row - 1];
    return;
  }
  if (characters.size() + text.size() > UINT32_MAX) throw Error("a batch of rows has more than 4 GiB of text");
  spans[row] = {static_cast<uint32_t>(characters.size()), static_cast<uint32_t>(text.size())};
  characters += text;
}

std::string_view ColumnValues::Text(size_t row) const {
  const TextSpan span = elements.as<TextSpan>()[row];
  return {characters.data() + span.offset, span.size};
}

ColumnSummary ColumnSummary::Of(const ExportColumn& column, const ColumnValues& values, size_t rows) {
  ColumnSummary summary{.has_nulls = !values.is_null.empty(), .common_ticks = column.ticks_per_day};
  if (column.type == ElementType::kText) {
    for (const TextSpan& span : std::span(values.elements.as<TextSpan>(), rows)) {
      summary.longest_text = std::max<uint64_t>(summary.longest_text, span.size);
      summary.text_bytes += span.size;
    }
  } else if (column.ticks_per_day != 0) {
    int64_t previous = 0;
    for (const int64_t ticks : std::span(values.elements.as<int64_t>(), rows)) {
      if (std::exchange(previous, ticks) != ticks && ticks % summary.common_ticks != 0)
        summary.common_ticks = std::gcd(summary.common_ticks, ticks);
    }
  } else if (IsInteger(column.type)) {
    VisitNumber(column.type, [&]<typename T>(T) {
      const auto [low, high] = Vectorized([numbers = std::span(values.elements.as<T>(), rows)] {
        std::pair extremes(std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest());
        for (const T number : numbers) extremes = {std::min(extremes.first, number), std::max(extremes.second, number)};
        return extremes;
      });
      summary.min = low;
      summary.max = high;
    });
  }
  return summary;
}

void ColumnSummary::Add(const ColumnSummary& other) {
  has_nulls |= other.has_nulls;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  longest_text = std::max(longest_text, other.longest_text);
  text_bytes += other.text_bytes;
  common_ticks = std::gcd(common_ticks, other.common_ticks);
}

}  // namespace beacon
