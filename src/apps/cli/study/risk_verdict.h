#pragma once

/* What every report says of a risk that was stated. */

#include "drivers/replay/risk_test.h"
#include "io/report/report.h"

typedef struct {
    double risk; /* NAN for a method that states none */
    Overloads overloads;
    RiskTest test;
    const char *name;      /* of the verdict; NULL with no risk */
    double seconds;        /* the length of the data */
    double needed_seconds; /* of data that would give a verdict; NAN if there is one */
} RiskVerdict;

/* For a row with a member named verdict. */
#define RISK_VERDICT_COLUMNS(Row)                                                                  \
    {"promise", "RISK WAS", AS_TEXT, offsetof(Row, verdict.name)},                                 \
        {"overload_runs", NULL, AS_COUNT, offsetof(Row, verdict.overloads.runs)},                  \
    {                                                                                              \
        "needed_seconds", NULL, AS_SECONDS, offsetof(Row, verdict.needed_seconds)                  \
    }

/* How trials relate to time. */
typedef struct {
    double seconds; /* of all the data */
    /* The time that one more trial adds: a step, over the number of machines. */
    double trial_seconds;
    double unscored_seconds;
    double usual_run; /* steps */
} Exposure;

RiskVerdict risk_verdict(double risk, Overloads overloads, Exposure exposure);
/* Begins a finding with the result, which is a sentence without its stop, or NULL. A risk that was
 * broken comes before it, and one that cannot be judged is in the same sentence. trials names them:
 * "steps". */
void risk_verdict_tell(const RiskVerdict *verdict, const char *result, const char *trials,
                       Report *report);
