#include "sql/output/quoting.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <format>
#include <iterator>

#include "sql/output/text_output.h"

namespace beacon {
namespace {

// Appends the escape of a control character that C and JSON share.
void AppendEscape(UChar32 code_point, std::string& out) {
  switch (code_point) {
    case '\n':
      out += "\\n";
      break;
    case '\r':
      out += "\\r";
      break;
    case '\t':
      out += "\\t";
      break;
    default:
      std::format_to(std::back_inserter(out), "\\u{:04x}", code_point);
  }
}

bool IsUnprintable(UChar32 code_point) {
  return u_charType(code_point) == U_CONTROL_CHAR || u_charType(code_point) == U_LINE_SEPARATOR ||
         u_charType(code_point) == U_PARAGRAPH_SEPARATOR || u_hasBinaryProperty(code_point, UCHAR_BIDI_CONTROL) != 0;
}

// The length of the JSON string that starts `json`, with its quotes.
size_t JsonStringLength(std::string_view json) {
  size_t end = 1;
  while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
  return std::min(end + 1, json.size());
}

}  // namespace

void AppendCsvField(std::string_view text, std::string& out) {
  const auto needs_quotes = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (!text.empty() && std::ranges::none_of(text, needs_quotes)) {
    out += text;
    return;
  }
  out += '"';
  for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out += text.substr(0, quote + 1);
    out += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
  out += '"';
}

void AppendJsonString(std::string_view text, std::string& out) {
  const auto needs_escape = [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; };
  out += '"';
  while (true) {
    const size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    if (text[plain] < ' ') {
      AppendEscape(text[plain], out);
    } else {
      out += {'\\', text[plain]};
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void AppendStrictJson(std::string_view json, std::string& out) {
  constexpr std::string_view kSpace = " \t\r\n";
  constexpr std::string_view kDelimiters = " \t\r\n,:[]{}\"";
  while (!json.empty()) {
    const size_t length =
        json[0] == '"' ? JsonStringLength(json) : std::max<size_t>(json.find_first_of(kDelimiters), 1);
    const std::string_view token = json.substr(0, length);
    json.remove_prefix(token.size());
    // Of the bare words, only null, NaN and Infinity (in any case, or shortened) have an N.
    if (token[0] != '"' && token.find_first_of("nN") != std::string_view::npos) {
      out += "null";
    } else if (kSpace.find(token[0]) == std::string_view::npos) {
      // DuckDB's JSON type lets a comma trail.
      if ((token == "]" || token == "}") && out.ends_with(',')) out.pop_back();
      out += token;
    }
  }
}

void AppendPrintable(std::string_view text, std::string& out) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    out += text;
    return;
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 code_point = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(bytes, next, text.size(), code_point);
    if (code_point < 0) {
      out += "\uFFFD";
    } else if (IsUnprintable(code_point)) {
      AppendEscape(code_point, out);
    } else {
      out += text.substr(start, next - start);
    }
  }
}

std::string PrintableLines(std::string_view text) {
  std::string out;
  for (size_t end = text.find_first_of("\n\t"); end != std::string_view::npos; end = text.find_first_of("\n\t")) {
    AppendPrintable(text.substr(0, end), out);
    out += text[end];
    text.remove_prefix(end + 1);
  }
  AppendPrintable(text, out);
  return out;
}

}  // namespace beacon
