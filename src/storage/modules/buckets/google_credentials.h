#pragma once

#include "storage/modules/buckets/settings.h"

namespace beacon::buckets {

// A token by Google's Application Default Credentials. Without any, the token is empty.
Credentials FindGoogleCredentials(const CheckCancelled& check);

}  // namespace beacon::buckets
