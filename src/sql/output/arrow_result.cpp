#include "sql/output/arrow_result.h"

#include <cerrno>
#include <map>
#include <utility>

#include "common/error.h"
#include "duckdb/common/arrow/arrow_appender.hpp"
#include "duckdb/common/arrow/arrow_converter.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/table/arrow/arrow_duck_schema.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "sql/output/arrow_texts.h"
#include "sql/output/export_expression.h"

namespace beacon {
namespace {

// A batch ends at whichever comes first.
constexpr size_t kBatchRows = size_t{1} << 16;
constexpr size_t kBatchBytes = size_t{4} << 20;

// About the bytes that `count` rows of `values` take in Arrow, which repeats what a constant or dictionary shares.
size_t FlatSize(duckdb::Vector& values, size_t count) {
  size_t bytes = count * duckdb::GetTypeIdSize(values.GetType().InternalType());
  switch (values.GetType().InternalType()) {
    case duckdb::PhysicalType::VARCHAR: {
      duckdb::UnifiedVectorFormat unified;
      values.ToUnifiedFormat(count, unified);
      const auto* strings = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(unified);
      for (size_t row = 0; row < count; ++row) {
        const size_t index = unified.sel->get_index(row);
        if (unified.validity.RowIsValid(index)) bytes += strings[index].GetSize();
      }
      return bytes;
    }
    case duckdb::PhysicalType::LIST:
      values.Flatten(count);
      return bytes + FlatSize(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
    case duckdb::PhysicalType::ARRAY:
      values.Flatten(count);
      return FlatSize(duckdb::ArrayVector::GetEntry(values), count * duckdb::ArrayType::GetSize(values.GetType()));
    case duckdb::PhysicalType::STRUCT:
      values.Flatten(count);
      for (const auto& field : duckdb::StructVector::GetEntries(values)) bytes += FlatSize(*field, count);
      return bytes;
    default:
      return bytes;
  }
}

duckdb::vector<duckdb::LogicalType> ExportTypes(const ResultShape& shape) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const duckdb::LogicalType& type : shape.types) types.push_back(ExportType(type));
  return types;
}

class ArrowEncoder final : public Encoder {
 public:
  ArrowEncoder(duckdb::ClientContext& context, const ResultShape& shape)
      : context_(context), types_(ExportTypes(shape)), executor_(context) {
    for (size_t i = 0; i < types_.size(); ++i) {
      ExpressionPointer column =
          Exported(context, duckdb::make_uniq<duckdb::BoundReferenceExpression>(shape.types[i], i));
      if (shape.quotes_names && types_[i] == duckdb::LogicalType::VARCHAR)
        column = Unmarked(context, std::move(column));
      executor_.AddExpression(*column);
      columns_.push_back(std::move(column));
    }
    exported_.Initialize(context, types_);
    const duckdb::ClientProperties properties = context.GetClientProperties();
    if (properties.produce_arrow_string_view || properties.arrow_offset_size != duckdb::ArrowOffsetSize::REGULAR)
      return;
    for (size_t i = 0; i < types_.size(); ++i) {
      if (types_[i] != duckdb::LogicalType::VARCHAR) continue;
      texts_.try_emplace(i);
      types_[i] = duckdb::LogicalType::SQLNULL;
    }
  }

  void Encode(duckdb::DataChunk& rows, const Emit& emit) override {
    exported_.Reset();
    executor_.Execute(rows, exported_);
    size_t bytes = 0;
    for (size_t i = 0; i < types_.size(); ++i) {
      const auto texts = texts_.find(i);
      bytes += texts != texts_.end() ? texts->second.Append(exported_.data[i], rows.size())
                                     : FlatSize(exported_.data[i], rows.size());
    }
    if (!batch_) {
      batch_.emplace(types_, rows.size(), context_.GetClientProperties(),
                     duckdb::ArrowTypeExtensionData::GetExtensionTypes(context_, types_));
    }
    batch_->Append(exported_, 0, rows.size(), rows.size());
    bytes_ += bytes;
    if (batch_->RowCount() >= kBatchRows || bytes_ >= kBatchBytes) Flush(emit);
  }

  void Flush(const Emit& emit) override {
    if (!batch_) return;
    Piece piece{.bytes = std::exchange(bytes_, 0)};
    piece.batch.arrow_array = batch_->Finalize();
    batch_.reset();
    for (auto& [column, texts] : texts_) {
      ArrowArray& child = *piece.batch.arrow_array.children[column];
      child.release(&child);
      child = texts.FinishBatch();
    }
    emit(std::move(piece));
  }

 private:
  duckdb::ClientContext& context_;
  duckdb::vector<duckdb::LogicalType> types_;  // The appender's. It only keeps the places of `texts_`, as NULL.
  std::map<size_t, ArrowTexts> texts_;
  std::vector<ExpressionPointer> columns_;
  duckdb::ExpressionExecutor executor_;
  duckdb::DataChunk exported_;
  std::optional<duckdb::ArrowAppender> batch_;
  size_t bytes_ = 0;
};

struct Stream {
  std::unique_ptr<RunningStatement> statement;
  std::optional<Piece> first_piece;
  std::string error;
};

Stream& StreamOf(ArrowArrayStream* stream) { return *static_cast<Stream*>(stream->private_data); }

// No exception may cross the C interface. After one, the stream stays failed.
template <typename Work>
int ReturningErrno(Stream& stream, Work work) {
  if (!stream.error.empty()) return EIO;
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    stream.error = error.what();
    return static_cast<int>(CauseOf(error));
  }
}

int GetSchema(ArrowArrayStream* handle, ArrowSchema* out) {
  Stream& stream = StreamOf(handle);
  return ReturningErrno(stream, [&] {
    const ResultShape shape = stream.statement->shape().value_or(ResultShape());
    stream.statement->WithContext([&](duckdb::ClientContext& context) { ExportSchema(context, shape, *out); });
  });
}

int GetNext(ArrowArrayStream* handle, ArrowArray* out) {
  Stream& stream = StreamOf(handle);
  return ReturningErrno(stream, [&] {
    std::optional<Piece> piece = stream.first_piece ? std::exchange(stream.first_piece, {}) : stream.statement->Next();
    *out = piece ? std::exchange(piece->batch.arrow_array, {}) : ArrowArray{};
  });
}

const char* GetLastError(ArrowArrayStream* handle) { return StreamOf(handle).error.c_str(); }

void Release(ArrowArrayStream* handle) {
  const std::unique_ptr<Stream> stream(&StreamOf(handle));
  handle->release = nullptr;
}

}  // namespace

void ExportSchema(duckdb::ClientContext& context, const ResultShape& shape, ArrowSchema& out) {
  duckdb::ClientProperties properties = context.GetClientProperties();
  duckdb::ArrowConverter::ToArrowSchema(&out, ExportTypes(shape), shape.names, properties);
}

EncoderFactory ArrowEncoders() {
  return [](duckdb::ClientContext& context, const ResultShape& shape) {
    return std::make_unique<ArrowEncoder>(context, shape);
  };
}

void ExportArrowResult(std::unique_ptr<RunningStatement> statement, ArrowArrayStream& out) {
  auto stream = std::make_unique<Stream>();
  stream->first_piece = statement->Next();
  stream->statement = std::move(statement);
  out = {.get_schema = GetSchema,
         .get_next = GetNext,
         .get_last_error = GetLastError,
         .release = Release,
         .private_data = stream.release()};
}

}  // namespace beacon
