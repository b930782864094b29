#pragma once

/* The headings and methods of each study, for a reader who has only its page. */

typedef struct {
    const char *word; /* NULL ends a list */
    const char *meaning;
} Term;

/* Run-time predictors describe themselves. */
extern const Term glossary_runtime[], glossary_backfill[], glossary_usage[], glossary_admit[],
    glossary_peak[], glossary_reclaim[], glossary_place[], glossary_memory[], glossary_limits[],
    glossary_waste[];
