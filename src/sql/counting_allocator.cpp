#include "sql/counting_allocator.h"

#include <atomic>
#include <utility>

#include "duckdb/common/allocator.hpp"
#include "duckdb/common/exception.hpp"
#include "duckdb/common/helper.hpp"

namespace beacon {
namespace {

using duckdb::Allocator;
using duckdb::data_ptr_t;
using duckdb::idx_t;
using duckdb::PrivateAllocatorData;

// Smaller ones are every query's vectors, which must not fail because another query is at the limit.
constexpr idx_t kCountedBytes = 1 << 20;

std::atomic<uint64_t> limit = UINT64_MAX;
std::atomic<uint64_t> used = 0;

uint64_t Counted(idx_t size) { return size >= kCountedBytes ? size : 0; }

void Reserve(idx_t size) {
  if (Counted(size) == 0 || used.fetch_add(size) + size <= limit) return;
  used -= size;
  throw duckdb::OutOfMemoryException("the lists or strings of the query are larger than the memory limit");
}

data_ptr_t Allocate(PrivateAllocatorData* data, idx_t size) {
  Reserve(size);
  return Allocator::DefaultAllocate(data, size);
}

void Free(PrivateAllocatorData* data, data_ptr_t memory, idx_t size) {
  Allocator::DefaultFree(data, memory, size);
  if (Counted(size) > 0) used -= size;
}

data_ptr_t Reallocate(PrivateAllocatorData* data, data_ptr_t memory, idx_t old_size, idx_t size) {
  Reserve(size);
  used -= Counted(old_size);
  return Allocator::DefaultReallocate(data, memory, old_size, size);
}

}  // namespace

void LimitLargeAllocations(uint64_t bytes) { limit = bytes; }

duckdb::unique_ptr<Allocator> MakeCountingAllocator() {
  // What the old one has allocated goes back to it.
  [[gnu::used]] static const auto* const old = new duckdb::shared_ptr<Allocator>(std::exchange(
      Allocator::DefaultAllocatorReference(), duckdb::make_shared_ptr<Allocator>(Allocate, Free, Reallocate, nullptr)));
  return duckdb::make_uniq<Allocator>(Allocate, Free, Reallocate, nullptr);
}

}  // namespace beacon
