#pragma once

// Include this before any Highway header. It drops the instruction sets that would only lengthen the build: these
// loops reach the speed of memory with AVX2, and every 64-bit x86 or ARM processor has SSE2 or NEON.
#define HWY_DISABLED_TARGETS \
  (HWY_SCALAR | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
