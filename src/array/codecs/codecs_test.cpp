#include <gtest/gtest.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <functional>
#include <string>

#include "array/codecs/bit_packing.h"
#include "array/codecs/byte_reader.h"
#include "array/codecs/byte_swap.h"
#include "array/codecs/compressors.h"
#include "array/codecs/fletcher32.h"
#include "array/codecs/pipeline.h"
#include "array/codecs/shuffle.h"

// The end-to-end tests check every codec against HDF5's own writers. These cover the edges that files rarely reach.
namespace beacon {
namespace {

std::string Sample(size_t size) {
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>((i * i / 7) + i);
  return bytes;
}

std::string Decoded(const std::function<size_t(Bytes, MutableBytes)>& decode, const std::string& in, size_t room) {
  Buffer out;
  out.Truncate(decode(AsBytes(in), out.Reset(room)));
  return std::string(AsText(out.bytes()));
}

std::string Shuffled(const std::string& bytes, size_t element_size) {
  std::string planes = bytes;
  const size_t count = bytes.size() / element_size;
  for (size_t i = 0; i < count * element_size; ++i)
    planes[((i % element_size) * count) + (i / element_size)] = bytes[i];
  return planes;
}

std::string Zlib(const std::string& bytes) {
  std::string out(bytes.size() + 100, '\0');
  libdeflate_compressor* compressor = libdeflate_alloc_compressor(6);
  out.resize(libdeflate_zlib_compress(compressor, bytes.data(), bytes.size(), out.data(), out.size()));
  libdeflate_free_compressor(compressor);
  return out;
}

std::string Zstd(const std::string& bytes) {
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  return out;
}

std::string Lz4(const std::string& bytes) {
  std::string out(2 * bytes.size(), '\0');
  out.resize(
      LZ4_compress_default(bytes.data(), out.data(), static_cast<int>(bytes.size()), static_cast<int>(out.size())));
  return out;
}

TEST(Unshuffle, HandlesEveryLengthAroundTheVectorSize) {
  for (const size_t element_size : {1, 2, 3, 4, 8, 12}) {
    for (size_t size = 0; size < 700; ++size) {
      const std::string bytes = Sample(size);
      ASSERT_EQ(Decoded(std::bind_front(Unshuffle, element_size), Shuffled(bytes, element_size), size), bytes);
    }
  }
}

TEST(SwapBytes, HandlesEveryLengthAroundTheVectorSize) {
  for (const size_t element_size : {1, 2, 4, 8}) {
    for (size_t size = 0; size < 200; size += element_size) {
      const std::string bytes = Sample(size);
      std::string swapped = bytes;
      SwapBytes({reinterpret_cast<uint8_t*>(swapped.data()), size}, element_size);
      for (size_t i = 0; i < size; ++i) ASSERT_EQ(swapped[i], bytes[i ^ (element_size - 1)]);
    }
  }
}

TEST(Compressors, RefuseShortInputAndTooLittleRoom) {
  const std::string bytes = Sample(5000);
  for (const auto& [decode, stored] : {std::pair(&DecodeZlib, Zlib(bytes)), std::pair(&DecodeZstd, Zstd(bytes)),
                                       std::pair(&DecodeLz4Block, Lz4(bytes))}) {
    EXPECT_EQ(Decoded(decode, stored, 6000), bytes);
    EXPECT_THROW(Decoded(decode, stored, 4999), Error);
    EXPECT_THROW(Decoded(decode, stored.substr(0, stored.size() - 1), 6000), Error);
  }
}

TEST(Lzf, CopiesOverlappingMatchesButNothingFromBeforeTheStart) {
  EXPECT_EQ(Decoded(DecodeLzf, "\x01xy\xe0\x01\x01", 20), "xyxyxyxyxyxy");
  EXPECT_THROW(Decoded(DecodeLzf, "\x01xy\xe0\x01\x01", 11), Error);
  EXPECT_THROW(Decoded(DecodeLzf, "\x01xy\x20\x02", 20), Error);
}

TEST(Fletcher32, AcceptsBothByteOrdersOfTheSums) {
  // The words 0x0102 and 0x0300 give the sums 0x0402 and 0x0504.
  EXPECT_EQ(AsText(VerifyFletcher32(AsBytes("\1\2\3\2\4\4\5"))), "\1\2\3");
  EXPECT_EQ(AsText(VerifyFletcher32(AsBytes("\1\2\3\4\2\5\4"))), "\1\2\3");
  EXPECT_EQ(AsText(VerifyFletcher32(AsBytes("\xff\xff\xff\xff\xff\xff"))), "\xff\xff");
  EXPECT_THROW(VerifyFletcher32(AsBytes("\1\2\2\2\4\4\5")), Error);
  EXPECT_THROW(VerifyFletcher32(AsBytes("\1")), Error);
}

TEST(Nbit, UnpacksArraysOfNarrowNumbers) {
  // One element: an array of two little-endian 16-bit numbers with 4 bits each, at bit 6.
  std::vector<uint32_t> parameters{10, 0, 1, 2, 4, 1, 2, 0, 4, 6};
  EXPECT_EQ(Decoded(std::bind_front(DecodeNbit, parameters), "\xf1", 4), std::string("\xc0\x03\x40\x00", 4));
  EXPECT_THROW(Decoded(std::bind_front(DecodeNbit, parameters), "", 4), Error);
  parameters.back() = 13;
  EXPECT_THROW(Decoded(std::bind_front(DecodeNbit, parameters), "\xf1", 4), Error);
}

TEST(Pipeline, UndoesTheAppliedCodecsInReverse) {
  const Pipeline pipeline({{.decode = std::bind_front(Unshuffle, 4)}, {.decode = DecodeZstd}, {.decode = DecodeZlib}});
  const std::string bytes = Sample(1000);
  const auto decode = [&](const std::string& stored, size_t size, uint32_t skipped) {
    std::array<Buffer, 2> scratch;
    Buffer out;
    pipeline.Decode(AsBytes(stored), size, scratch, out, skipped);
    return std::string(AsText(out.bytes()));
  };
  EXPECT_EQ(decode(Zlib(Zstd(Shuffled(bytes, 4))), 1000, 0), bytes);
  EXPECT_EQ(decode(Zlib(Shuffled(bytes, 4)), 1000, 0b010), bytes);
  EXPECT_EQ(decode(Zstd(bytes), 1000, 0b101), bytes);
  EXPECT_EQ(decode(bytes, 1000, 0b111), bytes);
  EXPECT_THROW(decode(Zstd(bytes), 999, 0b101), Error);
  EXPECT_THROW(decode(Zstd(bytes), 1001, 0b101), Error);
}

}  // namespace
}  // namespace beacon
