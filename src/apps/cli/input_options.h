#pragma once

/* The options of every command that reads logs or traces, and the account of skipped rows. */

#include "apps/cli/options.h"
#include "io/formats/reading.h"
#include "io/report/report.h"

typedef struct {
    Reading reading;
    char *dates;
    gboolean skips_bad_rows;
    GOptionEntry entries[4];
} InputOptions;

/* The option entries point into the struct, so it must not move afterwards. */
void input_options_init(InputOptions *options);
/* Once they have been parsed. */
bool input_options_apply(InputOptions *options, GError **error);
/* As options_parse and the above, for operands that are one file or more. */
char **input_options_parse(InputOptions *options, const Usage *usage, char *const *argv,
                           GError **error);
void input_options_clear(InputOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputOptions, input_options_clear)

/* Explains each kind of skipped row on stderr, and to the report's JSON unless that is NULL. */
void input_tell_skips(const Reading *reading, Report *report);
