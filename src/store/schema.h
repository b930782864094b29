#pragma once

#include "store/store.h"

typedef struct {
    int application_id;
    int version;
    /* Entry i takes a store from version i to i + 1. A released entry never changes. */
    const char *const *migrations;
} Schema;

const Schema *schema_of(StoreKind kind);
