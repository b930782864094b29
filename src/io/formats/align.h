#pragma once

/* Mends rows from writers, such as sacct, that escape neither the separator nor newlines in users'
 * text. It goes by what each column can hold, and by the words that earlier rows had there. */

#include "io/formats/header.h"
#include "io/formats/split.h"

typedef struct Aligner Aligner;

/* The header must outlive it. */
Aligner *aligner_new(const Header *header);
void aligner_destroy(Aligner *aligner);

/* Remembers the words of a row whose cells are certain, such as its user. */
void aligner_learn(Aligner *aligner, const Cells *cells);

typedef enum {
    ALIGN_FAILED,
    ALIGN_CERTAIN,
    ALIGN_DOUBTFUL, /* another way fits as well, and would change a cell that is read */
} Alignment;

/* Joins surplus cells into columns of free text, in the likeliest way that makes every other cell
 * fit its column. */
Alignment aligner_mend(const Aligner *aligner, Cells *cells);
/* Whether the cells are a whole row, or could be mended into one. */
bool aligner_is_row(const Aligner *aligner, const Cells *cells);

/* Whether the cells of a line look like the start of a row, or like the end of one. */
bool aligner_starts_row(const Aligner *aligner, const Cells *cells);
bool aligner_ends_row(const Aligner *aligner, const Cells *cells);
