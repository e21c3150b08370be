#include "sql/arrays/reduce/key_dictionary.h"

#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/execution/aggregate_hashtable.hpp"
#include "duckdb/function/aggregate/distributive_functions.hpp"
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "scan/reduce/group_space.h"

namespace beacon {

// The table's one aggregate is never computed. Its state, a zeroed int64, is where each row's id + 1 is kept.
KeyDictionary::KeyDictionary(duckdb::ClientContext& context, const duckdb::vector<duckdb::LogicalType>& types) {
  duckdb::BoundAggregateExpression count(duckdb::CountStarFun::GetFunction(), {}, nullptr, nullptr,
                                         duckdb::AggregateType::NON_DISTINCT);
  table_ = std::make_unique<duckdb::GroupedAggregateHashTable>(
      context, duckdb::BufferAllocator::Get(context), types, duckdb::vector<duckdb::LogicalType>{},
      duckdb::vector<duckdb::BoundAggregateExpression*>{&count}, 2 * STANDARD_VECTOR_SIZE);
  values_.Initialize(duckdb::Allocator::DefaultAllocator(), types);
}

KeyDictionary::~KeyDictionary() = default;

void KeyDictionary::Number(duckdb::DataChunk& keys, bool add, std::vector<uint32_t>& ids) {
  duckdb::Vector addresses(duckdb::LogicalType::POINTER);
  table_->FindOrCreateGroups(keys, addresses);
  auto* rows = duckdb::FlatVector::GetData<duckdb::data_ptr_t>(addresses);
  duckdb::SelectionVector new_rows(keys.size());
  size_t new_count = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    duckdb::data_ptr_t state = rows[i] + table_->GetLayout().GetAggrOffset();
    if (add && duckdb::Load<uint64_t>(state) == 0) {
      new_rows.set_index(new_count++, i);
      duckdb::Store<uint64_t>(size() + new_count, state);
    }
    const auto number = duckdb::Load<uint64_t>(state);
    ids.push_back(number == 0 ? kNoId : number - 1);
  }
  if (new_count != 0) values_.Append(keys, true, &new_rows, new_count);
}

duckdb::buffer_ptr<duckdb::VectorChildBuffer> KeyDictionary::Values(size_t key) {
  auto values = duckdb::DictionaryVector::CreateReusableDictionary(values_.data[key].GetType(), size());
  duckdb::VectorOperations::Copy(values_.data[key], values->data, size(), 0, 0);
  return values;
}

}  // namespace beacon
