#pragma once

#include <proj.h>

#include <memory>

namespace beacon {

struct ProjDeleter {
  void operator()(PJ* object) const { proj_destroy(object); }
  void operator()(PJ_CONTEXT* context) const { proj_context_destroy(context); }
};
using ProjObject = std::unique_ptr<PJ, ProjDeleter>;
using ProjContext = std::unique_ptr<PJ_CONTEXT, ProjDeleter>;

// A context that prints nothing, and reads nothing but PROJ's database: no network, and no file that a CRS names.
ProjContext MakeContext();

}  // namespace beacon
