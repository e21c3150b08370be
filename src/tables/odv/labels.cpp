#include "tables/odv/labels.h"

#include <algorithm>
#include <array>

namespace beacon {
namespace {

struct StandardLabel {
  std::string_view name;  // In lower case.
  OdvRole role;
  CellKind kind;
  DateOrder order = DateOrder::kUnknown;
};

constexpr auto kStandardLabels = std::to_array<StandardLabel>({
    {"cruise", OdvRole::kStationName, CellKind::kText},
    {"station", OdvRole::kStationName, CellKind::kText},
    {"type", OdvRole::kStationOther, CellKind::kText},
    {"local_cdi_id", OdvRole::kStationOther, CellKind::kText},
    {"edmo_code", OdvRole::kStationOther, CellKind::kInteger},
    {"bot. depth", OdvRole::kStationOther, CellKind::kNumber},
    {"longitude", OdvRole::kStationPlace, CellKind::kNumber},
    {"latitude", OdvRole::kStationPlace, CellKind::kNumber},
    {"lon", OdvRole::kStationPlace, CellKind::kNumber},
    {"lat", OdvRole::kStationPlace, CellKind::kNumber},
    {"yyyy-mm-dd", OdvRole::kStationPlace, CellKind::kDate},
    {"mon/day/yr", OdvRole::kStationPlace, CellKind::kDate, DateOrder::kMonthFirst},
    {"mm/dd/yyyy", OdvRole::kStationPlace, CellKind::kDate, DateOrder::kMonthFirst},
    {"dd/mm/yyyy", OdvRole::kStationPlace, CellKind::kDate, DateOrder::kDayFirst},
    {"hh:mm", OdvRole::kStationPlace, CellKind::kClock},
    {"hh:mm:ss", OdvRole::kStationPlace, CellKind::kClock},
});

constexpr auto kTimeParts = std::to_array<std::pair<char, std::string_view>>(
    {{0, "year"}, {'-', "month"}, {'-', "day"}, {' ', "hour"}, {':', "minute"}, {':', "second"}});

std::optional<StandardLabel> FindStandard(std::string_view name) {
  std::string lower = AsciiLower(name);
  if (lower.starts_with("yyyy-mm-dd") && lower.find("hh") != std::string::npos)
    return StandardLabel{"", OdvRole::kStationPlace, CellKind::kTimestamp};
  if (lower.starts_with("lon (") || lower.starts_with("lat (")) lower.resize(3);
  const auto* found = std::ranges::find(kStandardLabels, lower, &StandardLabel::name);
  return found == kStandardLabels.end() ? std::nullopt : std::optional(*found);
}

// False if it is not the name of a type.
bool SetValueType(std::string_view type, OdvColumn& column) {
  const std::string upper(type.substr(0, type.find(':')));
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, upper) != names.end();
  };
  if (is_one_of({"FLOAT", "DOUBLE"})) {
    column.kind = CellKind::kNumber;
  } else if (is_one_of({"INTEGER", "SHORT", "BYTE", "UNSIGNED_INTEGER", "UNSIGNED_SHORT", "SIGNED_BYTE"})) {
    column.kind = CellKind::kInteger;
  } else if (is_one_of({"TEXT", "INDEXED_TEXT", "UNICODETEXT"})) {
    column.kind = CellKind::kText;
  } else {
    return false;
  }
  column.is_float32 = upper == "FLOAT";
  return true;
}

// Takes off what may follow a label, as in `Depth [m]:METAVAR:FLOAT:4`.
std::string_view TakeSuffixes(std::string_view label, OdvColumn& column) {
  size_t end = label.size();
  for (size_t colon = label.find(':'); colon != std::string_view::npos; colon = label.find(':', colon + 1)) {
    const std::string_view word = label.substr(colon + 1, label.find(':', colon + 1) - colon - 1);
    if (word == "METAVAR") column.role = OdvRole::kStationOther;
    if (word == "METAVAR" || word == "PRIMARYVAR" || SetValueType(word, column)) end = std::min(end, colon);
  }
  return Trim(label.substr(0, end));
}

std::pair<std::string_view, std::string_view> NameAndUnits(std::string_view label) {
  size_t open = label.size();
  for (int depth = 0; label.ends_with(']') && open-- > 0;) {
    depth += static_cast<int>(label[open] == ']') - static_cast<int>(label[open] == '[');
    if (depth == 0 && open > 0)
      return {Trim(label.substr(0, open)), Trim(label.substr(open + 1, label.size() - open - 2))};
  }
  return {label, ""};
}

class ColumnMaker {
 public:
  explicit ColumnMaker(const OdvDeclarations& declarations) : declarations_(declarations) {}

  void Add(std::string_view label) {
    if (!AddCompanion(label)) AddVariable(label);
  }

  std::vector<OdvColumn> Finish() {
    AddJoinedTime();
    std::vector<std::string*> names;
    names.reserve(columns_.size());
    for (OdvColumn& column : columns_) names.push_back(&column.name);
    MakeDistinct(names);
    return std::move(columns_);
  }

 private:
  // QV:schema[:variable], STANDARD_DEV[:variable] and INFOS[:variable] belong to the last variable, unless they name
  // one.
  bool AddCompanion(std::string_view label) {
    const auto take = [&label] {
      const std::string_view word = label.substr(0, label.find(':'));
      label.remove_prefix(std::min(word.size() + 1, label.size()));
      return word;
    };
    const std::string word = AsciiLower(take());
    const bool is_flag = word == "qv" || word == "qf";
    if ((!is_flag && word != "standard_dev" && word != "infos") || !last_variable_) return false;
    const std::string_view schema = is_flag ? take() : "";
    const auto named = by_label_.find(label);
    OdvColumn* owner = label.empty() ? &columns_[*last_variable_] : nullptr;
    if (named != by_label_.end()) owner = &columns_[named->second];

    OdvColumn column;
    column.name = owner != nullptr ? owner->name : NameAndUnits(label).first;
    column.kind = word == "standard_dev" ? CellKind::kNumber : CellKind::kText;
    column.name += is_flag
                       ? "_qc"
                       : (word == "infos" ? "_info" : "_std");  // NOLINT(readability-avoid-nested-conditional-operator)
    column.is_flag = is_flag;
    if (owner != nullptr && owner->role != OdvRole::kSample) column.role = OdvRole::kStationOther;
    if (owner != nullptr && !schema.empty()) owner->qf_schema = schema;
    columns_.push_back(std::move(column));
    return true;
  }

  void AddVariable(std::string_view label) {
    OdvColumn column;
    label = TakeSuffixes(label, column);
    const auto [name, units] = NameAndUnits(label);
    // Two variables may differ only in their units.
    const bool is_first = by_label_.emplace(name, columns_.size()).second;
    column.name = is_first ? name : label;
    by_label_.emplace(label, columns_.size());
    if (const auto declared = declarations_.find(label); declared != declarations_.end()) {
      auto fields = declared->second.fields;
      if (!SetValueType(fields["value_type"], column) && !fields["value_type"].empty()) column.kind = CellKind::kText;
      column.qf_schema = fields["qf_schema"];
      column.comment = fields["comment"];
      if (declared->second.is_of_station) column.role = OdvRole::kStationOther;
    }
    const bool is_declared_sample = declarations_.contains(label) && column.role == OdvRole::kSample;
    const std::optional<StandardLabel> standard = is_first && !is_declared_sample ? FindStandard(name) : std::nullopt;
    if (standard) {
      column.role = standard->role;
      column.moments.order = standard->order;
      if (column.kind == CellKind::kEmpty || standard->kind >= CellKind::kClock) column.kind = standard->kind;
    }
    if (AsciiLower(name) == "time_iso8601") column.kind = CellKind::kTimestamp;
    column.moments.may_be_cut_short = true;
    if (column.kind < CellKind::kClock || column.kind == CellKind::kText) column.units = units;
    if (!label.empty()) last_variable_ = columns_.size();
    columns_.push_back(std::move(column));
  }

  void AddJoinedTime() {
    const auto find = [&](auto is_wanted) -> std::optional<size_t> {
      const auto found = std::ranges::find_if(columns_, is_wanted);
      return found == columns_.end() ? std::nullopt : std::optional<size_t>(found - columns_.begin());
    };
    const auto of_kind = [&](CellKind kind) {
      return find(
          [&](const OdvColumn& column) { return column.role == OdvRole::kStationPlace && column.kind == kind; });
    };
    if (of_kind(CellKind::kTimestamp)) return;
    OdvColumn time{
        {.name = std::string(kOdvTimeLabel), .kind = CellKind::kTimestamp, .moments = {.may_be_cut_short = true}}};
    if (const auto date = of_kind(CellKind::kDate)) {
      time.parts = {{0, *date}};
      time.moments.order = columns_[*date].moments.order;
    } else {
      for (const auto& part : kTimeParts) {
        const auto column = find([&](const OdvColumn& candidate) { return AsciiLower(candidate.name) == part.second; });
        if (!column) break;
        time.parts.emplace_back(part.first, *column);
      }
      if (time.parts.size() < 3) return;
      for (const auto& [separator, column] : time.parts) columns_[column].role = OdvRole::kStationPlace;
    }
    if (const auto clock = of_kind(CellKind::kClock); clock && time.parts.size() <= 3)
      time.parts.emplace_back(' ', *clock);
    columns_.push_back(std::move(time));
  }

  const OdvDeclarations& declarations_;
  std::vector<OdvColumn> columns_;
  std::map<std::string, size_t, std::less<>> by_label_;
  std::optional<size_t> last_variable_;
};

}  // namespace

void ReadOdvDeclaration(std::string_view comment, OdvDeclarations& declarations) {
  OdvDeclaration declaration{.is_of_station = comment.starts_with("//<MetaVariable>")};
  if (!declaration.is_of_station && !comment.starts_with("//<DataVariable>")) return;
  comment.remove_prefix(comment.find('>') + 1);
  for (size_t equals = comment.find("=\""); equals != std::string_view::npos; equals = comment.find("=\"")) {
    const size_t end = std::min(comment.find('"', equals + 2), comment.size());
    declaration.fields.emplace(Trim(comment.substr(0, equals)),
                               ToValidUtf8(comment.substr(equals + 2, end - equals - 2)));
    comment.remove_prefix(std::min(end + 1, comment.size()));
  }
  const std::string label(Trim(declaration.fields["label"]));
  declarations.emplace(label, std::move(declaration));
}

bool IsStandardOdvLabel(std::string_view label) {
  OdvColumn ignored;
  return FindStandard(NameAndUnits(TakeSuffixes(label, ignored)).first).has_value();
}

std::vector<OdvColumn> ColumnsOfLabels(std::span<const std::string> labels, const OdvDeclarations& declarations) {
  ColumnMaker maker(declarations);
  for (const std::string& label : labels) maker.Add(label);
  return maker.Finish();
}

}  // namespace beacon
