// Reads and decompresses chunks on every core, and does nothing else: no reader of those chunks can be faster.
// Usage: read_limit none|zlib|zstd REPEATS < lines of "offset size decoded_size path". Prints the best seconds.

#include <libdeflate.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Chunk {
  off_t offset = 0;
  size_t size = 0;
  size_t decoded_size = 0;
  std::string path;
};

bool ReadChunks(const std::vector<Chunk>& chunks, const std::string& codec, std::atomic<size_t>& next) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> zlib(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> zstd(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::vector<char> stored;
  std::vector<char> decoded;
  std::unique_ptr<FILE, int (*)(FILE*)> file(nullptr, fclose);
  const std::string* open_path = nullptr;
  for (size_t i = next++; i < chunks.size(); i = next++) {
    const Chunk& chunk = chunks[i];
    stored.resize(std::max(stored.size(), chunk.size));
    decoded.resize(std::max(decoded.size(), chunk.decoded_size));
    if (open_path == nullptr || *open_path != chunk.path) file.reset(fopen(chunk.path.c_str(), "re"));
    if (!file) return false;
    open_path = &chunk.path;
    auto size = static_cast<size_t>(pread(fileno(file.get()), stored.data(), chunk.size, chunk.offset));
    if (size != chunk.size) return false;
    if (codec == "zstd") size = ZSTD_decompressDCtx(zstd.get(), decoded.data(), decoded.size(), stored.data(), size);
    if (codec == "zlib")
      libdeflate_zlib_decompress(zlib.get(), stored.data(), size, decoded.data(), decoded.size(), &size);
    if (size != chunk.decoded_size) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string codec = argv[1];
  std::vector<Chunk> chunks;
  for (Chunk chunk;
       std::getline(std::cin >> chunk.offset >> chunk.size >> chunk.decoded_size >> std::ws, chunk.path);) {
    chunks.push_back(chunk);
  }
  std::atomic<bool> is_sound = !chunks.empty();
  auto best = std::chrono::duration<double>::max();
  for (int repeat = std::atoi(argv[2]); repeat >= 0; --repeat) {  // NOLINT(*-unchecked-string-to-number-conversion)
    const auto start = std::chrono::steady_clock::now();
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads(std::thread::hardware_concurrency());
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        if (!ReadChunks(chunks, codec, next)) is_sound = false;
      });
    }
    threads.clear();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  std::cout << best.count() << '\n';
  return is_sound ? 0 : 1;
}
