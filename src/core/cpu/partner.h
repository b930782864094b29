#pragma once

/* A thread that takes one piece of work at a time, for pieces so short that going to sleep between
 * them would cost a good part of what it saves. */

typedef struct Partner Partner;

Partner *partner_new(void (*work)(void *piece));
void partner_destroy(Partner *partner);
/* Each start needs its wait. */
void partner_start(Partner *partner, void *piece);
void partner_wait(Partner *partner);
