#pragma once

#include <curl/curl.h>

#include "storage/remote/bucket.h"

namespace beacon::buckets {

// Runs a transfer and waits for it. One thread runs them all, so they share connections, DNS and the parsed
// certificates of the authorities. Thread-safe.
CURLcode Perform(CURL* transfer, const CheckCancelled& check);

}  // namespace beacon::buckets
