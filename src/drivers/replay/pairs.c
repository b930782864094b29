#include "drivers/replay/pairs.h"

#include "base/hash.h"

void pairs_add(Pairs *pairs, double predicted, double actual)
{
    size_t seen = ++pairs->seen;
    size_t place =
        seen <= PAIRS_KEPT ? pairs->count++ : (hash_number(HASH_START, seen) >> 16) % seen;
    if (place < PAIRS_KEPT)
        pairs->at[place] = (Pair){(float)predicted, (float)actual};
}
