#include "formats/align.h"

#include "formats/cell.h"

#define MOST_SURPLUS 500
#define IMPOSSIBLE G_MAXINT16

bool align_fits(const Header *header, size_t column, const char *cell)
{
    cell += strspn(cell, " \"");
    bool is_number = g_ascii_isdigit(cell[*cell == '-']);
    Shape shape = header_shape(header, column);
    return shape == SHAPE_NUMBER ? is_number || cell_is_unknown(cell)
                                 : shape != SHAPE_NAME || !is_number;
}

/* A column that is known to be free text is the likelier place for a stray separator. */
static int cost_of_joining(const Header *header, size_t column)
{
    if (header_shape(header, column) != SHAPE_FREE)
        return IMPOSSIBLE;
    return header->fields[column] >= 0 ? 1 : 2;
}

bool align_cells(const Header *header, Cells *cells)
{
    size_t surplus = cells_count(cells) - header->count, width = surplus + 1;
    if (surplus > MOST_SURPLUS)
        return false;
    /* costs[column * width + joined]: the least for the rest, after that many joins. */
    g_autofree int *costs = g_new0(int, (header->count + 1) * width);
    for (size_t joined = 0; joined < surplus; joined++)
        costs[header->count * width + joined] = IMPOSSIBLE;
    for (size_t column = header->count; column-- > 0;) {
        for (size_t joined = width; joined-- > 0;) {
            int *cost = &costs[column * width + joined];
            bool fits = align_fits(header, column, cells_at(cells, column + joined));
            *cost = fits ? cost[width] : IMPOSSIBLE;
            if (joined < surplus)
                *cost = MIN(*cost, cost[1] + cost_of_joining(header, column));
        }
    }
    if (costs[0] >= IMPOSSIBLE)
        return false;
    for (size_t column = 0, joined = 0; joined < surplus;) {
        const int *cost = &costs[column * width + joined];
        if (*cost == cost[1] + cost_of_joining(header, column)) {
            cells_join(cells, column, header->separator);
            joined++;
        } else {
            column++;
        }
    }
    return true;
}
