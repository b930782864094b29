#pragma once

/* The SQLite files that hold the queue and what brim has learned.
 *
 * The first failure sticks: later queries do nothing and find nothing, until store_check or
 * store_commit hands it over. So check before believing that something is absent. */

#include <stdint.h>

#include "base/error.h"
#include "io/store/schema.h"

typedef struct Store Store;

typedef enum {
    STORE_WRITER, /* makes the store if there is none, and checks it first */
    STORE_READER, /* does neither */
} StoreRole;

typedef struct {
    StoreKind kind;
    StoreRole role;
    const char *path;
    const char *name; /* the path to show */
    bool shared;      /* other machines may reach the file system */
    int patience;     /* milliseconds to wait for another process's lock */
} StoreAccess;

/* A store that is newer, damaged or not brim's is left untouched. A reader gets NULL with no error
 * if there is none yet. If error is NULL, a failure becomes a warning, as does one that nobody has
 * checked when the store is destroyed. */
Store *store_open(const StoreAccess *access, GError **error);
void store_destroy(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_destroy)
/* Makes all stores of the process a little quicker. It must come before the first is opened. */
void store_set_up(void);

/* Any transaction survives a crash of the process; a durable one also survives a power cut. */
void store_begin(Store *store, bool durable);
/* Makes all of the changes or none. */
bool store_commit(Store *store, GError **error);
void store_roll_back(Store *store);
bool store_check(Store *store, GError **error);

/* Leaves no copy of deleted data in the write-ahead log. */
void store_scrub(Store *store);
void store_release_memory(Store *store);

bool store_get_switch(Store *store, const char *name);
void store_set_switch(Store *store, const char *name, bool on);
