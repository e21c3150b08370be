#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/buffer.h"
#include "tables/odv/header.h"

namespace beacon {

// Whole lines of an ODV file, and all that is needed to read them on their own.
struct OdvBlock {
  Buffer text;
  uint64_t first_line = 0;
  std::vector<std::string> station;  // By cell: that of the row before the block.
};

// Cuts a file into blocks, which threads can then read at once. `header` must outlive it.
class OdvCutter {
 public:
  OdvCutter(TextStream stream, const OdvHeader& header);

  std::optional<OdvBlock> Next();

  uint64_t bytes_read() const { return bytes_read_; }

 private:
  void FollowStations(std::string_view text);

  TextStream stream_;
  const OdvHeader& header_;
  std::string held_;
  uint64_t next_line_;
  uint64_t bytes_read_ = 0;
  std::vector<std::string> station_;
};

// The rows of one block, each with the cells of its station.
class OdvRows {
 public:
  // `header` must outlive it.
  OdvRows(const OdvHeader& header, OdvBlock block, std::vector<size_t> columns);

  // Reads up to `most` further rows, and returns how many. Its errors name the line.
  size_t Read(size_t most);

  // Those of the rows just read, for the n-th of `columns`: trimmed, and empty where missing.
  std::span<const std::string_view> cells(size_t n) const { return cells_[n]; }
  uint64_t line(size_t row) const { return lines_[row]; }

 private:
  std::string_view CellOf(size_t column);
  std::string_view JoinedCell(const OdvColumn& column);

  const OdvHeader& header_;
  OdvBlock block_;
  std::vector<size_t> columns_;
  std::string_view rest_;
  uint64_t next_line_;
  Record record_;
  std::vector<size_t> station_columns_;
  std::vector<std::string_view> station_;
  std::vector<std::vector<std::string_view>> cells_;
  std::vector<uint64_t> lines_;
  std::deque<std::string> storage_;
};

}  // namespace beacon
