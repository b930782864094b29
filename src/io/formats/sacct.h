#pragma once

/* How Slurm's accounting spells and means its values, in sacct's tables and JSON and in jobcomp. */

#include "io/formats/job_sink.h"

#define SACCT_FIELDS                                                                               \
    "JobID,User,Account,Partition,Comment,Submit,Start,End,Elapsed,Timelimit,AllocCPUS,ReqCPUS,"   \
    "NNodes,ReqMem,AllocTRES,TotalCPU,NTasks,MaxRSS,TRESUsageInTot,State,JobName"
#define SACCT_COMMAND "sacct -a -P -D -S now-52weeks -o " SACCT_FIELDS

/* These are CellParsers. */

/* [[DAYS-]HOURS:]MINUTES:SECONDS. */
bool sacct_clock(const char *text, Spelling *spelling, double *seconds, GError **error);
/* A count or a size: 12K, 1.50G. */
bool sacct_scaled(const char *text, Spelling *spelling, double *value, GError **error);
/* A date with its time of day, or seconds. */
bool sacct_time(const char *text, Spelling *spelling, double *seconds, GError **error);
/* One item of a list of resources, such as cpu=8,mem=16G. In one of usage, cpu is a time. */
bool sacct_tres_cpus(const char *text, Spelling *spelling, double *count, GError **error);
bool sacct_tres_cpu_time(const char *text, Spelling *spelling, double *seconds, GError **error);
bool sacct_tres_memory(const char *text, Spelling *spelling, double *bytes, GError **error);
bool sacct_tres_nodes(const char *text, Spelling *spelling, double *count, GError **error);
/* 0 for a list that names no GPU, and NAN for none. */
bool sacct_tres_gpus(const char *text, Spelling *spelling, double *count, GError **error);
/* gres/gpuutil, as a number of fully busy GPUs. */
bool sacct_tres_busy_gpus(const char *text, Spelling *spelling, double *count, GError **error);

/* Of a state such as "CANCELLED by 0". */
bool sacct_has_ended(const char *state);
bool sacct_is_completed(const char *state);
bool sacct_is_out_of_memory(const char *state);
bool sacct_is_timed_out(const char *state);

/* Snakemake gives all jobs of a run one random name, and puts the rule into the comment. NULL if
 * the comment is not of that kind. */
char *sacct_snakemake_rule(const char *comment);

/* As sacct's table shows it: 7, 7_2 for an array's task, 7+1 for a part. Unknown is NAN. */
char *sacct_job_id(double id, double array, double task, double heterogeneous, double offset);

/* What a step used. Unknown is NAN or 0. */
typedef struct {
    double tasks;
    double memory;      /* bytes, of all tasks together */
    double task_memory; /* of the biggest task */
    double mean_task_memory;
    double cpu_time;         /* seconds, of all tasks; it misses those that were killed */
    double sampled_cpu_time; /* the same, as of the last sample */
    double mean_task_cpu_time;
    double busy_gpus; /* each task's highest sample, summed. Here 0 is known */
    double start;
    double run;
} StepUsage;

/* Each returns the best available figure for all tasks together, or 0. */
double sacct_step_memory(const StepUsage *step);
double sacct_step_cpu_time(const StepUsage *step);

/* Raises the job's memory, CPU time and GPU use to what its steps (StepUsage) show. Steps that ran
 * at the same time add up. */
void sacct_fold_steps(LoggedJob *job, const GArray *steps);

bool sacct_json_read(Source *source, JobSink *sink, GError **error);
