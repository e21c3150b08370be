#include "formats/modules/tiff/layout.h"

namespace beacon::tiff {
namespace {

ElementType TypeOfSamples(uint16_t format, uint16_t bits) {
  if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP) {
    throw Error("the bands hold complex numbers, which have no SQL type");
  }
  if (format == SAMPLEFORMAT_IEEEFP) {
    if (bits == 16 || bits == 24 || bits == 32) return ElementType::kFloat32;
    if (bits == 64) return ElementType::kFloat64;
    throw Error("floats of {} bits are not supported", bits);
  }
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (bits == 0 || (bits > 32 && bits != 64)) throw Error("integers of {} bits are not supported", bits);
  if (bits <= 8) return is_signed ? ElementType::kInt8 : ElementType::kUInt8;
  if (bits <= 16) return is_signed ? ElementType::kInt16 : ElementType::kUInt16;
  if (bits <= 32) return is_signed ? ElementType::kInt32 : ElementType::kUInt32;
  return is_signed ? ElementType::kInt64 : ElementType::kUInt64;
}

void ChooseDecoder(const Handle& handle, Layout& layout) {
  const bool is_deflate = layout.compression == COMPRESSION_ADOBE_DEFLATE || layout.compression == COMPRESSION_DEFLATE;
  if (layout.compression == COMPRESSION_NONE) layout.decoder = Decoder::kNone;
  if ((!is_deflate && layout.compression != COMPRESSION_ZSTD) || layout.is_bit_reversed) return;
  uint16_t predictor = PREDICTOR_NONE;
  TIFFGetField(handle.get(), TIFFTAG_PREDICTOR, &predictor);
  const bool is_usual = predictor == PREDICTOR_NONE || (predictor == PREDICTOR_HORIZONTAL && !layout.is_packed()) ||
                        (predictor == PREDICTOR_FLOATINGPOINT && !layout.is_packed() && !IsInteger(layout.type));
  if (!is_usual) return;
  layout.predictor = predictor;
  layout.decoder = is_deflate ? Decoder::kDeflate : Decoder::kZstd;
}

}  // namespace

Layout::Layout(const Handle& handle)
    : width(handle.Field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
      height(handle.Field<uint32_t>(TIFFTAG_IMAGELENGTH)),
      is_tiled(TIFFIsTiled(handle.get()) != 0),
      chunk_width(is_tiled ? handle.Field<uint32_t>(TIFFTAG_TILEWIDTH) : width),
      chunk_height(handle.Field<uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP)),
      bands(handle.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      samples(bands),
      bits(handle.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      compression(handle.Field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)),
      photometric(handle.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      is_byte_swapped(TIFFIsByteSwapped(handle.get()) != 0),
      is_bit_reversed(handle.Field<uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB) {
  if (width == 0 || height == 0 || chunk_width == 0 || chunk_height == 0 || bands == 0) {
    throw Error("the image or its tiles have no pixels");
  }
  if (handle.Field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1 || handle.Field<uint32_t>(TIFFTAG_TILEDEPTH) > 1) {
    throw Error("images with a depth are not supported");
  }
  if (TIFFIsCODECConfigured(compression) == 0) throw Error("the TIFF compression {} is not supported", compression);
  const bool is_planar = handle.Field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  if (is_planar) std::swap(planes, samples);
  const bool is_ycbcr = photometric == PHOTOMETRIC_YCBCR && bands == 3;
  if ((is_ycbcr && (compression != COMPRESSION_JPEG || is_planar)) || photometric == PHOTOMETRIC_LOGL ||
      photometric == PHOTOMETRIC_LOGLUV) {
    decoder = Decoder::kLibtiffColours;
    bands = photometric == PHOTOMETRIC_LOGL ? 1 : 3;
    planes = 1;
    samples = 4;
    bits = 8;
    return;
  }
  type = TypeOfSamples(handle.Field<uint16_t>(TIFFTAG_SAMPLEFORMAT), bits);
  ChooseDecoder(handle, *this);
}

}  // namespace beacon::tiff
