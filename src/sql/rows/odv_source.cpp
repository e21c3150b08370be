#include <cmath>

#include "cf/units.h"
#include "sql/reader_options.h"
#include "sql/rows/batched_file.h"
#include "sql/rows/text_file.h"
#include "sql/statement_state.h"
#include "sql/store_file_system.h"
#include "tables/odv/rows.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;

// The file's own columns come first, then one for each attribute.
struct OdvInspection final : Inspection {
  OdvHeader header;
  std::vector<std::string> attributes;
  std::map<size_t, Packing> conversions;
  std::unique_ptr<TextFile> text;
};

LogicalType OdvTypeOf(const OdvColumn& column) {
  if (column.kind == CellKind::kTimestamp) return LogicalType::TIMESTAMP_MS;
  return column.kind == CellKind::kNumber && column.is_float32 ? LogicalType(LogicalType::FLOAT) : TypeOf(column.kind);
}

template <typename T>
void MaskAndConvert(const OdvColumn& column, const Packing* conversion, size_t count, duckdb::Vector& out) {
  T* values = duckdb::FlatVector::GetData<T>(out);
  duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(out);
  for (const double missing : column.missing_numbers) {
    for (size_t row = 0; row < count; ++row) {
      if (std::is_integral_v<T> ? static_cast<double>(values[row]) == missing : values[row] == static_cast<T>(missing))
        validity.SetInvalid(row);
    }
  }
  if constexpr (std::is_floating_point_v<T>) {
    for (size_t row = 0; row < count; ++row) {
      if (std::isnan(values[row])) validity.SetInvalid(row);
      if (conversion != nullptr) values[row] = static_cast<T>((values[row] * conversion->scale) + conversion->offset);
    }
  }
}

class OdvFile final : public BatchedFile {
 public:
  OdvFile(ClientContext& context, std::shared_ptr<const OdvInspection> inspection,
          const RowSource::TableType& table_type)
      : BatchedFile(*inspection),
        inspection_(std::move(inspection)),
        wanted_(inspection_->header.columns),
        cutter_(inspection_->text->Open(context), inspection_->header) {
    for (size_t n = 0; n < wanted_.size(); ++n) {
      wanted_[n].kind = AdaptedTo(table_type(n), wanted_[n]).kind;
      columns[n].type = OdvTypeOf(wanted_[n]);
    }
  }

  std::string GetReaderType() const override { return "ODV"; }

  double GetProgressInFile(ClientContext& /*context*/) override {
    return 100 * static_cast<double>(cutter_.bytes_read()) / static_cast<double>(PinnedFile::Of(file)->info.size + 1);
  }

 protected:
  std::unique_ptr<Batch> NextBatch() override {
    std::optional<OdvBlock> block = cutter_.Next();
    if (!block) return nullptr;
    std::vector<size_t> read;
    for (const duckdb::ColumnIndex& column : column_indexes) {
      if (column.GetPrimaryIndex() < wanted_.size()) read.push_back(column.GetPrimaryIndex());
    }
    return std::make_unique<Rows>(*this, std::move(*block), std::move(read));
  }

 private:
  class Rows final : public Batch {
   public:
    Rows(const OdvFile& file, OdvBlock block, std::vector<size_t> read)
        : file_(file), rows_(file.inspection_->header, std::move(block), std::move(read)) {}

    void Read(ClientContext& context, duckdb::DataChunk& rows) override {
      rows.SetCardinality(rows_.Read(STANDARD_VECTOR_SIZE));
      for (size_t i = 0, slot = 0; i < rows.ColumnCount(); ++i) {
        const size_t n = file_.column_indexes[i].GetPrimaryIndex();
        if (n >= file_.wanted_.size()) {
          rows.data[i].Reference(duckdb::Value(file_.inspection_->attributes[n - file_.wanted_.size()]));
        } else if (file_.wanted_[n].kind == CellKind::kText) {
          ReadTexts(context, rows_.cells(slot++), rows.data[i]);
        } else {
          ReadValues(n, rows_.cells(slot++), rows.data[i]);
        }
      }
    }

   private:
    void ReadTexts(ClientContext& context, std::span<const std::string_view> cells, duckdb::Vector& out) const {
      auto* strings = duckdb::FlatVector::GetData<duckdb::string_t>(out);
      for (size_t row = 0; row < cells.size(); ++row) {
        const std::string_view cell = cells[row];
        if (cell.empty()) {
          duckdb::FlatVector::SetNull(out, row, true);
        } else if (row > 0 && cell.data() == cells[row - 1].data() && cell.size() == cells[row - 1].size()) {
          strings[row] = strings[row - 1];
        } else if (IsValidUtf8(cell)) {
          strings[row] = duckdb::StringVector::AddStringOrBlob(out, cell.data(), cell.size());
        } else {
          strings[row] = duckdb::StringVector::AddString(out, ToValidUtf8(cell));
          StatementState::Of(context).Notify(
              file_.file.path + ": some text is not UTF-8; pass the encoding, such as encoding => 'latin-1'");
        }
      }
    }

    void ReadValues(size_t n, std::span<const std::string_view> cells, duckdb::Vector& out) const {
      const OdvColumn& column = file_.wanted_[n];
      if (const std::optional<size_t> row = ConvertCells(cells, column, out))
        throw Error("line {}: {}", rows_.line(*row), DescribeMisfit(cells[*row], column));
      const auto& conversions = file_.inspection_->conversions;
      const Packing* conversion = conversions.contains(n) ? &conversions.at(n) : nullptr;
      if (out.GetType() == LogicalType::FLOAT) MaskAndConvert<float>(column, conversion, cells.size(), out);
      if (out.GetType() == LogicalType::DOUBLE) MaskAndConvert<double>(column, conversion, cells.size(), out);
      if (out.GetType() == LogicalType::BIGINT) MaskAndConvert<int64_t>(column, conversion, cells.size(), out);
    }

    const OdvFile& file_;
    OdvRows rows_;
  };

  std::shared_ptr<const OdvInspection> inspection_;
  std::vector<OdvColumn> wanted_;
  OdvCutter cutter_;
};

class OdvSource final : public RowSource {
 public:
  TextOptions options;
  std::string encoding;
  std::map<std::string, std::string> units;

  std::unique_ptr<Inspection> Inspect(ClientContext& context, const duckdb::MultiFileBindData& /*bind*/,
                                      const duckdb::OpenFileInfo& file) const override {
    auto inspection = std::make_unique<OdvInspection>();
    inspection->text = std::make_unique<TextFile>(file, encoding);
    OdvHeader& header = inspection->header = ReadOdvHeader(inspection->text->OpenToInspect(context), options);
    inspection->notices = header.notices;
    std::vector<FileColumn> columns(header.columns.size());
    for (size_t n = 0; n < header.columns.size(); ++n) {
      OdvColumn& column = header.columns[n];
      if (units.contains(column.name)) PlanConversion(units.at(column.name), column, inspection->conversions[n]);
      columns[n].name = column.name;
      columns[n].type = OdvTypeOf(column);
      columns[n].notice = column.notice;
      columns[n].problem = column.problem;
      for (const auto& [name, text] : {std::pair("units", column.units), std::pair("qf_schema", column.qf_schema),
                                       std::pair("comment", column.comment)}) {
        if (text.empty() || column.name.empty()) continue;
        columns[n].meaning.attributes[name] = text;
        FileColumn& attribute = columns.emplace_back(std::format("{}.{}", column.name, name), LogicalType::VARCHAR);
        attribute.meaning.is_attribute = true;
        inspection->attributes.push_back(text);
      }
    }
    std::vector<std::string*> names(columns.size());
    std::ranges::transform(columns, names.begin(), [](FileColumn& column) { return &column.name; });
    MakeDistinct(names);
    inspection->columns = std::make_shared<const std::vector<FileColumn>>(std::move(columns));
    return inspection;
  }

  duckdb::shared_ptr<duckdb::BaseFileReader> Open(ClientContext& context, std::shared_ptr<const Inspection> inspection,
                                                  const TableType& table_type) const override {
    return duckdb::make_shared_ptr<OdvFile>(context, std::static_pointer_cast<const OdvInspection>(inspection),
                                            table_type);
  }

 private:
  static void PlanConversion(const std::string& target, OdvColumn& column, Packing& conversion) {
    const bool is_quantity =
        (column.kind == CellKind::kNumber || column.kind == CellKind::kInteger) && !column.units.empty();
    const std::optional<Packing> linear = is_quantity ? UnitConversion(column.units, target) : std::nullopt;
    if (!linear) {
      column.problem = std::format("'{}' cannot be converted from '{}' to '{}'", column.name, column.units, target);
      return;
    }
    conversion = *linear;
    column.units = target;
    column.kind = CellKind::kNumber;
    column.is_float32 = false;
  }
};

}  // namespace

std::shared_ptr<const RowSource> MakeOdvSource(ClientContext& /*context*/, duckdb::TableFunctionBindInput& input) {
  auto source = std::make_shared<OdvSource>();
  if (!ReadTextOptions(input, source->options, source->encoding))
    throw Error("the delimiter must be one character, and dateformat '%d/%m/%Y' or '%m/%d/%Y'");
  source->units = TextsByName(input, "units");
  for (const char* name : {"delimiter", "infer_records", "decimal_separator", "dateformat", "encoding", "units"})
    input.named_parameters.erase(name);
  return source;
}

}  // namespace beacon
