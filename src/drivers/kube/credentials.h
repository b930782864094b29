#pragma once

/* The credentials of a kubeconfig as they are now: files are read anew, since tokens and
 * certificates rotate, and what an exec plugin gave is kept until it expires. Any thread may ask.
 */

#include "io/formats/kubeconfig.h"
#include "io/net/fetch.h"

typedef struct Credentials Credentials;

/* The configuration must outlive them. */
Credentials *credentials_new(const Kubeconfig *config);
void credentials_destroy(Credentials *credentials);

bool credentials_get(Credentials *credentials, FetchAccess *access, GError **error);
/* Call it when the server has refused this access. True if there is another to try. */
bool credentials_renew(Credentials *credentials, const FetchAccess *refused);
