#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/layout.h"

/* How alike two commands are, closest first. Equal keys at one level imply equal keys at all
 * later levels. */
typedef enum {
    LIKE_EXACT,    /* the same words in the same directory, with amounts rounded */
    LIKE_SETTINGS, /* the same once paths are masked */
    LIKE_SHAPE,    /* the same once paths and numbers are masked */
    LIKE_PROGRAM,  /* the same program, seen through shells, interpreters and wrappers */
    LIKE_LEVELS,
} Likeness;

#define KIND_SIZES 8
#define KIND_PROGRAM_BYTES 48

/* What makes a job like another. Keys are stored, so they are the same on every machine. */
typedef struct {
    int64_t key[LIKE_LEVELS];
    /* How big the arguments are: the value of each masked number and the bytes of each masked
     * path, in order, so that positions agree within a shape. NAN where unknown or unused.
     * The last one sums those that do not fit. Each is rounded by kind_round_size. */
    double sizes[KIND_SIZES];
    char program[KIND_PROGRAM_BYTES]; /* for people: "xz", "train.py", "sort+uniq" */
} Kind;

extern const Layout kind_sizes_layout[];

/* The bytes in the regular file at path, taken from directory if relative; else NAN. */
typedef double (*FileSize)(const char *directory, const char *path);

Kind kind_of_command(const char *const *argv, const char *directory, FileSize file_size);
/* To two significant digits. Scaling needs no more, and a number may be a secret. */
double kind_round_size(double size);
/* "3 runs of the same program" */
char *kind_describe_runs(Likeness likeness, size_t count);
