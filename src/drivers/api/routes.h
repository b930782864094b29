#pragma once

/* From a request to its route. data is the Api. */

#include "io/net/http.h"

/* Checks the host, the token, the path and the method. */
HttpHandler routes_screen;
HttpHandler routes_handle;
/* Turns a refusal into JSON, and counts the answer. */
HttpHandler routes_review;
