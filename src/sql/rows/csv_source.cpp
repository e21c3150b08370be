#include <set>

#include "duckdb/execution/operator/csv_scanner/csv_file_scanner.hpp"
#include "duckdb/function/table/read_csv.hpp"
#include "sql/arrays/bridge.h"
#include "sql/reader_options.h"
#include "sql/rows/row_table.h"
#include "sql/rows/text_file.h"
#include "sql/statement_state.h"
#include "sql/store_file_system.h"
#include "tables/csv/plain_rows.h"

// DuckDB's reader splits the rows, in parallel. We find the layout and convert the cells, because it guesses the order
// of day and month, and rounds 1.5 in a column of integers.
namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;

// A TextStream as a pipe of DuckDB's.
class StreamSystem final : public duckdb::FileSystem {
 public:
  struct Handle final : duckdb::FileHandle {
    Handle(const std::string& path, TextStream stream, uint64_t size)
        : FileHandle(Instance(), path, duckdb::FileFlags::FILE_FLAGS_READ), stream(std::move(stream)), size(size) {}
    void Close() override {}

    TextStream stream;
    uint64_t size;
  };

  std::string GetName() const override { return "StreamSystem"; }
  using FileSystem::Read;
  int64_t Read(duckdb::FileHandle& handle, void* out, int64_t size) override {
    size_t count = 0;
    WithDuckDbErrors([&] {
      NamingTheFile(handle.path, [&] {
        count = handle.Cast<Handle>().stream({static_cast<char*>(out), static_cast<size_t>(size)});
      });
    });
    return static_cast<int64_t>(count);
  }
  int64_t GetFileSize(duckdb::FileHandle& handle) override { return static_cast<int64_t>(handle.Cast<Handle>().size); }
  bool CanSeek() override { return false; }
  bool OnDiskFile(duckdb::FileHandle& /*handle*/) override { return false; }
  bool IsPipe(const std::string& /*path*/, duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    return true;
  }

 private:
  static StreamSystem& Instance() {
    static StreamSystem system;
    return system;
  }
};

struct CsvInspection final : Inspection {
  CsvOptions options;
  CsvLayout layout;
  std::unique_ptr<TextFile> text;
};

duckdb::CSVReaderOptions ScannerOptions(const CsvInspection& inspection) {
  const CsvLayout& layout = inspection.layout;
  duckdb::CSVReaderOptions options;
  options.file_path = inspection.file.path;
  options.auto_detect = false;
  // Half the default: more of a buffer is still in the cache when it is scanned, and a thread still gets two whole
  // rows.
  options.buffer_size_option = 8 * options.maximum_line_size.GetValue();
  options.null_str.assign(inspection.options.null_texts.begin(), inspection.options.null_texts.end());
  options.dialect_options.num_cols = layout.columns.size();
  const auto line_end =
      layout.line_end == "\r\n" ? duckdb::NewLineIdentifier::CARRY_ON : duckdb::NewLineIdentifier::SINGLE_N;
  options.dialect_options.state_machine_options = {std::string(1, layout.delimiter), '"', '"', '\0', line_end, true};
  return options;
}

duckdb::shared_ptr<duckdb::CSVBufferManager> BuffersOf(ClientContext& context, const CsvInspection& inspection) {
  const duckdb::CSVReaderOptions options = ScannerOptions(inspection);
  auto handle = duckdb::make_uniq<StreamSystem::Handle>(inspection.file.path,
                                                        PlainRows(inspection.text->Open(context), inspection.layout),
                                                        PinnedFile::Of(inspection.file)->info.size);
  return duckdb::make_shared_ptr<duckdb::CSVBufferManager>(
      context, options, inspection.file, false,
      duckdb::make_uniq<duckdb::CSVFileHandle>(context, std::move(handle), inspection.file, options));
}

// All are scanned as text, but only VARCHAR is checked for UTF-8, which parsing a value makes needless.
duckdb::vector<LogicalType> ScannedTypes(const std::vector<TextColumn>& columns) {
  duckdb::vector<LogicalType> types;
  for (const TextColumn& column : columns)
    types.emplace_back(column.kind == CellKind::kText ? LogicalType::VARCHAR : LogicalType::BLOB);
  return types;
}

class CsvFile final : public duckdb::CSVFileScan {
 public:
  CsvFile(ClientContext& context, std::shared_ptr<const CsvInspection> inspection, std::vector<TextColumn> wanted,
          duckdb::CSVSchema unused = duckdb::CSVSchema())
      : CSVFileScan(context, inspection->file, ScannerOptions(*inspection), {},
                    duckdb::vector<std::string>(wanted.size(), "cell"), ScannedTypes(wanted), unused, false,
                    BuffersOf(context, *inspection)),
        inspection_(std::move(inspection)),
        wanted_(std::move(wanted)) {
    for (size_t n = 0; n < wanted_.size(); ++n) columns[n].type = TypeOf(wanted_[n].kind);
  }

  bool UseCastMap() const override { return false; }

  duckdb::AsyncResult Scan(ClientContext& context, duckdb::GlobalTableFunctionState& global,
                           duckdb::LocalTableFunctionState& local, duckdb::DataChunk& rows) override {
    // These vectors only come to refer to the scanner's own.
    duckdb::DataChunk texts;
    if (rows.ColumnCount() > 0)
      texts.InitializeEmpty(duckdb::vector<LogicalType>(rows.ColumnCount(), LogicalType::VARCHAR));
    try {
      CSVFileScan::Scan(context, global, local, texts);
      if (error_handler->AnyErrors()) throw Error("a row is malformed");
      for (size_t i = 0; i < rows.ColumnCount() && texts.size() > 0; ++i)
        Convert(texts.data[i], texts.size(), wanted_[column_indexes[i].GetPrimaryIndex()], rows.data[i]);
    } catch (const duckdb::InterruptException&) {
      throw;
    } catch (const std::exception&) {
      WithDuckDbErrors([&] { NamingTheFile(file.path, [&] { Diagnose(context); }); });
    }
    rows.SetCardinality(texts.size());
    return rows.size() == 0 ? duckdb::SourceResultType::FINISHED : duckdb::SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  static void DropLeadingSpace(duckdb::Vector& texts, size_t count) {
    auto* strings = duckdb::FlatVector::GetData<duckdb::string_t>(texts);
    for (size_t row = 0; row < count; ++row) {
      const duckdb::string_t text = strings[row];
      if (duckdb::FlatVector::IsNull(texts, row) || text.Empty() || text.GetData()[0] != ' ') continue;
      strings[row] = duckdb::string_t(text.GetData() + 1, text.GetSize() - 1);
      duckdb::FlatVector::SetNull(texts, row, strings[row].Empty());
    }
  }

  void Convert(duckdb::Vector& texts, size_t count, const TextColumn& column, duckdb::Vector& out) const {
    if (column.kind == CellKind::kText) {
      if (inspection_->layout.has_spaces_after_delimiters) DropLeadingSpace(texts, count);
      out.Reference(texts);
      return;
    }
    const auto* strings = duckdb::FlatVector::GetData<duckdb::string_t>(texts);
    const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(texts);
    thread_local std::vector<std::string_view> cells;
    cells.resize(count);
    for (size_t row = 0; row < count; ++row)
      cells[row] = validity.RowIsValid(row) ? std::string_view(strings[row].GetData(), strings[row].GetSize()) : "";
    if (const std::optional<size_t> misfit = ConvertCells(cells, column, out))
      throw Error("{}", DescribeMisfit(cells[*misfit], column));
  }

  // The threads do not know which lines they have, so the file is read again for the first fault. Call it while an
  // exception is being handled.
  [[noreturn]] void Diagnose(ClientContext& context) const {
    std::vector<TextColumn> checked(wanted_.size(), {.kind = CellKind::kText});
    for (const duckdb::ColumnIndex& column : column_indexes)
      checked[column.GetPrimaryIndex()] = wanted_[column.GetPrimaryIndex()];
    const std::string fault =
        inspection_->text->is_pipe()
            ? ""
            : FindCsvFault(inspection_->text->Open(context), inspection_->layout, inspection_->options, checked);
    if (fault.empty()) throw;
    throw Error("{}", fault);
  }

  std::shared_ptr<const CsvInspection> inspection_;
  std::vector<TextColumn> wanted_;
};

class CsvSource final : public RowSource {
 public:
  CsvOptions options;
  std::string encoding;
  std::map<std::string, LogicalType> given_types;

  std::unique_ptr<Inspection> Inspect(ClientContext& context, const duckdb::MultiFileBindData& /*bind*/,
                                      const duckdb::OpenFileInfo& file) const override {
    auto inspection = std::make_unique<CsvInspection>();
    inspection->options = options;
    inspection->text = std::make_unique<TextFile>(file, encoding);
    inspection->layout = FindCsvLayout(inspection->text->OpenToInspect(context), options);
    inspection->notices = inspection->layout.notices;
    std::vector<FileColumn> columns;
    for (const TextColumn& column : inspection->layout.columns) {
      columns.push_back({column.name,
                         given_types.contains(column.name) ? given_types.at(column.name) : TypeOf(column.kind),
                         {},
                         column.notice,
                         column.problem});
    }
    for (const auto& [name, type] : given_types) {
      if (std::ranges::count(columns, name, &FileColumn::name) == 0)
        inspection->notices.push_back(std::format("types names '{}', but no column has exactly that name", name));
    }
    inspection->columns = std::make_shared<const std::vector<FileColumn>>(std::move(columns));
    return inspection;
  }

  duckdb::shared_ptr<duckdb::BaseFileReader> Open(ClientContext& context, std::shared_ptr<const Inspection> inspection,
                                                  const TableType& table_type) const override {
    const auto own = std::static_pointer_cast<const CsvInspection>(inspection);
    std::vector<TextColumn> wanted;
    for (const TextColumn& column : own->layout.columns) wanted.push_back(AdaptedTo(table_type(wanted.size()), column));
    return duckdb::make_shared_ptr<CsvFile>(context, own, std::move(wanted));
  }
};

// With DuckDB's own detection, the arguments go by DuckDB's names.
void HandOver(duckdb::TableFunctionBindInput& input) {
  duckdb::named_parameter_map_t& named = input.named_parameters;
  for (const auto& [position, ours, theirs] :
       {std::tuple(size_t{1}, "delimiter", "delim"), std::tuple(size_t{2}, "infer_records", "sample_size")}) {
    if (const duckdb::Value* given = position < input.inputs.size() ? &input.inputs[position] : Option(input, ours))
      named[theirs] = duckdb::Value(*given);
    named.erase(ours);
  }
  const bool is_by_position = named.contains("columns") || named.contains("names") || named.contains("column_names") ||
                              named.contains("store_rejects") || named.contains("rejects_table");
  const bool may_be_many = input.inputs[0].type().id() == duckdb::LogicalTypeId::LIST ||
                           duckdb::FileSystem::HasGlob(input.inputs[0].ToString());
  if (may_be_many && !is_by_position) named.emplace("union_by_name", duckdb::Value::BOOLEAN(true));
}

}  // namespace

std::shared_ptr<const RowSource> MakeCsvSource(ClientContext& context, duckdb::TableFunctionBindInput& input) {
  static const std::set<std::string> of_any_reader{"filename", "union_by_name", "hive_partitioning", "hive_types",
                                                   "hive_types_autocast"};
  static const std::set<std::string> ours{"delimiter",         "delim",      "sep",      "infer_records", "sample_size",
                                          "decimal_separator", "dateformat", "encoding", "header",        "skip",
                                          "all_varchar",       "nullstr",    "types"};
  if (input.inputs.size() > 1) input.named_parameters.emplace("header", duckdb::Value::BOOLEAN(true));
  auto source = std::make_shared<CsvSource>();
  const duckdb::Value* types = Option(input, "types");
  const auto is_known = [](const auto& option) {
    return ours.contains(AsciiLower(option.first)) || of_any_reader.contains(AsciiLower(option.first));
  };
  if (!ReadTextOptions(input, source->options, source->encoding) ||
      !std::ranges::all_of(input.named_parameters, is_known) ||
      (types != nullptr && types->type().id() != duckdb::LogicalTypeId::STRUCT)) {
    HandOver(input);
    return nullptr;
  }
  if (const duckdb::Value* given = Option(input, "header")) source->options.has_header = given->GetValue<bool>();
  if (const duckdb::Value* given = Option(input, "skip")) source->options.skipped_lines = given->GetValue<uint64_t>();
  if (const duckdb::Value* given = Option(input, "all_varchar")) source->options.is_all_text = given->GetValue<bool>();
  if (const duckdb::Value* given = Option(input, "nullstr")) source->options.null_texts = Strings(*given, "nullstr");
  for (const auto& [name, type] : TextsByName(input, "types")) {
    source->options.kinds.emplace_back(
        name, KindOf(source->given_types[name] = duckdb::TransformStringToLogicalType(type, context)));
  }
  for (const std::string& name : ours) input.named_parameters.erase(name);
  return source;
}

void CheckDuckDbGuesses(ClientContext& context, const duckdb::MultiFileBindData& bind) {
  const auto* csv = dynamic_cast<const duckdb::ReadCSVData*>(bind.bind_data.get());
  if (csv == nullptr) return;
  const auto check = [&](const duckdb::CSVReaderOptions& options) {
    for (const auto& [type, format] : options.dialect_options.date_format) {
      const std::string& guess = format.GetValue().format_specifier;
      if (format.IsSetByUser() || guess.empty() || guess.starts_with("%Y")) continue;
      StatementState::Of(context).Notify(std::format(
          "{}: dates are read as {}; pass dateformat or timestampformat if that is wrong", options.file_path, guess));
    }
  };
  check(csv->options);
  for (const auto& file : bind.union_readers) check(file->Cast<duckdb::CSVUnionData>().options);
}

}  // namespace beacon
