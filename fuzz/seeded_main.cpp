#include <fstream>
#include <iostream>
#include <random>
#include <span>

#include "targets.h"

// In the place of libFuzzer, for the tests: `seeded_fuzz ROUNDS FILE...` runs each file as it is, and then changed in
// ROUNDS ways that are always the same.
int main(int count, char** arguments) {
  for (const char* path : std::span(arguments, count).subspan(2)) {
    std::ifstream file(path, std::ios::binary);
    const std::string seed{std::istreambuf_iterator(file), {}};
    std::mt19937_64 random(seed.size());
    std::string input = seed;
    for (int round = 0; round <= std::stoi(arguments[1]) && !seed.empty(); ++round) {
      std::cout << path << ' ' << round << '\n' << std::flush;
      LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
      input = seed;
      for (uint64_t changes = 1 + (random() % 3); changes > 0; --changes)
        input[random() % input.size()] = static_cast<char>(random() % 2 == 0 ? random() : 0xFF);
    }
  }
}
