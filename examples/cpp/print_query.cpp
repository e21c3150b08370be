// Prints the answer to a query as CSV: print_query ROOT SQL
#include <beacon/engine/engine.h>

#include <iostream>

namespace {

class Printer final : public beacon::TextSink {
 public:
  void Begin(const std::vector<beacon::ResultColumn>& /*columns*/, bool /*is_plan*/) override {}
  void Write(std::string_view text) override { std::cout << text; }
  void End() override {}
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const beacon::Engine engine({.root = argv[1]});
  beacon::Session session(engine, {.on_notice = [](const std::string& notice) { std::cerr << notice << '\n'; }});
  Printer printer;
  session.QueryText(argv[2], beacon::TextFormat::kCsv, printer);
  return 0;
} catch (const beacon::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
