#pragma once

/* The programs that take code among their arguments or on their input, and where they take it. */

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    LANGUAGE_SH,
    LANGUAGE_LOGIN,  /* a user's shell, which is only sure to have the quotes of sh */
    LANGUAGE_OPAQUE, /* shell code whose quoting brim does not know */
    LANGUAGE_SED,
    LANGUAGE_OTHER,
} Language;

/* What the first operand is, where no option gave the code. */
typedef enum {
    OPERAND_FILE,    /* a file of code */
    OPERAND_CODE,    /* the code */
    OPERAND_JOINED,  /* the code, with all later words */
    OPERAND_COMMAND, /* a program to run */
} Operand;

typedef struct {
    const char *names;
    Language language;
    Operand operand;
    /* As for getopt, a letter with ':' has a value, and one with ';' has the rest of its word as
     * its value. With '!' the value is code, and with '<' it says where to find the code. */
    const char *options;
    const char *code_options; /* the long ones */
    size_t skipped;           /* operands before that first one, such as a host */
    bool reads_input;         /* with no code, it runs its standard input */
    /* Its name is a common word, so it counts only where a program is expected. */
    bool is_common_word;
    const char *advice; /* for LANGUAGE_OTHER */
} Evaluator;

/* NULL for any other program. */
const Evaluator *evaluator_find(const char *path);
/* The one that sh, bash and their like share. command_shell_operand reads their options. */
const Evaluator *evaluator_shell(void);

/* Where the code that an option gives begins. */
typedef struct {
    size_t word;
    size_t offset; /* of the code in that word */
} CodeStart;

#define EVALUATOR_MOST_CODE 64

typedef struct {
    CodeStart code[EVALUATOR_MOST_CODE]; /* from options; more make it uncertain */
    size_t count;
    bool is_uncertain;
    bool has_code_elsewhere;
    bool may_lack_operand; /* it may be the value of a long option */
    size_t operand; /* the first after those that are skipped; at the NULL if there is none */
} EvaluatorCall;

/* Reads the options of the evaluator that is words[at]. */
EvaluatorCall evaluator_read_call(const Evaluator *evaluator, const char *const *words, size_t at);
