#include "array/dataset.h"

#include <algorithm>
#include <limits>
#include <type_traits>

namespace beacon {

const Attribute* FindAttribute(const std::vector<Attribute>& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::string DefaultFill(ElementType type) {
  return VisitNumber(type, []<typename T>(T fill) {
    constexpr bool kIs64Bit = sizeof(T) == 8;
    if constexpr (std::is_floating_point_v<T>) {
      fill = static_cast<T>(9.9692099683868690e+36);
    } else if constexpr (std::is_signed_v<T>) {
      fill = std::numeric_limits<T>::min() + (kIs64Bit ? 2 : 1);
    } else {
      fill = std::numeric_limits<T>::max() - (kIs64Bit ? 1 : 0);
    }
    return std::string(reinterpret_cast<const char*>(&fill), sizeof(fill));
  });
}

}  // namespace beacon
