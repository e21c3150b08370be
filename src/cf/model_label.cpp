#include "cf/model_label.h"

#include <format>

#include "common/error.h"

namespace beacon {

std::string FormatModelTime(const DateLabel& label) {
  if (label.year < 0 || label.year > 9999) {
    throw Error("the year {} is outside the range of MODEL_TIMESTAMP, 0 to 9999", label.year);
  }
  const int64_t second = label.microsecond / 1'000'000;
  std::string text = std::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", label.year, label.month, label.day,
                                 second / 3600, second / 60 % 60, second % 60);
  if (const int64_t fraction = label.microsecond % 1'000'000; fraction != 0) {
    text += std::format(".{:06}", fraction);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

}  // namespace beacon
