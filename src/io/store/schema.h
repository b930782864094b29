#pragma once

#include "io/store/store.h"

typedef struct {
    int application_id;
    int version;
    /* Entry i takes a store from version i to i + 1. A released entry never changes. It can call
     * rounded_sizes(BLOB), which applies signature_round_size to the sizes of a Signature. */
    const char *const *migrations;
} Schema;

const Schema *schema_of(StoreKind kind);
