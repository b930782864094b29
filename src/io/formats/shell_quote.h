#pragma once

/* Writes text at a place in a shell script so that the shell reads back just that text. */

#include <glib.h>
#include <stdbool.h>

typedef enum {
    QUOTING_NONE,
    QUOTING_SINGLE,
    QUOTING_DOUBLE,
    QUOTING_ANSI,            /* $'...' */
    QUOTING_DOCUMENT,        /* <<EOF */
    QUOTING_QUOTED_DOCUMENT, /* <<'EOF' */
    QUOTING_COMMENT,         /* without a variable, a restriction must keep newlines out */
    QUOTING_UNKNOWN,         /* the text goes in as it is, so a restriction must keep it plain */
} Quoting;

/* What can give even a plain word a meaning. */
typedef enum {
    HAZARD_AFTER_NAME = 1 << 0,  /* $name{} */
    HAZARD_DESCRIPTOR = 1 << 1,  /* {}>file */
    HAZARD_BRACES = 1 << 2,      /* {a,{}} */
    HAZARD_KEYWORD = 1 << 3,     /* first in a command or a case pattern */
    HAZARD_OPERATOR = 1 << 4,    /* [[ {} ]] */
    HAZARD_SUFFIX = 1 << 5,      /* ${name%{}} */
    HAZARD_REPLACEMENT = 1 << 6, /* ${name/{}/new} */
} ShellHazard;

typedef struct {
    Quoting quoting;
    unsigned hazards;
    /* Variables can be set at the start of the script, so the shell need not parse the text. */
    bool has_variables;
    const char *delimiter; /* of the here-document around the place, or NULL */
    bool strips_tabs;      /* <<- */
    bool is_whole_line;
    bool may_be_delimiter; /* the rest of the line does not rule that out */
} ShellContext;

/* The assignments that go before a script. */
typedef struct {
    GString *text;
    size_t count;
} ShellVariables;

#define SHELL_VARIABLE_PREFIX "brim_"

/* Appends the text. False if it would end or be changed by the here-document that it is in. */
bool shell_quote(GString *script, const char *text, const ShellContext *context,
                 ShellVariables *variables);

bool shell_is_keyword(const char *word);
