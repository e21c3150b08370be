#include "tables/modules/arrow/ipc_reader.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/float16.h>
#include <arrow/util/future.h>
#include <deque>

#include <algorithm>
#include <mutex>

#include "common/arrow_status.h"
#include "common/io_threads.h"
#include "common/text.h"

namespace beacon {
namespace {

namespace ipc = arrow::ipc;
using Batch = std::shared_ptr<arrow::RecordBatch>;

// The bytes of a file from some offset on.
// NOLINTNEXTLINE(misc-multiple-inheritance): the bases are Arrow's.
class Input final : public arrow::io::RandomAccessFile {
 public:
  explicit Input(std::shared_ptr<const File> file, uint64_t start = 0)
      : file_(std::move(file)), start_(std::min(start, file_->size())) {}

  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, void* out) override try {
    size = Available(offset, size);
    if (size > 0) file_->Read(start_ + offset, {static_cast<uint8_t*>(out), static_cast<size_t>(size)});
    return size;
  } catch (const std::exception& error) {  // It may be on a thread of Arrow's, where that would end the process.
    return arrow::Status::IOError(error.what());
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(Available(offset, size)));
    ARROW_RETURN_NOT_OK(ReadAt(offset, buffer->size(), buffer->mutable_data()));
    return buffer;
  }

  // Arrow reads chosen columns on threads of its own, which is only worth it far away.
  arrow::Future<std::shared_ptr<arrow::Buffer>> ReadAsync(const arrow::io::IOContext& context, int64_t offset,
                                                          int64_t size) override {
    return file_->is_remote() ? RandomAccessFile::ReadAsync(context, offset, size) : ReadAt(offset, size);
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override { return ReadAt(Advance(size), size, out); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override { return ReadAt(Advance(size), size); }
  arrow::Result<int64_t> GetSize() override { return static_cast<int64_t>(file_->size() - start_); }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

 private:
  int64_t Available(int64_t offset, int64_t size) const {
    const auto total = static_cast<int64_t>(file_->size() - start_);
    return offset < 0 || offset > total ? 0 : std::clamp<int64_t>(size, 0, total - offset);
  }

  int64_t Advance(int64_t size) { return std::exchange(position_, position_ + Available(position_, size)); }

  std::shared_ptr<const File> file_;
  uint64_t start_;
  int64_t position_ = 0;
};

// DuckDB has no half floats.
std::shared_ptr<arrow::Array> Widened(const std::shared_ptr<arrow::Array>& array) {
  if (array->type_id() != arrow::Type::HALF_FLOAT) return array;
  const auto& halves = static_cast<const arrow::HalfFloatArray&>(*array);
  const std::shared_ptr<arrow::Buffer> floats =
      Take(arrow::AllocateBuffer((array->offset() + array->length()) * static_cast<int64_t>(sizeof(float))));
  for (int64_t i = 0; i < array->length(); ++i) {
    floats->mutable_data_as<float>()[array->offset() + i] = arrow::util::Float16::FromBits(halves.Value(i)).ToFloat();
  }
  return std::make_shared<arrow::FloatArray>(array->length(), floats, array->null_bitmap(), array->null_count(),
                                             array->offset());
}

// Arrow checks the encoding of each text in turn, which is needless if all their bytes are ASCII.
void Validate(const arrow::RecordBatch& batch) {
  Check(batch.Validate());
  for (std::shared_ptr<arrow::ArrayData> column : batch.column_data()) {
    const arrow::Type::type type = column->type->id();
    if (arrow::is_string(type) && column->buffers[2] && IsAscii(std::string_view(*column->buffers[2]))) {
      column = column->Copy();
      column->type = type == arrow::Type::STRING ? arrow::binary() : arrow::large_binary();
    }
    Check(arrow::MakeArray(column)->ValidateFull());
  }
}

class Reader : public IpcReader {
 public:
  void ExportSchema(ArrowSchema& out) const override {
    arrow::FieldVector fields = schema_->fields();
    for (auto& field : fields) {
      if (field->type()->id() == arrow::Type::HALF_FLOAT) field = field->WithType(arrow::float32());
    }
    Check(arrow::ExportSchema(arrow::Schema(fields), &out));
  }

  void Select(const std::vector<int>& columns) override {
    std::vector<int>& included = options_.included_fields;
    included = columns;
    std::ranges::sort(included);
    for (const int column : columns)
      order_.push_back(static_cast<int>(std::ranges::lower_bound(included, column) - included.begin()));
    // To Arrow, no columns mean all. The narrowest tells the number of rows as well.
    const auto width = [](const auto& field) { return static_cast<unsigned>(field->type()->bit_width()); };
    if (included.empty())
      included.push_back(
          static_cast<int>(std::ranges::min_element(schema_->fields(), {}, width) - schema_->fields().begin()));
  }

 protected:
  Reader() { options_.use_threads = false; }

  void Export(const Batch& batch, ArrowArray& out) const {
    Validate(*batch);
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const int column : order_) {
      arrays.push_back(Widened(batch->column(column)));
      fields.push_back(arrow::field("", arrays.back()->type()));
    }
    Check(arrow::ExportRecordBatch(*arrow::RecordBatch::Make(arrow::schema(fields), batch->num_rows(), arrays), &out));
  }

  void SetSchema(std::shared_ptr<arrow::Schema> schema) { schema_ = std::move(schema); }
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  const ipc::IpcReadOptions& options() const { return options_; }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  ipc::IpcReadOptions options_ = ipc::IpcReadOptions::Defaults();
  std::vector<int> order_;
};

// The format with a footer. Arrow's reader is not thread-safe, so each thread borrows one.
class FileReader final : public Reader {
 public:
  explicit FileReader(std::shared_ptr<const File> file) : file_(std::move(file)) {
    const auto reader = Open();
    SetSchema(reader->schema());
    batch_count_ = reader->num_record_batches();
  }

  Load Next() override {
    if (next_ == batch_count_) return nullptr;
    if (!file_->is_remote()) return [this, number = next_++](ArrowArray& out) { Export(Read(number), out); };
    if (fetched_.empty()) FetchSeveral();
    Load load = [this, batch = std::move(fetched_.front())](ArrowArray& out) { Export(batch, out); };
    fetched_.pop_front();
    ++next_;
    return load;
  }

  double progress() const override { return static_cast<double>(next_) / std::max(batch_count_, 1); }

 private:
  std::shared_ptr<ipc::RecordBatchFileReader> Open() const {
    return Take(ipc::RecordBatchFileReader::Open(std::make_shared<Input>(file_), options()));
  }

  Batch Read(int number) {
    std::unique_lock lock(mutex_);
    std::shared_ptr<ipc::RecordBatchFileReader> reader;
    if (!idle_.empty()) {
      reader = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    if (!reader) reader = Open();
    Batch batch = Take(reader->ReadRecordBatch(number));
    lock.lock();
    idle_.push_back(std::move(reader));
    return batch;
  }

  // Each takes two round trips: for its header, and for the chosen columns.
  void FetchSeveral() {
    constexpr int64_t kBytes = 64 << 20;
    constexpr int64_t kMostBatches = 32;
    fetched_.resize(
        std::min<int64_t>(std::clamp<int64_t>(kBytes / largest_batch_, 1, kMostBatches), batch_count_ - next_));
    ForEachOnIoThreads(fetched_.size(), [&](size_t i) { fetched_[i] = Read(next_ + static_cast<int>(i)); });
    largest_batch_ = 1;
    for (const Batch& batch : fetched_) largest_batch_ = std::max(largest_batch_, arrow::util::TotalBufferSize(*batch));
  }

  std::shared_ptr<const File> file_;
  std::deque<Batch> fetched_;
  int64_t largest_batch_ = INT64_MAX;  // Of those that were fetched last.
  int batch_count_ = 0;
  int next_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<ipc::RecordBatchFileReader>> idle_;
};

// The format without one. Unless its batches depend on dictionaries, only their headers are read in turn.
class StreamReader final : public Reader {
 public:
  explicit StreamReader(std::shared_ptr<const File> file) : file_(std::move(file)) {
    const std::optional<Header> first = NextHeader();
    if (!first) throw Error("it has no schema");
    const auto stored = Take(ipc::ReadSchema(*first->message, &memo_));
    is_sequential_ = memo_.fields().num_dicts() > 0 || !stored->is_native_endian();
    SetSchema(stored->WithEndianness(arrow::Endianness::Native));
  }

  Load Next() override {
    if (is_sequential_) {
      if (!sequence_) sequence_ = Take(ipc::RecordBatchStreamReader::Open(input_, options()));
      const Batch batch = Take(sequence_->Next());
      offset_ = Take(input_->Tell());
      return batch ? Load([this, batch](ArrowArray& out) { Export(batch, out); }) : nullptr;
    }
    const std::optional<Header> header = NextHeader();
    if (!header) return nullptr;
    if (header->message->type() != ipc::MessageType::RECORD_BATCH)
      throw Error("found another message where a batch should be");
    return [this, header = *header](ArrowArray& out) {
      Input body(file_, header.body_offset);
      Export(Take(ipc::ReadRecordBatch(*header.message->metadata(), schema(), &memo_, options(), &body)), out);
    };
  }

  double progress() const override { return static_cast<double>(offset_) / static_cast<double>(file_->size()); }

 private:
  struct Header {
    std::shared_ptr<ipc::Message> message;
    uint64_t body_offset;
  };

  uint32_t NextWord() {
    uint32_t word = 0;
    file_->Read(std::exchange(offset_, offset_ + sizeof(word)), {reinterpret_cast<uint8_t*>(&word), sizeof(word)});
    return word;
  }

  std::optional<Header> NextHeader() {
    if (offset_ == file_->size()) return std::nullopt;
    uint32_t size = NextWord();
    if (size == UINT32_MAX) size = NextWord();  // Streams before version 0.15 lack this marker.
    if (size == 0) return std::nullopt;
    file_->CheckRange({offset_, size});
    Header header{Take(ipc::Message::Open(Take(input_->ReadAt(static_cast<int64_t>(offset_), size)), nullptr)),
                  offset_ + size};
    const auto body_size = static_cast<uint64_t>(header.message->body_length());
    file_->CheckRange({header.body_offset, body_size});
    offset_ = header.body_offset + body_size;
    return header;
  }

  std::shared_ptr<const File> file_;
  std::shared_ptr<Input> input_ = std::make_shared<Input>(file_);
  uint64_t offset_ = 0;
  ipc::DictionaryMemo memo_;
  bool is_sequential_ = false;
  std::shared_ptr<ipc::RecordBatchStreamReader> sequence_;
};

}  // namespace

std::unique_ptr<IpcReader> MakeIpcReader(std::shared_ptr<const File> file) {
  const std::string start = Take(Input(file).ReadAt(0, 6))->ToString();
  if (start.starts_with("FEA1"))
    throw Error("it is in Feather version 1, which is not Arrow; write it again as version 2");
  return WithErrorContext([] { return "not a readable Arrow file"; },
                          [&]() -> std::unique_ptr<IpcReader> {
                            if (start == "ARROW1") return std::make_unique<FileReader>(std::move(file));
                            return std::make_unique<StreamReader>(std::move(file));
                          });
}

}  // namespace beacon
