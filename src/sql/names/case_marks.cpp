#include "sql/names/case_marks.h"

#include <unordered_map>

#include "common/text.h"

namespace beacon {
namespace {

bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsWordCharacter(char c) { return IsUpper(c) || IsLower(c) || (c >= '0' && c <= '9') || c == '_'; }

bool StartsWithMark(std::string_view text) { return text.starts_with(kLowerMark) || text.starts_with(kUpperMark); }

std::string Strip(std::string_view text, bool drop_quotes) {
  std::string plain;
  while (!text.empty()) {
    if (!StartsWithMark(text)) {
      plain += text.front();
      text.remove_prefix(1);
      continue;
    }
    while (StartsWithMark(text)) text.remove_prefix(kLowerMark.size());
    if (!drop_quotes || !text.starts_with('"')) continue;
    size_t word = plain.size();
    while (word > 0 && IsWordCharacter(plain[word - 1])) --word;
    if (word > 0 && plain[word - 1] == '"') {
      plain.erase(word - 1, 1);
      text.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace

bool HasMarks(std::string_view text) {
  return text.find(kLowerMark) != std::string_view::npos || text.find(kUpperMark) != std::string_view::npos;
}

std::string Marked(std::string_view name) {
  std::string marked = WithoutMarks(name);
  for (const char c : name) {
    if (IsLower(c)) marked += kLowerMark;
    if (IsUpper(c)) marked += kUpperMark;
  }
  return marked;
}

std::string WithoutMarks(std::string_view text) { return HasMarks(text) ? Strip(text, false) : std::string(text); }

std::string WithoutMarksOrTheirQuotes(std::string_view text) {
  return HasMarks(text) ? Strip(text, true) : std::string(text);
}

std::string FamilyOf(std::string_view name) { return AsciiLower(WithoutMarks(name)); }

std::vector<std::string> MarkCollisions(std::span<const std::string> names) {
  struct Family {
    size_t first_member = 0;
    bool collides = false;
  };
  std::unordered_map<std::string, Family> families;
  std::vector<const Family*> family_of;
  std::vector<std::string> result;
  for (const std::string& name : names) {
    result.push_back(WithoutMarks(name));
    Family& family = families.try_emplace(AsciiLower(result.back()), Family{result.size() - 1}).first->second;
    if (result[family.first_member] != result.back()) family.collides = true;
    family_of.push_back(&family);
  }
  for (size_t i = 0; i < result.size(); ++i) {
    if (family_of[i]->collides) result[i] = Marked(result[i]);
  }
  return result;
}

}  // namespace beacon
