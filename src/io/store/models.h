#pragma once

/* What has been learned, by name. A model is stored as its version, a little-endian int64, and then
 * its layout. */

#include "base/layout.h"
#include "io/store/store.h"

typedef struct {
    const char *name;
    int64_t version; /* from 1; goes up when the layout or its meaning changes */
    const Layout *layout;
    bool (*is_sound)(const void *model);
} ModelFormat;

/* False if the store has none that can be used, and then model may be half overwritten. One that
 * is newer or damaged gives a warning. */
bool store_model(Store *store, const ModelFormat *format, void *model);
/* Saves the model. If the store has a newer version, it warns and leaves that as it is. */
void store_save_model(Store *store, const ModelFormat *format, const void *model);
/* Also forgets the store's warnings. */
void store_forget_models(Store *store);
