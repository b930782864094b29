#include "drivers/replay/accuracy.h"

#include <math.h>

AccuracyScore accuracy_score(const JobLog *log, const Predictor *predictor, const Range *ranges)
{
    AccuracyScore sum = {0};
    bool has_range = false;
    for (size_t i = 0; i < log->jobs->len; i++) {
        double run = job_log_at(log, i)->run;
        Range said = ranges[i];
        sum.accuracy += fmin(run, said.seconds) / fmax(run, said.seconds);
        sum.within_20_percent += fabs(said.seconds - run) <= 0.2 * run;
        sum.too_short += said.seconds < run;
        sum.below_low += run < said.low;
        sum.above_high += run > said.high;
        sum.mean_log_width += logf((float)(fmax(said.high, 1) / fmax(said.low, 1)));
        has_range |= said.low < said.high;
    }
    double jobs = log->jobs->len, ranged = has_range ? jobs : NAN;
    return (AccuracyScore){predictor->name,
                           sum.accuracy / jobs,
                           sum.within_20_percent / jobs,
                           sum.too_short / jobs,
                           sum.below_low / ranged,
                           sum.above_high / ranged,
                           sum.mean_log_width / ranged,
                           exp(sum.mean_log_width / ranged)};
}

void accuracy_details(const JobLog *log, const Range *ranges, Pairs *pairs,
                      Octave octaves[ACCURACY_OCTAVES])
{
    for (size_t i = 0; i < log->jobs->len; i++) {
        double run = job_log_at(log, i)->run;
        pairs_add(pairs, ranges[i].seconds, run);
        Octave *octave =
            &octaves[lround(fmin(log2(fmax(ranges[i].seconds, 1)), ACCURACY_OCTAVES - 1))];
        octave->jobs++;
        octave->below_low += run < ranges[i].low;
        octave->above_high += run > ranges[i].high;
    }
}
