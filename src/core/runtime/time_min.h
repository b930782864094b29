#pragma once

/* The time that Slurm's backfilling should plan a waiting job by, while the job keeps its limit.
 * Slurm's advisor and the replay both go by this rule. */

/* In seconds that are whole minutes; 0 where it is not worth setting. run_time is one that the job
 * is unlikely to pass, or NAN. On the public logs, lower ones multiply the longest wait. */
double time_min_seconds(double run_time, double limit);
