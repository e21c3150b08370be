#pragma once

#include "common/buffer.h"

namespace beacon {

// HDF5's checksum of chunks. Follows the contract of Codec::verify.
Bytes VerifyFletcher32(Bytes in);

}  // namespace beacon
