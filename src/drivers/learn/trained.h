#pragma once

/* The model that `brim train` has left in the home. Zeroed memory has not looked yet. */

#include <sys/stat.h>

#include "core/cpu/model.h"
#include "io/host/home.h"

typedef struct {
    UsageModel *model; /* NULL for none */
    char *trouble;     /* why a file that is there cannot be used */
    struct stat file;
} Trained;

/* Reads the file if it is another than last time, and says whether anything has changed. */
bool trained_refresh(Trained *trained, const Home *home);
void trained_clear(Trained *trained);
/* For people. */
char *trained_describe(const Trained *trained);
