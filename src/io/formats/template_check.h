#pragma once

/* Finds what a template's author probably meant otherwise, above all habits from GNU parallel. */

#include "io/formats/place.h"

/* Takes one sentence for the user. */
typedef void (*Warn)(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Refuses places that brim does not have, and warns of those that the input cannot fill. */
bool template_check_places(const char *const *words, const PlaceSyntax *syntax, Warn warn,
                           GError **error);
/* Warns of a separate word that only a shell would give a meaning, and refuses a shell command that
 * further words follow. */
bool template_check_words(const char *const *words, Warn warn, GError **error);
