#include "export/spool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace beacon {
namespace {

bool Repeats(Bytes bytes, size_t period) {
  return std::memcmp(bytes.data(), bytes.data() + period, bytes.size() - period) == 0;
}

}  // namespace

Spool::Spool(const std::string& local_path, uint64_t memory_bytes) : file_(local_path) {
  unlink(local_path.c_str());
  // Faulting small pages in takes longer than filling them.
  constexpr size_t kHugePage = 2 << 20;
  size_t size = memory_.Reset(memory_bytes).size();
  void* start = memory_.data();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size - (size % kHugePage), MADV_HUGEPAGE);
}

uint64_t Spool::Append(Bytes bytes) {
  const uint64_t offset = size_.fetch_add(bytes.size());
  const size_t held = offset < memory_.size() ? std::min(bytes.size(), memory_.size() - offset) : 0;
  if (held > 0) std::memcpy(memory_.data() + offset, bytes.data(), held);
  if (held < bytes.size()) file_.Write(offset + held - memory_.size(), bytes.subspan(held));
  return offset;
}

void Spool::Read(uint64_t offset, MutableBytes out) const {
  const size_t held = offset < memory_.size() ? std::min(out.size(), memory_.size() - offset) : 0;
  if (held > 0) std::memcpy(out.data(), memory_.data() + offset, held);
  if (held < out.size()) file_.Read(offset + held - memory_.size(), out.subspan(held));
}

Spool::Part Spool::Put(ElementType type, const ColumnValues& values, size_t rows) {
  Part part{.value_size = ValueSize(type), .is_text = type == ElementType::kText};
  part.is_constant = Repeats(values.elements.bytes().first(rows * part.value_size), part.value_size) &&
                     (values.is_null.empty() || Repeats(values.is_null, 1));
  const size_t stored = part.is_constant ? 1 : rows;
  part.elements = Append(values.elements.bytes().first(stored * part.value_size));
  part.characters = Append(AsBytes(values.characters));
  if (!values.is_null.empty()) part.nulls = Append(std::span(values.is_null).first(stored));
  return part;
}

void Spool::Get(const Part& part, IndexRange rows, ColumnValues& out) const {
  const IndexRange stored = part.is_constant ? IndexRange{0, 1} : rows;
  const MutableBytes elements = out.elements.Reset(rows.size() * part.value_size);
  Read(part.elements + (stored.begin * part.value_size), elements.first(stored.size() * part.value_size));
  out.is_null.resize(part.nulls ? stored.size() : 0);
  if (part.nulls) {
    Read(*part.nulls + stored.begin, out.is_null);
    out.is_null.resize(rows.size(), out.is_null[0]);
  }
  if (part.is_text) {
    const std::span spans(out.elements.as<TextSpan>(), stored.size());
    const uint32_t start = spans.front().offset;
    out.characters.resize(spans.back().offset + spans.back().size - start);
    Read(part.characters + start, {reinterpret_cast<uint8_t*>(out.characters.data()), out.characters.size()});
    for (TextSpan& span : spans) span.offset -= start;
  }
  for (size_t done = stored.size() * part.value_size; done < elements.size(); done *= 2) {
    std::memcpy(elements.data() + done, elements.data(), std::min(done, elements.size() - done));
  }
}

}  // namespace beacon
