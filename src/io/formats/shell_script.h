#pragma once

/* The grammar of shell scripts, as far as it decides how words are read and where text goes. */

#include "io/formats/flow.h"

/* A simple command. */
typedef struct {
    GPtrArray *words; /* without assignments and redirections */
    Word *document;   /* the here-document or here-string on its standard input, or NULL */
    Value *piped;     /* all else that it may read */
    Value *input;     /* both */
    Value *output;
} ShellCommand;

typedef struct {
    GPtrArray *commands; /* every ShellCommand at any depth */
    size_t code_length;  /* without the comments and here-documents at the end */
    const char *flaw;    /* follows "the script"; NULL unless its places could not all be read */
} ShellParse;

/* Reads the script into the flow. has_variables is as in ShellContext. */
ShellParse shell_script_parse(Flow *flow, const Word *script, bool has_variables, Value *input,
                              Value *output);

ShellCommand *shell_command_new(Flow *flow, Value *piped, Value *output);
/* If the word is NAME=VALUE, makes the value go into that variable, and returns the variable. */
Value *shell_assign(Flow *flow, const Word *word);
