#pragma once

#include <memory>
#include <string>

#include "storage/draft.h"
#include "storage/remote/requests.h"

namespace beacon {

// It is written to a private folder on the local disk, and then uploaded. A folder of objects cannot be replaced at
// once, so one that exists is refused.
std::unique_ptr<Draft> MakeRemoteDraft(std::string path, RemotePlace place);

}  // namespace beacon
