#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>

#include "common/arrow_status.h"
#include "tables/modules/arrow/ipc_reader.h"

namespace beacon {
namespace {

std::shared_ptr<arrow::KeyValueMetadata> MetadataOf(const KeyValues& pairs) {
  auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : pairs) metadata->Append(key, value);
  return metadata;
}

std::shared_ptr<arrow::Schema> Annotated(ArrowSchema& schema, const SchemaNotes& notes) {
  arrow::FieldVector fields = Take(arrow::ImportSchema(&schema))->fields();
  for (size_t i = 0; i < notes.of_columns.size(); ++i) {
    if (!notes.of_columns[i].empty()) fields.at(i) = fields.at(i)->WithMergedMetadata(MetadataOf(notes.of_columns[i]));
  }
  return arrow::schema(fields, MetadataOf(notes.of_table));
}

class Writer final : public IpcWriter {
 public:
  Writer(const std::string& path, std::shared_ptr<arrow::Schema> schema, const IpcOptions& wanted)
      : schema_(std::move(schema)), file_(Take(arrow::io::FileOutputStream::Open(path))) {
    auto options = arrow::ipc::IpcWriteOptions::Defaults();
    options.use_threads = false;
    if (!wanted.compression.empty()) {
      options.codec = Take(arrow::util::Codec::Create(wanted.compression == "lz4" ? arrow::Compression::LZ4_FRAME
                                                                                  : arrow::Compression::ZSTD));
    }
    writer_ = Take(wanted.is_stream ? arrow::ipc::MakeStreamWriter(file_, schema_, options)
                                    : arrow::ipc::MakeFileWriter(file_, schema_, options));
  }

  void Write(ArrowArray& batch) override {
    Check(writer_->WriteRecordBatch(*Take(arrow::ImportRecordBatch(&batch, schema_))));
  }

  void Close() override {
    Check(writer_->Close());
    Check(file_->Close());
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

class Library final : public ArrowLibrary {
 public:
  std::unique_ptr<IpcReader> OpenIpc(std::shared_ptr<const File> file) const override {
    return MakeIpcReader(std::move(file));
  }

  std::unique_ptr<IpcWriter> CreateIpc(const std::string& local_path, ArrowSchema& schema, const SchemaNotes& notes,
                                       const IpcOptions& options) const override {
    return std::make_unique<Writer>(local_path, Annotated(schema, notes), options);
  }

  std::string Serialize(ArrowSchema& schema, const SchemaNotes& notes) const override {
    return Take(arrow::ipc::SerializeSchema(*Annotated(schema, notes)))->ToString();
  }
};

}  // namespace
}  // namespace beacon

const beacon::ArrowLibrary* BeaconArrowLibrary() {
  static const beacon::Library library;
  return &library;
}
