#include "apps/cli/study/glossary.h"

#define RISK_WAS                                                                                   \
    "Kept; broken; close, where the excess could be chance; or too short to tell. A run of "       \
    "overloaded steps counts as one event."

const Term glossary_runtime[] = {
    {"ACCURACY", "The shorter over the longer of the predicted and the true time, on average. 100% "
                 "is perfect."},
    {"WITHIN 20%", "Jobs that were predicted to within 20% of their true time."},
    {"RAN LONGER", "Jobs that ran longer than predicted."},
    {"BEFORE RANGE", "Jobs that ended before the predicted range. It should be 5%."},
    {"AFTER RANGE", "Jobs that ended after the predicted range. It should be 5%."},
    {"RANGE WIDTH",
     "How many times its low end a range's high end typically is. The narrower, the more it says."},
    {0},
};

const Term glossary_backfill[] = {
    {"none", "Jobs start in order of arrival. A later one passes if, by the users' limits, it "
             "does not delay the first."},
    {"head-start", "A job that is expected to be short counts as submitted earlier. "
                   "In Slurm it is the switch --head-start."},
    {"time-min", "Gaps are filled by the expected run times, and jobs keep their limits. "
                 "In Slurm it is the switch --run-times."},
    {"both", "The head start and time-min together."},
    {"shortest-first",
     "Gaps are filled with the shortest jobs first, as in the papers. Slurm cannot do this."},
    {"limits", "The control: the same advice from the users' limits alone, with nothing learned. "
               "For time-min it plans by half of each limit."},
    {"SLOWDOWN", "How many times its own run time a job takes from submission to end, on average. "
                 "1 means no waiting."},
    {"CHANGE", "The change in the column before it, against no advice. Below 0% is better."},
    {0},
};

const Term glossary_usage[] = {
    {"last", "The last value."},
    {"mean", "The mean of all values so far."},
    {"window", "The mean of the last 5 values."},
    {"ar", "A linear function of the last 16 values."},
    {"ridge", "Ridge regression."},
    {"net", "Verin's neural network, which gives a distribution."},
    {"squares", "The same network, trained on squared error."},
    {"brim", "A distribution, also from earlier tasks of the same name. It learns as it goes."},
    {"INPUTS", "What it sees: the CPU use alone, the latest value of every series, all of their "
               "past, or features of its own."},
    {"EXPLAINED", "The share of the variation in use that it explains, over the next four steps. "
                  "100% is perfect. Statisticians call it R squared."},
    {"FIT", "How likely it held the true use to be, as a mean log-likelihood. Higher is better."},
    {0},
};

const Term glossary_admit[] = {
    {"request", "Starts a task when the requests fit, as most schedulers do."},
    {"borg", "Counts running tasks at a fixed share of their requests."},
    {"percentile", "Counts each running task at a percentile of its past use."},
    {"nsigma", "Counts the host's mean use, plus some standard deviations."},
    {"max", "The more careful of percentile and nsigma."},
    {"ratio", "Counts requests times a high estimate of the host's use over request."},
    {"verin", "Forecasts running tasks with a neural network, and takes them as independent."},
    {"brim", "Forecasts every task, allows for shared bursts, and corrects itself by the overload "
             "that it sees."},
    {"BUSY", "The share of the cores in use, on average."},
    {"OVERLOAD", "The share of steps with more demand than cores."},
    {"MEAN EXCESS", "Demand beyond the cores, as a share of them, on average."},
    {"RISK WAS", RISK_WAS},
    {0},
};

const Term glossary_peak[] = {
    {"oracle", "The true peak, known only afterwards."},
    {"borg", "A fixed share of the requests."},
    {"percentile", "The sum of a percentile of each task's past use."},
    {"nsigma", "The machine's mean use, plus some standard deviations."},
    {"max", "The larger of percentile and nsigma."},
    {"brim", "The past week's peak, plus the margin that the risk needs."},
    {"FREED", "The share of the requests above the predicted peak, which could take more work."},
    {"OVERLOAD", "The share of predictions that use then passed."},
    {"MEAN EXCESS", "How far use passed the prediction, as a share of the true peak, on average."},
    {"RISK WAS", RISK_WAS},
    {0},
};

const Term glossary_reclaim[] = {
    {"brim", "Offers a node's cores above its predicted peak, as brim kube serve does."},
    {"koordinator", "Koordinator's default: offers 60% of the node, less its present use."},
    {"fixed", "The control, which learns nothing: it reclaims 60% of the requests."},
    {"oracle", "Offers all above the true peak, which is known only afterwards."},
    {"RECLAIMED", "The share of a node's requested cores that it offered to batch pods."},
    {"OVERLOAD", "The share of offers of which the pods then needed some, within the horizon."},
    {"MEAN EXCESS", "How much of the offer they needed, as a share of their peak, on average."},
    {"RISK WAS", RISK_WAS},
    {0},
};

const Term glossary_place[] = {
    {"round-robin", "The next node where the requests fit."},
    {"rank", "Of the nodes where the requests fit, the best by power and speed."},
    {"brim",
     "The least time and energy to finish the task, also on a full node where the risk allows."},
    {"MEAN TIME", "From a task's arrival to its end."},
    {"OVERLOAD", "The share of steps with more demand than cores, on nodes in use."},
    {"BUSY", "The share of the cores that are working, on nodes in use."},
    {"RISK WAS", RISK_WAS},
    {"LATE", "The share of deadlines that were missed."},
    {"ENERGY IF ON", "kWh if empty nodes stay on, over the same period for all policies."},
    {"ENERGY IF OFF", "kWh if empty nodes are turned off."},
    {0},
};

#define SIZING_RISK "The share of jobs that brim was allowed to give too little."
#define SIZING_RISK_WAS                                                                            \
    "Kept; broken; close, where the excess could be chance; or too short to tell. Like jobs that " \
    "are killed together count as one event."

const Term glossary_memory[] = {
    {"SAVED", "The share of the memory that jobs held with their own requests, in GB-hours. Tries "
              "that are killed count as held."},
    {"JOBS KILLED", "Jobs that needed more memory than they were given."},
    {"WORK KILLED", "The same jobs, as a share of the GB-hours that all jobs used. It is the "
                    "higher where large jobs are killed most."},
    {"RISK", SIZING_RISK},
    {"RISK WAS", SIZING_RISK_WAS},
    {"WASTE LEFT",
     "Memory that is held and not used, as a share of that with the jobs' own requests."},
    {0},
};

const Term glossary_limits[] = {
    {"SAVED", "The share of the requested core-hours. Shorter limits free no CPUs, but let jobs "
              "start sooner in the gaps between others."},
    {"JOBS KILLED",
     "Jobs that ran for longer than they were given, while still within their own limits."},
    {"WORK KILLED", "The same jobs, as a share of the core-hours that all jobs ran. It is the "
                    "higher where large jobs are killed most."},
    {"RISK", SIZING_RISK},
    {"RISK WAS", SIZING_RISK_WAS},
    {0},
};

const Term glossary_waste[] = {
    {"CORE-HOURS",
     "Cores held for an hour and not used. In brackets is their share of all that the row held."},
    {"GB-HOURS", "The same for memory: what was asked for, less the job's peak."},
    {"GPU-HOURS", "The same for GPUs."},
    {"TIME LIMITS", "The share of the time limits that jobs did not need. It is not held, but a "
                    "long limit makes a job wait longer."},
    {"RAN OUT OF", "How many jobs were killed for too little memory or time."},
    {"MEMORY", "For the whole job, on all of its nodes. A dash means: leave it as it is."},
    {"LIKE JOBS", "How many jobs the advice rests on. They have the same user and name, where # "
                  "stands for any number."},
    {0},
};
