#pragma once

/* One simple command of a template, and what can be said of it without reading a script in it. */

#include "io/formats/shell_script.h"

typedef struct {
    Flow *flow;
    const char **flaw;
    int depth; /* 0 for the template's own words */
    const ShellCommand *command;
    const char **names; /* its words, with what is known of their values filled in */
    size_t count;
    bool is_certain; /* the word being looked at is a program */
    /* What xargs or find replaces in the later words, or NULL; and with what. */
    const char *replaced;
    Value *replacement;
    bool is_in_find;
} CommandCall;

const Word *call_word(const CommandCall *call, size_t at);
/* Up to the ::: of GNU parallel, if there is one. */
void call_restrict_from(const CommandCall *call, size_t at, const Restriction *restriction);
Word *call_join_from(const CommandCall *call, size_t first);
/* Words after an unknown program's -c may be a script. */
void call_restrict_likely_code(const CommandCall *call, size_t at);
/* A word such as --filter='gzip >{}' reads as a command, so its program may give it to a shell. */
void call_restrict_likely_command(const CommandCall *call, size_t at);
/* From that word on, xargs or find puts the replacement in the place of some text, if any. */
void call_start_replacing(CommandCall *call, size_t at, const char *replaced, Value *replacement);
/* Returns where the command that it runs starts. */
size_t call_read_xargs(CommandCall *call, size_t at);
/* The options of ssh and sudo that hand text to a shell. */
void call_restrict_options(const CommandCall *call, size_t at);
/* The program's name may be known only when the job runs. */
void call_trace_chosen_program(const CommandCall *call, size_t at);
/* The word as it goes into names. */
const char *call_name_of(Flow *flow, const Word *word);
/* What a command prints may hold any of its words and its input. */
void call_connect_streams(const CommandCall *call);
