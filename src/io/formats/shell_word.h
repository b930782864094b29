#pragma once

/* Reads words and here-documents, with all that expands in them. It restricts the places that the
 * shell would evaluate. */

#include "io/formats/shell_lexer.h"

/* Moves past blanks and a comment; with lines, also past newlines and here-documents. */
void lexer_skip(Lexer *lexer, bool lines);

bool lexer_is_at_word(const Lexer *lexer);
Word *lexer_read_word(Lexer *lexer, unsigned hazards);
/* Reads (( ... )) if that comes next. */
bool lexer_read_arithmetic(Lexer *lexer);
/* Reads the delimiter after <<. Returns the body, which is filled in at the next line, when it also
 * goes into reader. */
Word *lexer_expect_document(Lexer *lexer, bool strips_tabs, Value *reader);
