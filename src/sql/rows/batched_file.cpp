#include "sql/rows/batched_file.h"

#include "duckdb/common/multi_file/multi_file_function.hpp"
#include "sql/arrays/bridge.h"
#include "sql/rows/row_table.h"

namespace beacon {
namespace {

using duckdb::BaseFileReaderOptions;
using duckdb::ClientContext;
using duckdb::GlobalTableFunctionState;
using duckdb::MultiFileBindData;
using duckdb::unique_ptr;

struct BatchInHand final : duckdb::LocalTableFunctionState {
  duckdb::shared_ptr<duckdb::BaseFileReader> file;  // Outlives the batch.
  std::unique_ptr<BatchedFile::Batch> batch;
};

struct NoBinding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<NoBinding>(); }
};

// RowReader does what the rest of this interface is for.
struct Interface final : duckdb::MultiFileReaderInterface {
  using MultiFileReaderInterface::CreateReader;
  using MultiFileReaderInterface::GetCardinality;

  static unique_ptr<MultiFileReaderInterface> CreateInterface(ClientContext& /*context*/) {
    return duckdb::make_uniq<Interface>();
  }
  unique_ptr<MultiFileReaderInterface> Copy() override { return duckdb::make_uniq<Interface>(); }

  unique_ptr<BaseFileReaderOptions> InitializeOptions(ClientContext&,
                                                      duckdb::optional_ptr<duckdb::TableFunctionInfo>) override {
    return duckdb::make_uniq<BaseFileReaderOptions>();
  }
  bool ParseCopyOption(ClientContext&, const std::string&, const duckdb::vector<duckdb::Value>&, BaseFileReaderOptions&,
                       duckdb::vector<std::string>&, duckdb::vector<duckdb::LogicalType>&) override {
    return false;
  }
  bool ParseOption(ClientContext&, const std::string&, const duckdb::Value&, duckdb::MultiFileOptions&,
                   BaseFileReaderOptions&) override {
    return false;
  }
  unique_ptr<duckdb::TableFunctionData> InitializeBindData(MultiFileBindData&,
                                                           unique_ptr<BaseFileReaderOptions>) override {
    return duckdb::make_uniq<NoBinding>();
  }
  void BindReader(ClientContext&, duckdb::vector<duckdb::LogicalType>&, duckdb::vector<std::string>&,
                  MultiFileBindData&) override {}
  unique_ptr<GlobalTableFunctionState> InitializeGlobalState(ClientContext&, MultiFileBindData&,
                                                             duckdb::MultiFileGlobalState&) override {
    return duckdb::make_uniq<GlobalTableFunctionState>();
  }
  unique_ptr<duckdb::LocalTableFunctionState> InitializeLocalState(duckdb::ExecutionContext&,
                                                                   GlobalTableFunctionState&) override {
    return duckdb::make_uniq<BatchInHand>();
  }
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(ClientContext&, GlobalTableFunctionState&,
                                                          duckdb::BaseUnionData&, const MultiFileBindData&) override {
    return nullptr;
  }
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(ClientContext&, GlobalTableFunctionState&,
                                                          const duckdb::OpenFileInfo&, duckdb::idx_t,
                                                          const MultiFileBindData&) override {
    return nullptr;
  }

  // A rough count, so that a join builds its table from the smaller side.
  unique_ptr<duckdb::NodeStatistics> GetCardinality(const MultiFileBindData& bind,
                                                    duckdb::idx_t /*file_count*/) override {
    constexpr uint64_t kBytesAValue = 5;
    uint64_t bytes = 0;
    for (const duckdb::OpenFileInfo& file : bind.file_list->Files())
      bytes += file.extended_info->options.at("file_size").GetValue<uint64_t>();
    return duckdb::make_uniq<duckdb::NodeStatistics>((bytes / kBytesAValue / bind.types.size()) + 1);
  }
};

}  // namespace

BatchedFile::BatchedFile(const Inspection& inspection) : BaseFileReader(inspection.file) {
  for (const FileColumn& column : *inspection.columns)
    columns.push_back(duckdb::MultiFileColumnDefinition::CreateFromNameAndType(column.name, column.type));
}

bool BatchedFile::TryInitializeScan(ClientContext& /*context*/, GlobalTableFunctionState& /*global*/,
                                    duckdb::LocalTableFunctionState& local) {
  auto& hand = local.Cast<BatchInHand>();
  hand.batch.reset();
  hand.file = shared_from_this();
  WithDuckDbErrors([&] { NamingTheFile(file.path, [&] { hand.batch = NextBatch(); }); });
  return hand.batch != nullptr;
}

duckdb::AsyncResult BatchedFile::Scan(ClientContext& context, GlobalTableFunctionState& /*global*/,
                                      duckdb::LocalTableFunctionState& local, duckdb::DataChunk& rows) {
  WithDuckDbErrors([&] { NamingTheFile(file.path, [&] { local.Cast<BatchInHand>().batch->Read(context, rows); }); });
  return rows.size() == 0 ? duckdb::SourceResultType::FINISHED : duckdb::SourceResultType::HAVE_MORE_OUTPUT;
}

duckdb::TableFunction BatchedFileFunction() {
  const duckdb::MultiFileFunction<Interface> function("");
  return static_cast<const duckdb::TableFunction&>(function);
}

}  // namespace beacon
