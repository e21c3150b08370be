#include "array/codecs/compressors.h"

#include <blosc.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>
extern "C" {
#include <szlib.h>
}

#include <algorithm>
#include <limits>
#include <memory>
#include <new>
#include <utility>

#include "array/codecs/byte_reader.h"
#include "array/codecs/pipeline.h"
#include "common/error.h"

namespace beacon {
namespace {

[[noreturn]] void Fail(std::string_view codec) { throw Error("the chunk is damaged: it is not valid {} data", codec); }

// A size for a library that counts in 32 bits. Cutting an input short makes the library fail.
template <typename Int>
Int Clamped(size_t size) {
  return static_cast<Int>(std::min<size_t>(size, std::numeric_limits<Int>::max()));
}

// This thread's instance of a library's decoder.
template <auto Create, auto Destroy>
auto* ThreadDecoder() {
  using Decoder = std::remove_pointer_t<decltype(Create())>;
  thread_local std::unique_ptr<Decoder, decltype(Destroy)> decoder(nullptr, Destroy);
  if (!decoder) decoder.reset(Create());
  if (!decoder) throw std::bad_alloc();
  return decoder.get();
}

}  // namespace

size_t DecodeZlib(Bytes in, MutableBytes out) {
  auto* decoder = ThreadDecoder<libdeflate_alloc_decompressor, libdeflate_free_decompressor>();
  size_t size = 0;
  if (libdeflate_zlib_decompress(decoder, in.data(), in.size(), out.data(), out.size(), &size) != LIBDEFLATE_SUCCESS) {
    Fail("deflate");
  }
  return size;
}

size_t DecodeGzip(Bytes in, MutableBytes out) {
  auto* decoder = ThreadDecoder<libdeflate_alloc_decompressor, libdeflate_free_decompressor>();
  size_t done = 0;
  do {
    size_t taken = 0;
    size_t written = 0;
    if (libdeflate_gzip_decompress_ex(decoder, in.data(), in.size(), out.data() + done, out.size() - done, &taken,
                                      &written) != LIBDEFLATE_SUCCESS) {
      Fail("gzip");
    }
    in = in.subspan(taken);
    done += written;
  } while (!in.empty());
  return done;
}

size_t DecodeZstd(Bytes in, MutableBytes out) {
  auto* decoder = ThreadDecoder<ZSTD_createDCtx, ZSTD_freeDCtx>();
  const size_t size = ZSTD_decompressDCtx(decoder, out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(size) != 0) Fail("zstd");
  return size;
}

Buffer DecodeZstdOfUnknownSize(Bytes in, uint64_t limit) {
  auto* decoder = ThreadDecoder<ZSTD_createDCtx, ZSTD_freeDCtx>();
  ZSTD_DCtx_reset(decoder, ZSTD_reset_session_only);
  ZSTD_inBuffer input{in.data(), in.size(), 0};
  Buffer out;
  for (uint64_t room = std::min<uint64_t>((4 * in.size()) + 1024, limit);; room = std::min(2 * room, limit)) {
    Buffer larger;
    std::ranges::copy(out.bytes(), larger.Reset(room).begin());
    ZSTD_outBuffer output{larger.data(), room, out.size()};
    size_t wanted = 0;
    do {
      wanted = ZSTD_decompressStream(decoder, &output, &input);
      if (ZSTD_isError(wanted) != 0) throw Error("it is damaged: it is not valid zstd data");
    } while (input.pos < input.size && output.pos < room);
    larger.Truncate(output.pos);
    out.swap(larger);
    if (wanted == 0 && input.pos == input.size) return out;
    if (output.pos < room) throw Error("it is damaged: its zstd data end too early");
    if (room == limit) throw Error("it unpacks to more than the limit of {} bytes", limit);
  }
}

size_t DecodeBlosc(Bytes in, MutableBytes out) {
  size_t size = 0;
  if (blosc_cbuffer_validate(in.data(), in.size(), &size) != 0) Fail("blosc");
  const int written = blosc_decompress_ctx(in.data(), ClaimOutput(out, size).data(), size, /*numinternalthreads=*/1);
  if (std::cmp_not_equal(written, size)) Fail("blosc");
  return size;
}

size_t DecodeBzip2(Bytes in, MutableBytes out) {
  auto size = Clamped<unsigned>(out.size());
  char* source = const_cast<char*>(reinterpret_cast<const char*>(in.data()));  // Only read.
  const int status = BZ2_bzBuffToBuffDecompress(reinterpret_cast<char*>(out.data()), &size, source,
                                                Clamped<unsigned>(in.size()), /*small=*/0, /*verbosity=*/0);
  if (status != BZ_OK) Fail("bzip2");
  return size;
}

size_t DecodeLz4Block(Bytes in, MutableBytes out) {
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()), reinterpret_cast<char*>(out.data()),
                                       Clamped<int>(in.size()), Clamped<int>(out.size()));
  if (size < 0) Fail("LZ4");
  return size;
}

size_t DecodeSizedLz4(Bytes in, MutableBytes out) {
  ByteReader reader(in, "the LZ4 chunk");
  out = ClaimOutput(out, reader.Little(4));
  if (DecodeLz4Block(reader.rest(), out) != out.size()) Fail("LZ4");
  return out.size();
}

size_t DecodeHdf5Lz4(Bytes in, MutableBytes out) {
  ByteReader reader(in, "the LZ4 chunk");
  out = ClaimOutput(out, reader.Big(8));
  const uint64_t block_size = reader.Big(4);
  for (size_t done = 0; done < out.size(); done += block_size) {
    const MutableBytes block = out.subspan(done, std::min(block_size, out.size() - done));
    const Bytes stored = reader.Take(reader.Big(4));
    const auto decode = stored.size() == block.size() ? CopyBytes : DecodeLz4Block;
    if (decode(stored, block) != block.size()) Fail("LZ4");
  }
  return out.size();
}

// A control byte below 32 starts that many literals plus one. Any other holds the length of a match in its top 3 bits
// (7: add the next byte) and the top of its distance in the rest.
size_t DecodeLzf(Bytes in, MutableBytes out) {
  ByteReader reader(in, "the LZF chunk");
  size_t done = 0;
  while (!reader.rest().empty()) {
    const size_t control = reader.Byte();
    size_t length = control >> 5;
    if (length == 0) {
      done += CopyBytes(reader.Take(control + 1), out.subspan(done));
      continue;
    }
    length += length == 7 ? reader.Byte() + 2 : 2;
    const size_t distance = ((control & 0x1f) << 8) + reader.Byte() + 1;
    if (distance > done || length > out.size() - done) Fail("LZF");
    for (const size_t end = done + length; done < end; ++done) out[done] = out[done - distance];
  }
  return done;
}

size_t DecodeSzip(const SzipOptions& options, Bytes in, MutableBytes out) {
  // The library divides by these and sizes its buffers by them unchecked.
  const auto in_range = [](uint32_t value, uint32_t most) { return value > 0 && value <= most; };
  if (!in_range(options.pixels_per_block, SZ_MAX_PIXELS_PER_BLOCK) || options.pixels_per_block % 2 != 0 ||
      !in_range(options.pixels_per_scanline, SZ_MAX_PIXELS_PER_SCANLINE) ||
      (!in_range(options.bits_per_pixel, 32) && options.bits_per_pixel != 64)) {
    throw Error("the szip filter has invalid parameters");
  }
  SZ_com_t parameters{.options_mask = static_cast<int>(options.mask),
                      .bits_per_pixel = static_cast<int>(options.bits_per_pixel),
                      .pixels_per_block = static_cast<int>(options.pixels_per_block),
                      .pixels_per_scanline = static_cast<int>(options.pixels_per_scanline)};
  ByteReader reader(in, "the szip chunk");
  out = ClaimOutput(out, reader.Little(4));
  size_t size = out.size();
  if (SZ_BufftoBuffDecompress(out.data(), &size, reader.rest().data(), reader.rest().size(), &parameters) != SZ_OK) {
    Fail("szip");
  }
  return size;
}

}  // namespace beacon
