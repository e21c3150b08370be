#include "tables/csv/plain_rows.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "common/vectorized.h"
#include "tables/text/records.h"

namespace beacon {
namespace {

class RowCleaner {
 public:
  RowCleaner(TextStream file, const CsvLayout& layout)
      : file_(std::move(file)),
        delimiter_(layout.delimiter),
        unifies_line_ends_(layout.line_end.empty()),
        drops_blanks_(layout.columns.size() > 1) {
    Skip(file_, layout.data_offset);
  }

  // Cleans whole lines in place in `out`, and holds back the start of the next.
  size_t Read(std::span<char> out) {
    // Blocks of this size are still in the processor's cache when they are looked at.
    constexpr size_t kBlockBytes = 256 << 10;
    if (ready_.empty() && out.size() < held_.size() + kBlockBytes) {
      ready_.resize(held_.size() + kBlockBytes);
      ready_.resize(Fill(ready_));
    }
    if (ready_.empty())
      return out.size() < held_.size() + kBlockBytes ? 0 : Fill(out.first(held_.size() + kBlockBytes));
    const size_t count = ready_.copy(out.data(), out.size());
    ready_.erase(0, count);
    return count;
  }

 private:
  // 0 only at the end.
  size_t Fill(std::span<char> block) {
    while (true) {
      size_t size = held_.copy(block.data(), block.size());
      size_t count = 1;
      for (; size < block.size() && count > 0; size += count) count = file_(block.subspan(size));
      const std::string_view text(block.data(), size);
      // A carriage return at the very end may yet be followed by a line feed.
      const size_t line_end = count > 0 ? text.substr(0, size - 1).find_last_of(unifies_line_ends_ ? "\r\n" : "\n")
                                        : std::string_view::npos;
      size_t whole = line_end == std::string_view::npos ? size : line_end + 1;
      if (whole < size && text[whole - 1] == '\r' && text[whole] == '\n') ++whole;
      held_ = text.substr(whole);
      const size_t kept = Clean(block.first(whole));
      if (kept > 0 || count == 0) return kept;
    }
  }

  size_t Clean(std::span<char> lines) {
    if (lines.empty()) return 0;
    const auto [has_odd_quotes, may_have_blanks] = Glance(lines);
    const bool starts_a_line = std::exchange(is_at_line_start_, lines.back() == '\n' || lines.back() == '\r');
    if (!unifies_line_ends_ && !(drops_blanks_ && may_have_blanks)) {
      is_in_quotes_ ^= has_odd_quotes;
      return lines.size();
    }
    const std::array<char, 4> blanks{delimiter_, ' ', '\t', '\r'};
    char* out = lines.data();
    for (std::string_view rest(lines.data(), lines.size()); !rest.empty();) {
      size_t size = std::min(unifies_line_ends_ ? rest.find_first_of("\r\n") : rest.find('\n'), rest.size());
      const std::string_view content = rest.substr(0, size);
      const size_t end_size = rest.substr(size).starts_with("\r\n") ? 2 : std::min<size_t>(rest.size() - size, 1);
      const bool is_whole_row = !is_in_quotes_ && (starts_a_line || rest.data() != lines.data());
      rest.remove_prefix(size + end_size);
      if (drops_blanks_ && is_whole_row &&
          content.find_first_not_of(blanks.data(), 0, blanks.size()) == std::string_view::npos)
        continue;
      is_in_quotes_ ^= std::ranges::count(content, '"') % 2 == 1;
      const bool unifies = unifies_line_ends_ && !is_in_quotes_ && end_size > 0;
      size += unifies ? 0 : end_size;
      std::memmove(out, content.data(), size);
      out += size;
      if (unifies) *out++ = '\n';
    }
    return out - lines.data();
  }

  // A blank row starts with two characters that are delimiters or white space.
  std::pair<bool, bool> Glance(std::span<const char> lines) const {
    const auto is_blank = [delimiter = delimiter_](char c) {
      return static_cast<uint8_t>(static_cast<uint8_t>(c == delimiter) |
                                  static_cast<uint8_t>(static_cast<uint8_t>(c) <= ' '));
    };
    const char* text = lines.data();
    const size_t inner = lines.size() - std::min<size_t>(lines.size(), 2);
    auto [quotes, blanks] = Vectorized([=] {
      uint8_t odd = 0;
      uint8_t any = 0;
      for (size_t i = 0; i < inner; ++i) {
        odd ^= static_cast<uint8_t>(text[i] == '"');
        any |= static_cast<uint8_t>(text[i] == '\n') & is_blank(text[i + 1]) & is_blank(text[i + 2]);
      }
      return std::pair(odd, any);
    });
    for (const char c : lines.subspan(inner)) quotes ^= static_cast<uint8_t>(c == '"');
    return {quotes != 0, blanks != 0 || is_blank(lines.front()) != 0 || lines.back() != '\n'};
  }

  TextStream file_;
  char delimiter_;
  bool unifies_line_ends_;
  bool drops_blanks_;
  std::string held_;
  std::string ready_;
  bool is_in_quotes_ = false;
  bool is_at_line_start_ = true;
};

}  // namespace

TextStream PlainRows(TextStream file, const CsvLayout& layout) {
  return [cleaner = std::make_shared<RowCleaner>(std::move(file), layout)](std::span<char> out) {
    return cleaner->Read(out);
  };
}

}  // namespace beacon
