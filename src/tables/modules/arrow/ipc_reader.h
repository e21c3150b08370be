#pragma once

#include "tables/arrow_library.h"

namespace beacon {

std::unique_ptr<IpcReader> MakeIpcReader(std::shared_ptr<const File> file);

}  // namespace beacon
