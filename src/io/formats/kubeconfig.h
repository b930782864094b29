#pragma once

/* What kubeconfig files say of one context, read as kubectl reads them. Errors are ERROR_USAGE,
 * name the file and line, and quote no secret. */

#include "base/error.h"

/* A judgement: a kubeconfig of a thousand clusters, each with its certificates, is smaller. */
#define KUBECONFIG_MOST_BYTES ((size_t)16 << 20)

/* A secret or a certificate. One in a file may be replaced while brim runs. */
typedef struct {
    GBytes *data; /* NULL if it is in a file, or if there is none */
    char *path;
} KubeconfigItem;

/* A program that prints credentials. */
typedef struct {
    char **argv;      /* NULL if there is none */
    char **variables; /* NAME=VALUE */
    char *api_version;
    char *install_hint;
    char *cluster_config; /* JSON that the cluster's entry has for the program, or NULL */
    bool wants_cluster;   /* provideClusterInfo */
} KubeconfigPlugin;

/* Text that is not stated is NULL. Paths are absolute. */
typedef struct {
    char *origin; /* "context NAME of FILE" */
    char *server; /* a URL with no slash at its end */
    char *server_name;
    char *proxy;
    char *namespace;
    KubeconfigItem authority;
    KubeconfigItem certificate;
    KubeconfigItem key;
    KubeconfigItem token;
    KubeconfigPlugin plugin; /* none where there is a token or a certificate */
    bool is_unverified;
} Kubeconfig;

/* Of a name that several files have, the first counts. context may be NULL for the current one. */
bool kubeconfig_read(const char *const *paths, const char *context, Kubeconfig *config,
                     GError **error);
/* The same for the service account in a pod's folder, and the API server's address. */
bool kubeconfig_of_account(const char *folder, const char *host, const char *port,
                           Kubeconfig *config, GError **error);
void kubeconfig_clear(Kubeconfig *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kubeconfig, kubeconfig_clear)

/* Sets bytes to what the item has now, or to NULL if there is no such item. */
bool kubeconfig_item_read(const KubeconfigItem *item, GBytes **bytes, GError **error);
