#pragma once

/* The lexer for the words of sh, bash, ksh and zsh: quotes, expansions and here-documents. It tells
 * each place that it passes how it is quoted, and restricts those that the shell would evaluate. */

#include "formats/flow.h"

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
/* Moves past blanks and a comment; with lines, also past newlines and here-documents. */
void lexer_skip(Lexer *lexer, bool lines);

bool lexer_is_at_word(const Lexer *lexer);
Word *lexer_read_word(Lexer *lexer, unsigned hazards);
/* Reads (( ... )) if that comes next. */
bool lexer_read_arithmetic(Lexer *lexer);
/* Reads the delimiter after <<. Returns the body, which is filled in at the next line, when it also
 * goes into reader. */
Word *lexer_expect_document(Lexer *lexer, bool strips_tabs, Value *reader);
