#include "common/local_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <array>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/error.h"

namespace beacon {

std::string LastError() { return std::generic_category().message(errno); }

std::string RandomName() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof(bits)) != 0) throw Error("cannot get random numbers: {}", LastError());
  return std::format("{:016x}{:016x}", bits[0], bits[1]);
}

std::string TemporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && folder[0] == '/' ? folder : "/tmp";
}

OutputFile::OutputFile(const std::string& path) : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw Error("cannot create the file: {}", LastError());
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFile::Write(uint64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw Error("cannot write the file: {}", LastError());
    offset += count;
    bytes = bytes.subspan(count);
  }
}

bool ReadAt(int descriptor, uint64_t offset, MutableBytes out) {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw Error("cannot read the file: {}", LastError());
    if (count == 0) return false;
    offset += count;
    out = out.subspan(count);
  }
  return true;
}

void OutputFile::Read(uint64_t offset, MutableBytes out) const {
  if (!ReadAt(descriptor_, offset, out)) throw Error("the file is shorter than what was written to it");
}

void OutputFile::Close() {
  if (close(std::exchange(descriptor_, -1)) != 0) throw Error("cannot write the file: {}", LastError());
}

void WriteNewFile(const std::string& path, Bytes bytes) {
  OutputFile file(path);
  file.Write(0, bytes);
  file.Close();
}

}  // namespace beacon
