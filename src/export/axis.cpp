#include "export/axis.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <vector>

namespace beacon {
namespace {

template <typename Value>
class SortedAxis final : public ExportAxis {
 public:
  explicit SortedAxis(std::string name) : name_(std::move(name)) {}

  void Add(const ColumnValues& values, size_t rows) override {
    if (!values.is_null.empty())
      throw Error("the dimension column '{}' has a NULL, which is no place on a grid", name_);
    size_t index = 0;
    for (size_t row = 0; row < rows; ++row) {
      const auto value = At(values, row);
      if (Find(value, index) || (!new_.empty() && new_.back() == value)) continue;
      if constexpr (std::is_floating_point_v<Value>) {
        if (std::isnan(value)) throw Error("the dimension column '{}' has a NaN, which is no place on a grid", name_);
      }
      new_.emplace_back(value);
      if (new_.size() > known_.size()) Finish();
    }
    // Otherwise the same few values could be missed again and again.
    if (new_.size() > known_.size() / 16) Finish();
  }

  void Finish() override {
    std::ranges::sort(new_);
    const auto middle = known_.insert(known_.end(), new_.begin(), new_.end());
    std::ranges::inplace_merge(known_, middle);
    known_.erase(std::ranges::unique(known_).begin(), known_.end());
    new_.clear();
  }

  uint64_t size() const override { return known_.size(); }

  void Place(const ColumnValues& values, std::span<uint64_t> cells) const override {
    size_t index = 0;
    for (size_t row = 0; row < cells.size(); ++row) {
      Find(At(values, row), index);
      cells[row] = (cells[row] * known_.size()) + index;
    }
  }

  ColumnValues Values() const override {
    ColumnValues values;
    values.elements.Reset(known_.size() * (kIsText ? sizeof(TextSpan) : sizeof(Value)));
    for (size_t i = 0; i < known_.size(); ++i) {
      if constexpr (kIsText) {
        values.SetText(i, known_[i]);
      } else {
        values.elements.as<Value>()[i] = known_[i];
      }
    }
    return values;
  }

  std::string Describe(uint64_t index) const override { return std::format("{}", known_.at(index)); }

 private:
  static constexpr bool kIsText = std::is_same_v<Value, std::string>;

  static auto At(const ColumnValues& values, size_t row) {
    if constexpr (kIsText) {
      return values.Text(row);
    } else {
      return values.elements.as<Value>()[row];
    }
  }

  // The rows of a grid mostly stay at `index`, or go on to the next.
  template <typename Key>
  bool Find(const Key& value, size_t& index) const {
    if (index < known_.size() && known_[index] == value) return true;
    ++index;
    if (index < known_.size() && known_[index] == value) return true;
    index = std::lower_bound(known_.begin(), known_.end(), value) - known_.begin();  // NOLINT(modernize-use-ranges)
    return index < known_.size() && known_[index] == value;
  }

  std::string name_;
  std::vector<Value> known_;
  std::vector<Value> new_;
};

}  // namespace

std::unique_ptr<ExportAxis> ExportAxis::For(const ExportColumn& column) {
  if (column.type == ElementType::kText) return std::make_unique<SortedAxis<std::string>>(column.name);
  return VisitNumber(column.type, [&]<typename T>(T) -> std::unique_ptr<ExportAxis> {
    return std::make_unique<SortedAxis<T>>(column.name);
  });
}

}  // namespace beacon
