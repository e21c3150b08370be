#include "server/query.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>

#include <filesystem>

#include "auth/denied.h"
#include "common/arrow_status.h"
#include "common/local_file.h"
#include "common/text.h"
#include "server/log.h"
#include "sql/output/result_metadata.h"

namespace beacon::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostNotices = 20;
constexpr size_t kKeptCharacters = 2000;
constexpr size_t kMostServers = 16;

struct Stream : ArrowArrayStream {
  explicit Stream(const std::shared_ptr<arrow::Table>& table = nullptr) : ArrowArrayStream() {
    if (table) Check(arrow::ExportRecordBatchReader(std::make_shared<arrow::TableBatchReader>(table), this));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (release != nullptr) release(this);
  }

  ArrowArrayStream* IfAny() { return release != nullptr ? this : nullptr; }
};

class Writer final : public TextSink {
 public:
  explicit Writer(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  void Begin(const std::vector<ResultColumn>& /*columns*/, bool /*is_plan*/) override {}
  void Write(std::string_view text) override { write_(text); }
  void End() override {}

 private:
  std::function<void(std::string_view)> write_;
};

uint64_t BytesIn(const std::string& folder) {
  uint64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error); !error && entry != fs::recursive_directory_iterator();
       entry.increment(error)) {
    std::error_code is_gone;
    const uint64_t size = entry->file_size(is_gone);
    bytes += is_gone ? 0 : size;
  }
  return bytes;
}

std::string RouteThrough(const Services& services, const std::string& route) {
  const std::vector<std::string_view> servers = Split(route, ",");
  // Once more is allowed: a table of another server's may well read one of ours.
  if (std::ranges::count(servers, services.id) > 1)
    throw Error("the query has come back to this server: remote tables form a cycle");
  if (servers.size() >= kMostServers) throw Error("the query has come through more than {} servers", kMostServers);
  return route.empty() ? services.id : route + ',' + services.id;
}

}  // namespace

template <typename Work>
auto Query::Run(const Work& work) {
  const std::scoped_lock lock(working_);
  try {
    if (is_stopped_) throw Cancelled();
    return work();
  } catch (const std::exception& error) {
    error_ = is_stopped_ ? stop_reason_ : error.what();
    if (!is_stopped_) throw;
    if (is_late_) throw TimedOut("{}", error_);
    if (error_ == Cancelled().what()) throw Cancelled();
    throw Error("{}", error_);
  }
}

Query::Query(Services& services, Caller caller, std::string sql, std::string id)
    : services_(services),
      caller_(std::move(caller)),
      sql_(std::move(sql)),
      id_(std::move(id)),
      session_(services.engine, NewObserver(),
               {.principal = caller_.principal, .log = reads_, .route = RouteThrough(services, caller_.route)}),
      folder_(JoinPath(services.settings.scratch_folder, RandomName())) {
  try {
    Run([&] { services_.dispatcher.Enter(*this); });
  } catch (const Error&) {
    Record();
    throw;
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory can.
Query::~Query() {
  Finish();
  std::error_code ignored;
  if (has_folder_) fs::remove_all(folder_, ignored);
}

Observer Query::NewObserver() {
  Observer observer{.on_notice = [this](const std::string& notice) {
    if (notices_.size() < kMostNotices) notices_.push_back(notice.substr(0, kKeptCharacters));
  }};
  if (caller_.watch_name.empty()) return observer;
  observer.on_progress = [this](double fraction) { progress_ = fraction; };
  observer.on_units = [this](std::vector<std::string> units) { units_ = std::move(units); };
  return observer;
}

std::string Query::NewId() {
  std::string id = RandomName();
  id[12] = '4';  // The version and the variant of a random UUID.
  id[16] = 'a';
  for (const size_t position : {20, 16, 12, 8}) id.insert(position, "-");
  return id;
}

Described Query::Describe(const std::shared_ptr<arrow::Table>& parameters) {
  return Run([&] {
    ArrowSchema result{};
    ArrowSchema placeholders{};
    const bool is_known = session_.Describe(sql_, result, placeholders, Stream(parameters).IfAny());
    Described described{Take(arrow::ImportSchema(&result)), Take(arrow::ImportSchema(&placeholders))};
    if (!is_known) described.result = nullptr;
    return described;
  });
}

int64_t Query::Execute(const std::shared_ptr<arrow::Table>& parameters) {
  return Run([&] { return session_.Execute(sql_, Stream(parameters).IfAny()); });
}

std::shared_ptr<arrow::Schema> Query::StartArrow(const std::shared_ptr<arrow::Table>& parameters) {
  return Run([&] {
    Stream stream;
    session_.QueryArrow(sql_, stream, Stream(parameters).IfAny());
    batches_ = Take(arrow::ImportRecordBatchReader(&stream));
    arrow::FieldVector fields = batches_->schema()->fields();
    has_rows_left_ = has_result_ = !fields.empty();
    for (size_t i = 0; caller_.wants_exact_types && i < fields.size(); ++i)
      fields[i] =
          fields[i]->WithMergedMetadata(arrow::key_value_metadata({kExactTypeKey}, {session_.columns()[i].type}));
    for (size_t i = 0; units_.size() == fields.size() && i < fields.size(); ++i) {
      if (!units_[i].empty())
        fields[i] = fields[i]->WithMergedMetadata(arrow::key_value_metadata({kUnitsKey}, {ToValidUtf8(units_[i])}));
    }
    idle_since_ = Clock::now();
    return arrow::schema(
        std::move(fields),
        notices_.empty() ? nullptr : arrow::key_value_metadata({kNoticesKey}, {ToValidUtf8(Join(notices_, "\n"))}));
  });
}

std::shared_ptr<arrow::RecordBatch> Query::Next() {
  if (has_finished_) return nullptr;
  auto batch = Run([&] {
    idle_since_ = Clock::time_point::max();
    auto next = Take(batches_->Next());
    if (next) bytes_ += arrow::util::TotalBufferSize(*next);
    has_rows_left_ = next != nullptr;
    idle_since_ = Clock::now();
    return next;
  });
  if (!batch) Finish();
  return batch;
}

void Query::StartText(TextFormat format) {
  text_ = Run([&] { return session_.StartText(sql_, format); });
  has_rows_left_ = has_result_ = !session_.columns().empty();
}

void Query::WriteText(const std::function<void(std::string_view)>& write) {
  Writer writer([&](std::string_view text) {
    bytes_ += text.size();
    write(text);
  });
  Run([&] { text_(writer); });
  has_rows_left_ = false;
  Finish();
}

Json Query::ToJson() {
  std::string text;
  StartText(TextFormat::kJson);
  WriteText([&](std::string_view part) { text += part; });
  return Json::parse(text);
}

void Query::ToFile(OutputTarget& target, const std::string& name) {
  Run([&] {
    fs::create_directories(folder_);
    has_folder_ = true;
    target.path = JoinPath(folder_, name);
    try {
      session_.QueryToFile(sql_, target);
    } catch (const Error& error) {
      std::string message = error.what();
      const size_t own = message.find(folder_);
      if (own == std::string::npos) throw;
      throw Error("{}", message.erase(own, folder_.size() + 1));
    }
    bytes_ = BytesIn(folder_);
    if (bytes_ > services_.settings.limits.output_bytes)
      throw Error("the file is larger than the limit of {} bytes", services_.settings.limits.output_bytes);
    has_result_ = true;
  });
}

void Query::Finish() {
  if (std::exchange(has_finished_, true)) return;
  {
    const std::scoped_lock lock(working_);
    batches_.reset();
    text_ = nullptr;
  }
  services_.dispatcher.Leave(*this);
  if (error_.empty() && has_rows_left_) error_ = is_stopped_ ? stop_reason_ : "the client has gone";
  Record();
}

std::string Query::ShownSql() const {
  return Session::HasCredentials(sql_) ? "(it may hold credentials)" : sql_.substr(0, kKeptCharacters);
}

Json Query::State(bool is_running) const {
  const double progress = progress_;
  return {{"query_id", id_},
          {"query", ShownSql()},
          {"user", caller_.principal.name},
          {"protocol", caller_.protocol},
          {"is_running", is_running},
          {"execution_time_ms", std::chrono::round<std::chrono::milliseconds>(Clock::now() - start_).count()},
          {"input_bytes", reads_->bytes.load()},
          {"progress", progress < 0 ? Json() : Json(progress)}};
}

void Query::Record() {
  const std::chrono::duration<double> time = Clock::now() - start_;
  const int64_t rows = has_result_ ? session_.rows() : 0;
  const char* outcome = is_stopped_ || error_ == "the client has gone" ? "stopped" : "error";
  if (error_.empty()) outcome = "ok";
  Json record{{"query_id", id_},
              {"query", ShownSql()},
              {"user", caller_.principal.name},
              {"protocol", caller_.protocol},
              {"outcome", outcome},
              {"execution_time_ms", std::chrono::round<std::chrono::milliseconds>(time).count()},
              {"input_bytes", reads_->bytes.load()},
              {"result_num_rows", rows},
              {"result_size_in_bytes", bytes_}};
  if (!error_.empty()) record["error"] = error_.substr(0, kKeptCharacters);
  Json line = record;
  line["address"] = caller_.address;
  Log(Level::kInfo, "query", line);
  record.update({{"input_rows", nullptr}, {"file_paths", reads_->paths()}, {"notices", notices_}});
  Metrics& metrics = services_.metrics;
  metrics.Add(std::format(R"(beacon_queries_total{{protocol="{}",outcome="{}"}})", caller_.protocol, outcome));
  metrics.Add("beacon_result_rows_total", rows);
  metrics.Add("beacon_result_bytes_total", bytes_);
  metrics.Add("beacon_read_bytes_total", reads_->bytes);
  metrics.AddQuery(id_, caller_.principal, time, ToText(record));
}

void Query::Stop(const std::string& reason, bool is_late) {
  if (is_stopped_) return;
  stop_reason_ = reason;
  is_late_ = is_late;
  is_stopped_ = true;
  session_.Cancel();
}

void Query::CheckLimits(const Limits& limits) {
  const Clock::time_point now = Clock::now();
  if (is_stopped_) {
    session_.Cancel();  // DuckDB forgets an interruption between two of its steps.
  } else if (limits.query_time.count() > 0 && now - start_ > limits.query_time) {
    Stop(std::format("the query took longer than the limit of {} seconds", limits.query_time.count()), true);
  } else if (now - limits.stall_time > idle_since_.load()) {
    Stop(std::format("the client has read nothing for {} seconds", limits.stall_time.count()), true);
  } else if (caller_.is_gone()) {
    Stop("the client has gone");
  } else if (has_folder_ && BytesIn(folder_) > limits.output_bytes) {
    Stop(std::format("the file is larger than the limit of {} bytes", limits.output_bytes));
  }
}

bool Query::CloseIfIdle() {
  const std::unique_lock lock(working_, std::try_to_lock);
  if (!lock || !batches_) return false;
  batches_.reset();
  return true;
}

}  // namespace beacon::server
