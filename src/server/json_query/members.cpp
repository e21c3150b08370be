#include "server/json_query/members.h"

#include "common/error.h"
#include "common/text.h"

namespace beacon::server {
namespace {

constexpr size_t kDeepest = 100;
constexpr size_t kMostMembers = 1000;  // An ordered object finds its keys one by one.

class ShapeCheck final : public Json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t size) override { return start_array(size); }
  bool end_object() override { return end_array(); }

  bool start_array(size_t /*size*/) override {
    keys_.emplace_back();
    if (keys_.size() > kDeepest) throw Error("the request is nested more than {} deep", kDeepest);
    return true;
  }

  bool end_array() override {
    keys_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) throw Error("an object in the request has '{}' twice", name);
    if (keys_.back().size() > kMostMembers) throw Error("an object in the request has more than {} keys", kMostMembers);
    return true;
  }

  // The library's message would quote the text, which may be a password.
  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw Error("the request is not valid JSON at byte {}", position);
  }

 private:
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json Members::Parse(const std::string& text) {
  ShapeCheck check;
  Json::sax_parse(text, &check);
  return Json::parse(text);
}

Members::Members(const Json& object, std::string where) : object_(object), where_(std::move(where)) {
  if (!object.is_object()) throw Error("{} must be an object", where_);
}

const Json* Members::Find(Names names) {
  const Json* found = nullptr;
  for (const char* name : names) {
    asked_.insert(name);
    const auto member = object_.find(name);
    if (member == object_.end() || member->is_null()) continue;
    if (found != nullptr) throw Error("{} has '{}' under two names", where_, *names.begin());
    found = &*member;
  }
  return found;
}

const Json& Members::Need(Names names) {
  const Json* found = Find(names);
  if (found == nullptr) throw Error("{} needs '{}'", where_, *names.begin());
  return *found;
}

std::string Members::TextOf(const Json& value, const char* name) const {
  if (!value.is_string()) throw Error("'{}' in {} must be text", name, where_);
  return value;
}

std::string Members::Text(Names names) { return TextOf(Need(names), *names.begin()); }

std::string Members::TextOr(Names names, const std::string& otherwise) {
  return Find(names) != nullptr ? Text(names) : otherwise;
}

const Json::array_t& Members::List(Names names) {
  static const Json::array_t none;
  const Json* found = Find(names);
  if (found != nullptr && !found->is_array()) throw Error("'{}' in {} must be a list", *names.begin(), where_);
  return found != nullptr ? found->get_ref<const Json::array_t&>() : none;
}

std::vector<std::string> Members::Texts(Names names) {
  if (const Json* found = Find(names); found != nullptr && found->is_string()) return {found->get<std::string>()};
  std::vector<std::string> texts;
  for (const Json& item : List(names)) texts.push_back(TextOf(item, *names.begin()));
  return texts;
}

void Members::ExpectNoOthers() const {
  for (const auto& [name, value] : object_.items()) {
    if (!value.is_null() && !asked_.contains(name)) throw Error("{} cannot have '{}'", where_, name);
  }
}

std::pair<std::string, Json> TaggedValue(const Json& value, const std::string& where) {
  if (value.is_string()) return {AsciiLower(value.get<std::string>()), Json::object()};
  if (!value.is_object() || value.size() != 1) throw Error("{} must be a name, or an object with one key", where);
  return {AsciiLower(value.begin().key()), value.front().is_null() ? Json::object() : value.front()};
}

}  // namespace beacon::server
