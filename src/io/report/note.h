#pragma once

/* The kinds of notes at the end of a report's page. */

typedef enum {
    NOTE_TERM, /* what a heading or a row's name means; left out unless a table has it */
    NOTE_INPUT,
    NOTE_SETTING,
    NOTE_KINDS,
} NoteKind;
