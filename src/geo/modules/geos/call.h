#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "geo/modules/geos/context.h"

namespace beacon::geo {

// The arguments and the result of a function, row after row. Geometries that come again are parsed and indexed once.
class Call final : public Context, public Evaluator {
 public:
  using Body = void (*)(Call&);

  Call(Body body, IsCancelled is_cancelled) : Context(std::move(is_cancelled)), body_(body) {}

  const Datum* Evaluate(std::span<const Datum> arguments) override;

  size_t count() const { return arguments_.size(); }
  double Number(size_t i) const { return arguments_[i].number; }
  int Integer(size_t i) const { return static_cast<int>(arguments_[i].number); }
  std::string_view Text(size_t i) const { return arguments_[i].bytes; }
  const GEOSGeometry* Shape(size_t i) { return Parse(i).geometry.get(); }
  // Null unless the geometry has come before.
  const GEOSPreparedGeometry* PreparedShape(size_t i);
  // Without parsing; empty for all but plain points.
  std::optional<std::array<double, 2>> Point(size_t i) const;
  // Those of the list, or else all the arguments.
  std::vector<Geometry> Parts();

  // Without any of these, or with a null geometry, the result is NULL.
  void Give(double number);
  void Give(std::string text);
  void Give(const GEOSGeometry* geometry);
  void Give(const Geometry& geometry) { Give(geometry.get()); }

  // From the CRS in one argument to that in the next.
  const Transformer& TransformerOf(size_t first);

 private:
  struct Parsed {
    std::string wkb;
    Geometry geometry;
    Prepared prepared;
    bool has_come_again = false;
  };

  Parsed& Parse(size_t i);

  Body body_;
  std::span<const Datum> arguments_;
  std::array<std::shared_ptr<Parsed>, 2> current_;  // Geometries are among the first two arguments.
  std::unordered_map<size_t, std::shared_ptr<Parsed>> kept_;
  size_t kept_bytes_ = 0;
  std::array<std::string, 2> systems_;
  Transformer transformer_;
  std::string bytes_;
  std::optional<Datum> result_;
};

struct Function {
  Signature signature;
  Call::Body body;
};

std::span<const Function> Functions();

}  // namespace beacon::geo
