#include "io/formats/align.h"

#include "io/formats/cell.h"

/* A row with more surplus cells is refused. A judgement: the search grows with their square. */
#define MOST_SURPLUS 500
/* The most words that are remembered for a column, and their length. These only bound memory. */
#define MOST_WORDS 10000
#define LONGEST_WORD 100
/* The cost of a cell that looks odd for its column. It outweighs all preferences among columns. */
#define ODDITY ((int64_t)1 << 24)
/* The cost of a cell that the file's writer would not have put there. It outweighs all oddities. */
#define FAULT ((int64_t)1 << 36)
/* The cost of a cell that cannot be in its column. */
#define IMPOSSIBLE ((int64_t)1 << 48)
/* The evidence from which cells count as part of a row. A date or a clock counts 2, and another
 * number or a known word 1. A judgement: one cell alone must not be enough. */
#define EVIDENCE_OF_ROW 3

struct Aligner {
    const Header *header;
    bool is_padded;                         /* someone has put blanks around the cells */
    GHashTable *words[HEADER_MOST_COLUMNS]; /* NULL unless the column is one of words */
};

Aligner *aligner_new(const Header *header)
{
    Aligner *aligner = g_new0(Aligner, 1);
    aligner->header = header;
    aligner->is_padded = header->text && strchr(header->text, ' ');
    for (size_t i = 0; i < header->named; i++)
        if (header->shapes[i] == SHAPE_WORD)
            aligner->words[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return aligner;
}

void aligner_destroy(Aligner *aligner)
{
    for (size_t i = 0; i < aligner->header->named; i++)
        g_clear_pointer(&aligner->words[i], g_hash_table_unref);
    g_free(aligner);
}

void aligner_learn(Aligner *aligner, const Cells *cells)
{
    for (size_t i = 0; i < aligner->header->named; i++) {
        GHashTable *words = aligner->words[i];
        const char *word = words ? cells_at(cells, i) : "";
        if (*word && !g_hash_table_contains(words, word) && g_hash_table_size(words) < MOST_WORDS &&
            strlen(word) <= LONGEST_WORD)
            g_hash_table_add(words, g_strdup(word));
    }
}

static int evidence_of(const Aligner *aligner, size_t column, const char *cell)
{
    if (aligner->words[column])
        return g_hash_table_contains(aligner->words[column], cell);
    const Unread *unread = aligner->header->unread[column];
    if (unread && unread->is_usual && column + 1 == aligner->header->count)
        return *cell && *cell != ' ' && unread->is_usual(cell);
    if (aligner->header->shapes[column] != SHAPE_NUMBER || !g_ascii_isdigit(cell[*cell == '"']))
        return 0;
    return strchr(cell, ':') ? 2 : !strchr(cell, ' ');
}

/* The evidence that count cells from first on belong to the columns from column on, or 0 if one
 * does not fit. The first cell may have lost its start. */
static int evidence_from(const Aligner *aligner, const Cells *cells, size_t first, size_t count,
                         size_t column)
{
    int evidence = 0;
    for (size_t i = 0; i < count && column + i < aligner->header->count; i++) {
        const char *cell = cells_at(cells, first + i);
        if (i && !header_fits(aligner->header, column + i, cell))
            return 0;
        evidence += evidence_of(aligner, column + i, cell);
    }
    return evidence;
}

bool aligner_starts_row(const Aligner *aligner, const Cells *cells)
{
    const Header *header = aligner->header;
    for (size_t i = 0; i < MIN(header->count, cells_count(cells)); i++) {
        if (evidence_of(aligner, i, cells_at(cells, i)))
            return true;
        if (!header_fits(header, i, cells_at(cells, i)))
            return false;
    }
    return false;
}

bool aligner_ends_row(const Aligner *aligner, const Cells *cells)
{
    /* The last column may hold separators, so any cell may be its first. */
    size_t columns = aligner->header->count;
    for (size_t count = 2; count <= MIN(columns, cells_count(cells)); count++)
        if (evidence_from(aligner, cells, 0, count, columns - count))
            return true;
    return false;
}

/* How unlikely a separator is in this column's text; 0 if it cannot be there. */
static int64_t rarity_of_separator(const Header *header, size_t column)
{
    switch (header->shapes[column]) {
    case SHAPE_LIST:
        return g_str_equal(header->separator, ",");
    case SHAPE_CHOICE:
        return !header->separator[1] && strchr(",|&", *header->separator);
    case SHAPE_SCRIPT:
        return 1;
    case SHAPE_FREE:
        return header->fields[column] >= 0 ? 2 : 3;
    case SHAPE_PATH:
        return 3;
    default:
        return 0;
    }
}

/* The cost of a cell as the whole of a column's text, or as its start. */
static int64_t oddity_of(const Aligner *aligner, size_t column, const char *cell)
{
    const Header *header = aligner->header;
    if (!header_fits(header, column, cell))
        return IMPOSSIBLE;
    GHashTable *words = aligner->words[column];
    if (words && g_hash_table_contains(words, cell))
        return 0;
    Shape shape = header->shapes[column];
    bool has_no_blanks = shape == SHAPE_CHOICE || (words && header->fields[column] >= 0);
    if (!aligner->is_padded && (*cell == ' ' || (has_no_blanks && strchr(cell, ' '))))
        return FAULT;
    const Unread *unread = header->unread[column];
    if ((words && strchr(cell, ' ')) || (unread && unread->is_usual && !unread->is_usual(cell)))
        return 3 * ODDITY;
    return words || (shape == SHAPE_NUMBER && !*cell) ? ODDITY : 0;
}

/* Text seldom starts or ends with the separator. */
static int64_t oddity_at_edge(const char *cell)
{
    return *cell ? 0 : 2 * ODDITY;
}

typedef enum {
    JOIN_LIKELIEST,
    JOIN_EARLY,
    JOIN_LATE,
} Preference;

/* costs[joins] is the least for the columns after this one, given that many joins before them. It
 * becomes the same for this column on, and ends[joins] gets the joins up to this column's end. */
static void prepend_column(const Aligner *aligner, const Cells *cells, size_t column,
                           Preference preference, int64_t *costs, guint16 *ends)
{
    const Header *header = aligner->header;
    int64_t rarity = rarity_of_separator(header, column), joined = IMPOSSIBLE;
    int64_t price = preference == JOIN_LIKELIEST ? rarity
                    : preference == JOIN_EARLY   ? (int64_t)column
                                                 : (int64_t)(header->count - column);
    size_t joined_end = 0;
    for (size_t joins = cells_count(cells) - header->count + 1; joins-- > 0;) {
        const char *cell = cells_at(cells, column + joins);
        int64_t alone = costs[joins], oddity = oddity_of(aligner, column, cell);
        int64_t edge = oddity_at_edge(cell), first = joined + price + edge, last = alone + edge;
        costs[joins] = MIN(oddity + MIN(alone, first), IMPOSSIBLE);
        ends[joins] = (guint16)(alone <= first ? joins : joined_end);
        joined_end = last <= joined + price ? joins : joined_end;
        joined = !rarity || oddity == IMPOSSIBLE ? IMPOSSIBLE : MIN(last, joined + price);
    }
}

/* For each column and one past the last, its first cell. NULL if every way costs too much. */
static size_t *solve(const Aligner *aligner, const Cells *cells, Preference preference,
                     int64_t too_much)
{
    size_t count = aligner->header->count, surplus = cells_count(cells) - count;
    if (surplus > MOST_SURPLUS)
        return NULL;
    int64_t costs[MOST_SURPLUS + 1];
    for (size_t joins = 0; joins <= surplus; joins++)
        costs[joins] = joins < surplus ? IMPOSSIBLE : 0;
    g_autofree guint16 *ends = g_new0(guint16, count * (surplus + 1));
    for (size_t column = count; column-- > 0;)
        prepend_column(aligner, cells, column, preference, costs, ends + column * (surplus + 1));
    if (costs[0] >= too_much)
        return NULL;
    size_t *starts = g_new0(size_t, count + 1);
    for (size_t column = 0; column < count; column++)
        starts[column + 1] = column + 1 + ends[column * (surplus + 1) + starts[column] - column];
    return starts;
}

bool aligner_is_row(const Aligner *aligner, const Cells *cells)
{
    g_autofree size_t *starts = cells_count(cells) < aligner->header->count
                                    ? NULL
                                    : solve(aligner, cells, JOIN_LIKELIEST, FAULT);
    return starts != NULL;
}

/* Whether the best alignment is certain. All equally good ones lie between the one that joins
 * earliest and the one that joins latest, so only those two are compared. */
static bool is_certain(const Aligner *aligner, const Cells *cells)
{
    g_autofree size_t *early = solve(aligner, cells, JOIN_EARLY, IMPOSSIBLE);
    g_autofree size_t *late = solve(aligner, cells, JOIN_LATE, IMPOSSIBLE);
    for (size_t i = 0; early && late && i < aligner->header->count; i++)
        if (header_reads_whole(aligner->header, i) &&
            (early[i] != late[i] || early[i + 1] != late[i + 1]))
            return false;
    return true;
}

/* Whether the cells hold a second row, as happens when a line has lost its end. */
static bool swallows_row(const Aligner *aligner, const Cells *cells, const size_t *starts)
{
    size_t columns = aligner->header->count;
    for (size_t column = 0; column < columns; column++) {
        size_t first = starts[column], count = starts[column + 1] - first;
        if (count >= columns &&
            (evidence_from(aligner, cells, first, count, column) >= EVIDENCE_OF_ROW ||
             evidence_from(aligner, cells, first, count, 0) >= EVIDENCE_OF_ROW))
            return true;
    }
    return false;
}

Alignment aligner_mend(const Aligner *aligner, Cells *cells)
{
    g_autofree size_t *starts = solve(aligner, cells, JOIN_LIKELIEST, IMPOSSIBLE);
    if (!starts || swallows_row(aligner, cells, starts))
        return ALIGN_FAILED;
    Alignment alignment = is_certain(aligner, cells) ? ALIGN_CERTAIN : ALIGN_DOUBTFUL;
    for (size_t column = 0; column < aligner->header->count; column++)
        cells_join(cells, column, starts[column + 1] - starts[column], aligner->header->separator);
    return alignment;
}
