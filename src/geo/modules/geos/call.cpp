#include "geo/modules/geos/call.h"

#include <cstring>

namespace beacon::geo {

const Datum* Call::Evaluate(std::span<const Datum> arguments) {
  arguments_ = arguments;
  for (size_t i = 0; i < std::min(arguments.size(), current_.size()); ++i) {
    if (!arguments[i].is_unchanged) current_[i].reset();
    if (current_[i]) current_[i]->has_come_again = true;
  }
  result_.reset();
  body_(*this);
  return result_ ? &*result_ : nullptr;
}

Call::Parsed& Call::Parse(size_t i) {
  constexpr size_t kSampleBytes = 64;
  constexpr size_t kMostKeptBytes = 16 << 20;
  constexpr size_t kOverheadBytes = 512;
  std::shared_ptr<Parsed>& parsed = current_.at(i);
  if (parsed) return *parsed;
  const std::string_view wkb = arguments_[i].bytes;
  if (wkb.size() <= kSampleBytes) {
    parsed = std::make_shared<Parsed>("", Read(wkb));
    return *parsed;
  }
  // A join brings each polygon again for each point.
  const size_t key =
      std::hash<std::string_view>()(wkb.substr((wkb.size() - kSampleBytes) / 2, kSampleBytes)) + wkb.size();
  if (const auto found = kept_.find(key); found != kept_.end() && found->second->wkb == wkb) {
    parsed = found->second;
    parsed->has_come_again = true;
    return *parsed;
  }
  parsed = std::make_shared<Parsed>(std::string(wkb), Read(wkb));
  if (kept_bytes_ < kMostKeptBytes && kept_.emplace(key, parsed).second) kept_bytes_ += wkb.size() + kOverheadBytes;
  return *parsed;
}

const GEOSPreparedGeometry* Call::PreparedShape(size_t i) {
  Parsed& parsed = Parse(i);
  if (parsed.has_come_again && !parsed.prepared) parsed.prepared = Make(GEOSPrepare_r, parsed.geometry.get());
  return parsed.prepared.get();
}

std::optional<std::array<double, 2>> Call::Point(size_t i) const {
  constexpr std::string_view kHeader("\1\1\0\0\0", 5);
  const std::string_view wkb = arguments_[i].bytes;
  std::array<double, 2> xy{};
  if (wkb.size() != kHeader.size() + sizeof(xy) || !wkb.starts_with(kHeader)) return std::nullopt;
  std::memcpy(xy.data(), wkb.data() + kHeader.size(), sizeof(xy));
  return std::isnan(xy[0]) && std::isnan(xy[1]) ? std::nullopt : std::optional(xy);
}

std::vector<Geometry> Call::Parts() {
  std::vector<Geometry> parts;
  for (const Datum& argument : arguments_) {
    if (!argument.bytes.empty()) parts.push_back(Read(argument.bytes));
    for (const std::string_view wkb : argument.list) parts.push_back(Read(wkb));
  }
  return parts;
}

void Call::Give(double number) { result_ = {.number = number}; }

void Call::Give(std::string text) {
  bytes_ = std::move(text);
  result_ = {.bytes = bytes_};
}

void Call::Give(const GEOSGeometry* geometry) {
  if (geometry == nullptr) return;
  Write(geometry, bytes_);
  result_ = {.bytes = bytes_};
}

const Transformer& Call::TransformerOf(size_t first) {
  if (!transformer_ || systems_[0] != Text(first) || systems_[1] != Text(first + 1)) {
    transformer_ = nullptr;
    systems_ = {std::string(Text(first)), std::string(Text(first + 1))};
    transformer_ = LoadProjections().NewTransformer(systems_[0], systems_[1]);
  }
  return transformer_;
}

}  // namespace beacon::geo
