// arrow_time ROOT SETUP SQL COUNT: the median seconds that the embedded engine takes to give SQL's result as Arrow.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <span>

#include "duckdb/common/arrow/arrow.hpp"
#include "engine/engine.h"

namespace {

double Seconds(beacon::Session& session, const char* sql) {
  const auto start = std::chrono::steady_clock::now();
  ArrowArrayStream stream{};
  session.QueryArrow(sql, stream);
  for (ArrowArray batch{};; batch.release(&batch)) {
    if (stream.get_next(&stream, &batch) != 0) throw beacon::Error("{}", stream.get_last_error(&stream));
    if (batch.release == nullptr) break;
  }
  stream.release(&stream);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span arguments(argv, argc);
  if (arguments.size() != 5) throw beacon::Error("usage: arrow_time ROOT SETUP SQL COUNT");
  const beacon::Engine engine({.root = arguments[1]});
  beacon::Session session(engine);
  session.Execute(arguments[2]);
  std::vector<double> times(std::stoul(arguments[4]));
  for (double& time : times) time = Seconds(session, arguments[3]);
  std::ranges::sort(times);
  std::cout << times.at(times.size() / 2) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
