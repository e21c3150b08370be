#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/json.h"

namespace beacon::server {

// The members of one object in a request. A null one counts as absent. Errors say where in the request they are.
class Members {
 public:
  using Names = std::initializer_list<const char*>;  // Spellings of one key.

  // Refuses what is nested too deeply to walk.
  static Json Parse(const std::string& text);

  Members(const Json& object, std::string where);

  const std::string& where() const { return where_; }

  // Null if it is absent.
  const Json* Find(Names names);
  const Json& Need(Names names);
  std::string Text(Names names);
  std::string TextOr(Names names, const std::string& otherwise);
  // Empty if it is absent.
  const Json::array_t& List(Names names);
  // One text is a list of one.
  std::vector<std::string> Texts(Names names);

  // Throws for a member that nothing has asked for: it would be silently ignored.
  void ExpectNoOthers() const;

 private:
  std::string TextOf(const Json& value, const char* name) const;

  const Json& object_;
  std::string where_;
  std::set<std::string> asked_;
};

// For "name" or {"name": options}.
std::pair<std::string, Json> TaggedValue(const Json& value, const std::string& where);

}  // namespace beacon::server
