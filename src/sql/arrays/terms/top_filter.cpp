#include "sql/arrays/terms/top_filter.h"

#include <algorithm>
#include <queue>

namespace beacon {
namespace {

class TopFilter final : public ConditionTerm {
 public:
  TopFilter(const TermContext& context, const TopOrder& order, const duckdb::Expression& key)
      : rows_(context.rows), order_(order), key_(CompileNumber(context, key)), best_(ComesFirst{order.is_descending}) {}

  const uint8_t* Filter(const uint8_t* wanted) override {
    const size_t count = rows_.size();
    const Numbers keys = key_->Evaluate(wanted);
    const double* values = AsDoubles(keys, count, values_);
    const uint8_t* contenders = Both(wanted, keys.present, count, present_);
    if (best_.size() < order_.rows) {
      Enter(values, contenders, count);
      return wanted;
    }
    // Rows that tie with the last may still win on a later key.
    const double* first = order_.is_descending ? bound_.data() : values;
    const double* second = order_.is_descending ? values : bound_.data();
    Compare(Comparison::kLessOrEqual, first, second, contenders, count, passed_.data());
    if (AnyRow(passed_.data(), count)) Enter(values, passed_.data(), count);
    if (!order_.has_nulls_first) return passed_.data();
    return OnlyFirst(wanted, OnlyFirst(contenders, passed_.data(), count, passed_), count, passed_);
  }

 private:
  struct ComesFirst {
    bool is_descending;

    bool operator()(double a, double b) const { return is_descending ? SqlLess(b, a) : SqlLess(a, b); }
  };

  void Enter(const double* values, const uint8_t* mask, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      const bool is_full = best_.size() == order_.rows;
      if (mask[i] == 0 || (is_full && !ComesFirst{order_.is_descending}(values[i], best_.top()))) continue;
      if (is_full) best_.pop();
      best_.push(values[i]);
    }
    if (!best_.empty()) bound_.fill(best_.top());
  }

  const TileColumns& rows_;
  TopOrder order_;
  std::unique_ptr<NumberTerm> key_;
  std::priority_queue<double, std::vector<double>, ComesFirst> best_;  // The last of them is on top.
  BatchOf<double> values_;
  BatchOf<double> bound_;
  RowMask present_;
  RowMask passed_;
};

}  // namespace

std::unique_ptr<ConditionTerm> MakeTopFilter(const TermContext& context, const TopOrder& order,
                                             const duckdb::Expression& key) {
  return std::make_unique<TopFilter>(context, order, key);
}

}  // namespace beacon
