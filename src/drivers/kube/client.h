#pragma once

/* Requests to a Kubernetes API server. Each waits for its answer, and several threads may make
 * them at once. A path starts with a slash, and may have a query. A request that meets 429 is
 * made again after Retry-After while it has time, and one that meets 401 once more if the
 * credentials have changed. No error has a secret in it. */

#include "drivers/kube/objects.h"
#include "io/net/fetch.h"

/* The code of such an error is the HTTP status. A server that is away gives a BRIM_ERROR. */
#define KUBE_ERROR (kube_error_domain())
GQuark kube_error_domain(void);

enum {
    KUBE_UNAUTHORIZED = 401,
    KUBE_FORBIDDEN = 403,
    KUBE_NOT_FOUND = 404,
    KUBE_CONFLICT = 409,
    KUBE_GONE = 410,
    KUBE_INVALID = 422, /* also a JSON patch whose test failed */
    KUBE_TOO_MANY = 429,
};

typedef struct {
    /* NULL for the files of $KUBECONFIG, else ~/.kube/config, else the pod's service account. */
    char *kubeconfig;
    char *context;  /* NULL for the current one */
    double seconds; /* that a request may take; 0 for FETCH_SECONDS */
} KubeSetup;

void kube_setup_clear(KubeSetup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KubeSetup, kube_setup_clear)

typedef struct KubeClient KubeClient;

/* Reads the configuration, and sends nothing yet. */
KubeClient *kube_client_open(const KubeSetup *setup, GError **error);
void kube_client_destroy(KubeClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeClient, kube_client_destroy)

/* Its URL, fit to show. */
const char *kube_client_server(const KubeClient *client);
/* The context's or the service account's; else "default". */
const char *kube_client_namespace(const KubeClient *client);
/* Where the configuration came from, such as "context prod of /home/a/.kube/config". */
const char *kube_client_origin(const KubeClient *client);
/* A copy of the cluster's CA and of the present credentials, as for kubelets. Those need another
 * server_name. It may run an exec plugin. */
bool kube_client_access(KubeClient *client, FetchAccess *access, GError **error);

typedef enum {
    KUBE_MERGE_PATCH,
    KUBE_JSON_PATCH,
    KUBE_STRATEGIC_PATCH
} KubePatchType;

/* Each gives the answer, which the caller owns, or NULL with error. */
json_t *kube_get(KubeClient *client, const char *path, GError **error);
json_t *kube_create(KubeClient *client, const char *path, const json_t *object, GError **error);
json_t *kube_update(KubeClient *client, const char *path, const json_t *object, GError **error);
json_t *kube_patch(KubeClient *client, const char *path, KubePatchType type, const json_t *patch,
                   GError **error);
json_t *kube_delete(KubeClient *client, const char *path, GError **error);

/* What lists and watches are made of. */

double kube_client_seconds(const KubeClient *client);
/* The request's url is a path, and it has no access. True for a status of 2xx. The response must be
 * zeroed before, and cleared whatever the result. */
bool kube_send(KubeClient *client, Fetcher *fetcher, const FetchRequest *request,
               FetchResponse *response, GError **error);
/* NULL, with error, unless the text is a JSON object. It lacks the unused keys, if there are any.
 */
json_t *kube_answer(const KubeClient *client, const GString *text, const char *const *unused,
                    GError **error);
