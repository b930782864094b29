#pragma once

/* The tables of each store, as a list of migrations. */

typedef enum {
    STORE_QUEUE,
    STORE_ACCOUNTING, /* a file of its own, so that a long import never holds up the queue */
    STORE_WATCHED,    /* likewise; only `brim watch` makes it */
    STORE_SLURM,      /* the journal of changes */
    STORE_KUBE,       /* the same for Kubernetes, with what was learned there */
} StoreKind;

typedef struct {
    int application_id;
    int version;
    /* Entry i takes a store from version i to i + 1. A released entry never changes. It can call
     * rounded_sizes(BLOB), which applies signature_round_size to the sizes of a Signature. */
    const char *const *migrations;
} Schema;

const Schema *schema_of(StoreKind kind);
