#pragma once

#include "server/http/listener.h"
#include "server/services.h"

namespace beacon::server {

// Checks where the request comes from and who sends it, and answers it by its route.
HttpResponse Answer(Services& services, const HttpRequest& request);

}  // namespace beacon::server
