#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/layout.h"

/* How alike two commands are, closest first. Equal keys at one level imply equal keys at all
 * later levels. */
typedef enum {
    MATCH_EXACT,    /* the same words in the same directory, with amounts rounded */
    MATCH_SETTINGS, /* the same once paths are masked */
    MATCH_SHAPE,    /* the same once paths and numbers are masked */
    MATCH_PROGRAM,  /* the same program, seen through shells, interpreters and wrappers */
    MATCH_LEVELS,
} MatchLevel;

/* The sizes and the bytes of the program's name that a signature keeps. Both are part of the stored
 * format. A judgement: few commands have more numbers and files, or a longer name. */
#define SIGNATURE_SIZES 8
#define SIGNATURE_PROGRAM_BYTES 48

/* The hashes and sizes by which similar jobs are found. Keys are stored, so they must be the same
 * on every machine. */
typedef struct {
    int64_t key[MATCH_LEVELS];
    /* How big the arguments are: the value of each masked number and the bytes of each masked
     * path, in order, so that positions agree within a shape. NAN where unknown or unused.
     * The last one sums those that do not fit. Each is rounded by signature_round_size. */
    double sizes[SIGNATURE_SIZES];
    char program[SIGNATURE_PROGRAM_BYTES]; /* for people: "xz", "train.py", "sort+uniq" */
} Signature;

extern const Layout signature_sizes_layout[];

/* The bytes in the regular file at path, taken from directory if relative; else NAN. */
typedef double (*FileSize)(const char *directory, const char *path);

Signature signature_of_command(const char *const *argv, const char *directory, FileSize file_size);
/* Rounds to two significant digits. Scaling needs no more, and a number may be a secret. */
double signature_round_size(double size);
/* "3 runs of the same program" */
char *signature_describe_runs(MatchLevel match_level, size_t count);
