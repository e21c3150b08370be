#include "sql/rows/row_table.h"

#include <deque>
#include <mutex>
#include <unordered_set>

#include "duckdb/common/serializer/binary_deserializer.hpp"
#include "duckdb/common/serializer/binary_serializer.hpp"
#include "duckdb/common/serializer/memory_stream.hpp"
#include "scan/read_ahead.h"
#include "scan/share.h"
#include "sql/arrays/bridge.h"
#include "sql/statement_state.h"
#include "sql/store_file_system.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

constexpr size_t kMostNotices = 5;

// Each distinct type, and the first file that has it.
using TypeList = std::vector<std::pair<LogicalType, const std::string*>>;

void AddType(const LogicalType& type, const std::string* path, TypeList& types) {
  if (type.id() != LogicalTypeId::SQLNULL &&
      std::ranges::none_of(types, [&](const auto& known) { return known.first == type; })) {
    types.emplace_back(type, path);
  }
}

bool HasDate(const LogicalType& type) {
  return type.IsTemporal() && type.id() != LogicalTypeId::TIME && type.id() != LogicalTypeId::TIME_TZ &&
         type.id() != LogicalTypeId::TIME_NS;
}

class TypeMerger {
 public:
  TypeMerger(duckdb::ClientContext& context, Column& column) : context_(context), column_(column) {}

  LogicalType Merge(const TypeList& types) {
    if (types.size() <= 1) return types.empty() ? LogicalType::VARCHAR : types[0].first;
    const auto all = [&](auto is_so) { return std::ranges::all_of(types, is_so, &TypeList::value_type::first); };
    const auto all_are = [&](LogicalTypeId id) {
      return all([id](const LogicalType& type) { return type.id() == id; });
    };
    if (all([](const LogicalType& type) { return PlainTypeOf(type).has_value(); })) return MergePlain(types);
    if (all([](const LogicalType& type) {
          return type.id() == LogicalTypeId::LIST || type.id() == LogicalTypeId::ARRAY;
        })) {
      return LogicalType::LIST(MergeParts(types, [](const LogicalType& type) {
        return type.id() == LogicalTypeId::LIST ? duckdb::ListType::GetChildType(type)
                                                : duckdb::ArrayType::GetChildType(type);
      }));
    }
    if (all_are(LogicalTypeId::MAP))
      return LogicalType::MAP(MergeParts(types, duckdb::MapType::KeyType),
                              MergeParts(types, duckdb::MapType::ValueType));
    if (all_are(LogicalTypeId::STRUCT)) return MergeStructs(types);

    const bool is_numeric = all([](const LogicalType& type) { return type.IsNumeric(); });
    LogicalType widest = types[0].first;
    const auto widens = [&](const LogicalType& type) {
      return LogicalType::TryGetMaxLogicalType(context_, LogicalType(widest), type, widest);
    };
    if ((is_numeric || all(HasDate)) && all(widens)) {
      if (!widest.IsFloating()) return widest;
      column_.notices.push_back(Contrast(types) + ", so it is read as DOUBLE, which may round");
      return LogicalType::DOUBLE;
    }
    const bool has_text =
        std::ranges::any_of(types, [](const auto& type) { return type.first.id() == LogicalTypeId::VARCHAR; });
    if (has_text && all([](const LogicalType& type) { return !type.IsNested() && type.id() != LogicalTypeId::BLOB; })) {
      column_.notices.push_back(Contrast(types) + ", so it is read as text");
      return LogicalType::VARCHAR;
    }
    if (column_.problem.empty()) column_.problem = Contrast(types) + "; read these files apart";
    return types[0].first;
  }

 private:
  // One that an array can have too.
  static std::optional<ValueType> PlainTypeOf(const LogicalType& type) {
    for (uint8_t i = 0; i <= static_cast<uint8_t>(ValueType::kText); ++i) {
      if (ToLogicalType({static_cast<ValueType>(i)}) == type) return static_cast<ValueType>(i);
    }
    return std::nullopt;
  }

  LogicalType MergePlain(const TypeList& types) {
    TypeSamples samples;
    for (const auto& [type, path] : types) samples.emplace(PlainTypeOf(type).value(), path);
    Widen(samples, column_);
    return ToLogicalType(column_.type);
  }

  template <typename PartOf>
  LogicalType MergeParts(const TypeList& types, PartOf part_of) {
    TypeList parts;
    for (const auto& [type, path] : types) AddType(part_of(type), path, parts);
    return Merge(parts);
  }

  LogicalType MergeStructs(const TypeList& types) {
    duckdb::InsertionOrderPreservingMap<TypeList> fields;
    for (const auto& [type, path] : types) {
      for (const auto& [name, field_type] : duckdb::StructType::GetChildTypes(type))
        AddType(field_type, path, fields[name]);
    }
    duckdb::child_list_t<LogicalType> merged;
    for (const auto& [name, field_types] : fields) merged.emplace_back(name, Merge(field_types));
    return LogicalType::STRUCT(std::move(merged));
  }

  std::string Contrast(const TypeList& types) const {
    const auto describe = [](const auto& type) {
      return std::format("{} in {}", type.first.ToString().substr(0, 100), *type.second);
    };
    return std::format("'{}' is {}, but {}", column_.name, describe(types.front()), describe(types.back()));
  }

  duckdb::ClientContext& context_;
  Column& column_;
};

// Lets files share a list of columns that one of the last few has too. Thread-safe.
class RecentColumns {
 public:
  void Share(std::shared_ptr<const std::vector<FileColumn>>& columns) {
    constexpr size_t kMostKept = 16;
    const std::scoped_lock lock(mutex_);
    const auto equal = std::ranges::find_if(recent_, [&](const auto& kept) { return *kept == *columns; });
    if (equal != recent_.end()) {
      columns = *equal;
      return;
    }
    recent_.push_front(columns);
    if (recent_.size() > kMostKept) recent_.pop_back();
  }

 private:
  std::mutex mutex_;
  std::deque<std::shared_ptr<const std::vector<FileColumn>>> recent_;
};

}  // namespace

void NamingTheFile(const std::string& path, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& cause) {
    const duckdb::ErrorData error(cause);
    if (error.Type() == duckdb::ExceptionType::INTERRUPT || error.Type() == duckdb::ExceptionType::OUT_OF_MEMORY) throw;
    const std::string message = dynamic_cast<const Error*>(&cause) != nullptr ? cause.what() : error.RawMessage();
    throw message.starts_with(path + ": ") ? Error("{}", message) : Error("{}: {}", path, message);
  }
}

RowTable::RowTable(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind,
                   std::shared_ptr<const RowSource> source, const std::vector<duckdb::OpenFileInfo>& files,
                   bool skips_unreadable)
    : source_(std::move(source)) {
  ContextRuntime runtime(context);
  std::vector<std::unique_ptr<Inspection>> inspections(files.size());
  std::vector<std::string> failures(files.size());
  RecentColumns recent;
  const PinnedFile& first = *PinnedFile::Of(files.at(0));
  ParallelOnFiles(first.store->IsRemote(first.info.path), runtime)(files.size(), [&](size_t i) {
    try {
      NamingTheFile(files[i].path, [&] { inspections[i] = source_->Inspect(context, bind, files[i]); });
      inspections[i]->file = files[i];
      recent.Share(inspections[i]->columns);
    } catch (const Error& error) {
      if (!skips_unreadable) throw;
      failures[i] = error.what();
    }
  });
  size_t noticed_files = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!inspections[i] || inspections[i]->columns->empty()) continue;
    noticed_files += inspections[i]->notices.empty() ? 0 : 1;
    for (const std::string& notice : inspections[i]->notices) {
      if (noticed_files <= kMostNotices) runtime.Notify(std::format("{}: {}", files[i].path, notice));
    }
    files_.push_back(files[i]);
    inspections_.emplace(files[i].path, std::move(inspections[i]));
  }
  if (files_.empty())
    throw failures[0].empty() ? Error("{}: the file is empty", files[0].path) : Error("{}", failures[0]);
  if (noticed_files > kMostNotices)
    runtime.Notify(std::format("{} more files have such notices", noticed_files - kMostNotices));
  for (const std::string& failure : failures) {
    if (!failure.empty()) runtime.Notify("skipped " + failure);
  }
  Merge(context);
}

std::string RowTable::EncodeColumns() const {
  std::string record;
  Put(columns_.size(), record);
  for (size_t i = 0; i < columns_.size(); ++i) {
    duckdb::MemoryStream type;
    duckdb::SerializationOptions options;
    options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
    duckdb::BinarySerializer::Serialize(types_[i], type, options);
    PutText(columns_[i].name, record);
    PutText({reinterpret_cast<const char*>(type.GetData()), type.GetPosition()}, record);
  }
  return record;
}

std::shared_ptr<const RowTable> RowTable::OfShare(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind,
                                                  std::shared_ptr<const RowSource> source, std::string_view share) {
  RecordReader reader(share);
  std::vector<Column> columns(reader.Get<size_t>());
  duckdb::vector<LogicalType> types;
  for (Column& column : columns) {
    column.name = reader.GetText();
    std::string bytes(reader.GetText());
    duckdb::MemoryStream type(reinterpret_cast<duckdb::data_ptr_t>(bytes.data()), bytes.size());
    duckdb::BinaryDeserializer deserializer(type);
    deserializer.Set<duckdb::ClientContext&>(context);
    deserializer.Begin();
    types.push_back(LogicalType::Deserialize(deserializer));
    deserializer.End();
  }
  std::vector<duckdb::OpenFileInfo> files;
  while (!reader.is_at_end()) files.push_back(PinnedFile::Make(StatementState::Of(context).store(), GetFile(reader)));
  const auto table = std::make_shared<RowTable>(context, bind, std::move(source), files, false);
  for (size_t i = 0; i < columns.size(); ++i) table->positions_[columns[i].name] = i;
  table->meanings_.assign(columns.size(), {});
  table->columns_ = std::move(columns);
  table->types_ = std::move(types);
  return table;
}

void RowTable::CheckUseOf(duckdb::ClientContext& context, const duckdb::vector<duckdb::ColumnIndex>& used) const {
  std::vector<size_t> columns;
  for (const duckdb::ColumnIndex& column : used) {
    if (column.GetPrimaryIndex() < columns_.size()) columns.push_back(column.GetPrimaryIndex());
  }
  ContextRuntime runtime(context);
  WithDuckDbErrors([&] { CheckUse(columns_, columns, runtime); });
}

void RowTable::Merge(duckdb::ClientContext& context) {
  std::vector<TypeList> types;
  std::unordered_set<const void*> seen;
  for (const duckdb::OpenFileInfo& file : files_) {
    const auto& own_columns = InspectionOf(file.path)->columns;
    if (!seen.insert(own_columns.get()).second) continue;
    for (const FileColumn& own : *own_columns) {
      if (own.name.empty()) continue;
      const auto [entry, is_new] = positions_.try_emplace(own.name, columns_.size());
      if (is_new) {
        columns_.push_back({.name = own.name});
        meanings_.push_back(own.meaning);
        types.emplace_back();
      }
      Column& column = columns_[entry->second];
      AddType(own.type, &file.path, types[entry->second]);
      meanings_[entry->second].KeepWhatIsAlsoIn(own.meaning);
      if (own.meaning.attributes.contains("units"))
        column.units.try_emplace(own.meaning.attributes.at("units"), file.path);
      if (!own.problem.empty() && column.problem.empty())
        column.problem = std::format("{}: {}", file.path, own.problem);
      if (!own.notice.empty() && column.notices.size() < kMostNotices)
        column.notices.push_back(std::format("{}: {}", file.path, own.notice));
    }
  }
  for (size_t i = 0; i < columns_.size(); ++i) types_.push_back(TypeMerger(context, columns_[i]).Merge(types[i]));
}

}  // namespace beacon
