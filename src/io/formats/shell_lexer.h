#pragma once

/* A position in a script of sh, bash, ksh or zsh, and the steps over text in which nothing expands.
 * Each place that is taken as text is told how it is quoted. */

#include "io/formats/flow.h"

typedef struct Lexer Lexer;

typedef struct {
    Flow *flow;
    bool has_variables; /* as in ShellContext */
    /* Shells differ on what came before, or it is known only when the job runs. */
    bool is_uncertain;
    const char *flaw; /* why the script cannot be read at all, or NULL */
    int depth;
    GPtrArray *commands;
    /* Reads commands up to a closing parenthesis or the end. */
    void (*read_commands)(Lexer *lexer, Value *input, Value *output);
} ShellScript;

struct Lexer {
    ShellScript *script;
    const Word *source;
    const char *at;
    Value *input;     /* of the commands being read */
    unsigned hazards; /* of the word being read */
    /* The shell goes over this text twice, or shells differ on quotes here. Only a variable is
     * safe. */
    bool needs_variable;
    const char *delimiter; /* of the here-document being read, or NULL */
    bool strips_tabs;
    GPtrArray *documents;  /* those that start at the next line */
    const char *code_end;  /* where the latest blanks and comments began */
    const char *blank_end; /* and where they ended */
};

Lexer lexer_start(ShellScript *script, const Word *source, Value *input);
/* Counts a level of nesting, to be undone with depth--. If that is too deep, moves to the end. */
void lexer_descend(Lexer *lexer);
/* Moves past the text if that comes next. */
bool lexer_take(Lexer *lexer, const char *text);
/* The same for a closing quote or bracket, without which the script has a flaw. */
void lexer_close(Lexer *lexer, const char *closer);
/* Records the flaw, and moves to the end. */
void lexer_give_up(Lexer *lexer, const char *flaw);
/* NULL for a byte of text. */
Value *lexer_value_at(const Lexer *lexer, const char *at);

/* Takes one byte or value as it is. */
void lexer_take_text(Lexer *lexer, Word *word, Quoting quoting);
/* Takes a backslash and what follows. It stays unless that is special; NULL means that all is. */
void lexer_take_escape(Lexer *lexer, Word *word, const char *special);
/* Both start after the opening quote. */
void lexer_read_single_quotes(Lexer *lexer, Word *word);
void lexer_read_ansi_quotes(Lexer *lexer, Word *word);
