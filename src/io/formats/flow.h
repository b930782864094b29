#pragma once

/* Where the arguments of a template can go when it runs: into words, variables, pipes and files.
 * The order of commands is ignored, so it finds every path and a few that are never taken. A Flow
 * owns all that these functions return. */

#include "io/formats/restriction.h"
#include "io/formats/shell_quote.h"

typedef struct Flow Flow;

/* Text that is known only later: an argument, a variable, or what a stream or a file holds. */
typedef struct {
    const char *name;        /* of a variable, or a place as it was typed; or NULL */
    const char *known;       /* what it will probably be, or NULL */
    GArray *contexts;        /* only for a place: a ShellContext for each shell, outermost first */
    GPtrArray *restrictions; /* those that apply here; after flow_spread, those further on too */
    GArray *sources;
    bool is_array;
    bool is_file;       /* <( ) or >( ), where it stands for the contents */
    bool is_escaped;    /* \{}, which is no place after all */
    bool names_program; /* a place that chooses the command */
} Value;

/* What a Word's text has for each Value. */
#define WORD_VALUE '\001'

/* Text with values in it. */
typedef struct {
    GString *text;
    GPtrArray *values; /* for each byte of the text, its Value or NULL */
    bool is_quoted;    /* in part, at least */
    bool is_split;     /* it has an expansion outside quotes */
} Word;

Flow *flow_new(void);
void flow_destroy(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_destroy)

/* Makes the flow free the memory. Returns it. */
void *flow_keep(Flow *flow, void *memory);
GPtrArray *flow_list(Flow *flow);

Value *flow_value(Flow *flow);
Value *flow_place(Flow *flow, const char *spelling, size_t length);
/* The same Value each time. */
Value *flow_variable(Flow *flow, const char *name, size_t length);
/* The contents of the file that the word names. */
Value *flow_file(Flow *flow, const Word *path);
/* What a function reads, or prints. NULL unless it is being, or has been, defined. */
Value *flow_function(Flow *flow, const char *name, bool is_output, bool define);

/* The source, which may be NULL, goes into the value: whole, or else derived, as by a program. */
void flow_connect(Value *value, Value *source, bool is_derived);
void flow_connect_word(Value *value, const Word *word, bool is_derived);
/* The words from the first on become the parameters from $number on. */
void flow_set_parameters(Flow *flow, const GPtrArray *words, size_t first, size_t number);

/* The restriction must last as long as the flow. The value may be NULL. */
void flow_restrict(Value *value, const Restriction *restriction);
void flow_restrict_word(const Word *word, const Restriction *restriction);
/* Also restricts the variables that the expression names. */
void flow_restrict_expression(Flow *flow, const Word *word, const Restriction *restriction);
/* Gives each value's restrictions to all that goes into it. */
void flow_spread(Flow *flow);

Word *word_new(Flow *flow);
Word *word_part(Flow *flow, const Word *word, size_t from, size_t to);
/* Appends the value or, if that is NULL, the byte. */
void word_add(Word *word, char byte, Value *value);
void word_append(Word *word, const Word *other);
/* NULL for a byte of text, and past the end. */
Value *word_value(const Word *word, size_t at);
bool word_has_values(const Word *word);
/* The length of the variable's name that the text starts with, or 0. */
size_t word_name_length(const char *text);
