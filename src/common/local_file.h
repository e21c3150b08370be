#pragma once

#include <cstdint>
#include <string>

#include "common/buffer.h"

namespace beacon {

// What errno says.
std::string LastError();

// 128 random bits in hexadecimal.
std::string RandomName();

// $TMPDIR, or /tmp.
std::string TemporaryFolder();

// Fills `out`. False if the file ends first.
bool ReadAt(int descriptor, uint64_t offset, MutableBytes out);

// A new file on the local disk, such as a draft. Thread-safe. Its errors leave the name to the caller.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Write(uint64_t offset, Bytes bytes) const;
  void Read(uint64_t offset, MutableBytes out) const;

  // Reports what a network disk tells only now.
  void Close();

 private:
  int descriptor_;
};

void WriteNewFile(const std::string& path, Bytes bytes);

}  // namespace beacon
