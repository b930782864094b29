#pragma once

#include "io/formats/place.h"

/* The longest word that Linux passes to a program: MAX_ARG_STRLEN, less the final NUL. */
#define TEMPLATE_MAX_WORD 131071

/* A command with {} places. An argument stays one literal word, also inside a shell script. All
 * errors are ERROR_USAGE. */
typedef struct Template Template;

/* What a place within a longer word does with the several records of one job. */
typedef enum {
    TEMPLATE_JOINS,   /* x{}y is the one word "xa by" */
    TEMPLATE_SPLITS,  /* xa by */
    TEMPLATE_REPEATS, /* xay xby */
} TemplateWords;

typedef struct {
    PlaceSyntax syntax;
    const char *shell;
    TemplateWords words;
} TemplateOptions;

/* A record has one argument from each column of the input. */
typedef struct {
    const char *const *values; /* record after record; NULL where a row was short */
    size_t width;              /* of each record */
    size_t records;
    size_t number; /* of the job, from 1 */
    size_t total;  /* of jobs */
} JobArguments;

/* Refuses a template in which no argument could be kept as text. It keeps no pointer to its
 * parameters. */
Template *template_new(const char *const *words, const TemplateOptions *options, GError **error);
/* Plain text with places, such as a tag. It fills to one word, with nothing quoted or appended. */
Template *template_new_text(const char *text, const PlaceSyntax *syntax, GError **error);
void template_destroy(Template *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_destroy)

/* Whether it has a place of that kind, other than one that was appended. */
bool template_has_place(const Template *template, PlaceKind kind);
/* Whether its commands have the marks of base/marks.h. */
bool template_has_marks(const Template *template);
/* For plain text: how many bytes come before its first place, or all of them. */
size_t template_first_place(const Template *template);
/* The place, as typed, of a column that is empty in one of the job's records; or NULL. */
const char *template_find_empty(const Template *template, const JobArguments *job);
/* The job's argv. Refuses an argument that its place would evaluate. */
char **template_fill(const Template *template, const JobArguments *job, GError **error);

/* A command as typed after "--": one word with spaces or operators in it is a shell script. */
char **template_command(const char *const *words, const char *shell);

/* The argv that runs the script in the shell. */
char **template_shell_command(const char *shell, const char *script);
