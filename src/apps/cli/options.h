#pragma once

/* Command lines, and the one shape of --help. */

#include "base/error.h"

/* As many as the jobs of the largest run. It keeps a mistyped range from exhausting memory. */
#define OPTIONS_MAX_IDS 1000000

typedef struct {
    const char *forms; /* each on its own line, from the command's name on */
    const char *about;
    const GOptionEntry *entries[6]; /* NULL ends them early */
    bool ends_at_operand;           /* what follows it belongs to a command of the user's */
} Usage;

#define OPTION_FLAG(name, letter, target, help)                                                    \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_NONE, target, help, NULL                                     \
    }
/* Values are declared as file names, so that GLib does not convert their encoding. */
#define OPTION_LETTER_VALUE(name, letter, target, value, help)                                     \
    {                                                                                              \
        name, letter, 0, G_OPTION_ARG_FILENAME, target, help, value                                \
    }
#define OPTION_VALUE(name, target, value, help) OPTION_LETTER_VALUE(name, 0, target, value, help)
#define OPTION_LIST(name, target, value, help)                                                     \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value                               \
    }
#define OPTION_JSON(target) OPTION_FLAG("json", 0, target, "print JSON")

/* Returns the operands, with no "--" before them. NULL after --help, or with error. */
char **options_parse(const Usage *usage, char *const *argv, GError **error);

typedef bool UnitParser(const char *text, double *value, GError **error);

/* Leaves value alone if text is NULL. An error names the flag. */
bool options_value(const char *flag, const char *text, UnitParser *parse, double *value,
                   GError **error);
/* The place of text among count names, whatever its letter case; or -1, with an error that lists
 * them. */
int options_choice(const char *flag, const char *text, const char *const *names, size_t count,
                   GError **error);

/* The same for a table of pointers, which NULL ends, to structs that begin with their name. With
 * no text it gives NULL and no error. */
const void *options_pick(const char *flag, const char *text, const void *table, GError **error);

bool options_check_group(const char *name, GError **error);

/* Job ids as typed: "3", "3,5", "3-7". Returns each on its own. */
char **options_ids(char *const *words, GError **error);

/* For a command with no operands. False after --help, or with error. */
bool options_parse_none(const Usage *usage, char *const *argv, GError **error);
