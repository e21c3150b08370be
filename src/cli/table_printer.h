#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/console.h"
#include "engine/engine.h"

namespace beacon {

// Lays out results in TextFormat::kDisplay as tables. The first rows decide the layout, and the rest stream.
// A table too wide for the terminal has its long text cut; if that is not enough, each row is printed as a record.
class TablePrinter final : public TextSink {
 public:
  explicit TablePrinter(Console& console) : console_(console) {}

  void Begin(const std::vector<ResultColumn>& columns, bool is_plan) override;
  void Write(std::string_view text) override;
  void End() override;

 private:
  enum class Layout : uint8_t { kUndecided, kPlan, kTable, kRecords };

  struct Column {
    std::string name;
    std::string type;
    bool is_number = false;
    size_t width = 0;
    bool is_cut = false;
  };

  void DecideLayout();
  bool FitInto(size_t terminal_width);
  void AppendHeader();
  void AppendRows(std::string_view rows);
  void AppendLine(std::span<const std::string_view> cells);
  void AppendRecord(std::span<const std::string_view> cells);
  void Flush();

  Console& console_;
  std::vector<Column> columns_;
  Layout layout_ = Layout::kUndecided;
  size_t name_width_ = 0;
  std::string first_rows_;
  std::string out_;
  uint64_t row_count_ = 0;
  bool is_first_result_ = true;
};

}  // namespace beacon
