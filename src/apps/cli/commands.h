#pragma once

/* Each takes the words from its own name on, and returns the exit status. If it sets error, that
 * is printed and decides the status. */

#include "base/error.h"

typedef int Command(char **argv, GError **error);

Command command_run;
Command command_submit;
Command command_exec;
Command command_make;
Command command_build;
Command command_ls;
Command command_show;
Command command_why;
Command command_log;
Command command_wait;
Command command_cancel;
Command command_retry;
Command command_pause;
Command command_resume;
Command command_attach;
Command command_edit;
Command command_group;
Command command_drain;
Command command_salvage;
Command command_serve;
Command command_status;
Command command_stop;
Command command_gc;
Command command_watch;
Command command_eta;
Command command_import;
Command command_predict;
Command command_advise;
Command command_waste;
Command command_eval_runtime;
Command command_eval_memory;
Command command_eval_limits;
Command command_replay_backfill;
Command command_eval_usage;
Command command_replay_admit;
Command command_eval_peak;
Command command_replay_place;
Command command_replay_reclaim;
Command command_attest;
Command command_train;
Command command_export;
Command command_slurm_check;
Command command_slurm_serve;
Command command_slurm_report;
Command command_slurm_undo;
Command command_slurm_eta;
Command command_agent;
Command command_kube_check;
Command command_kube_report;
Command command_kube_advise;
Command command_kube_waste;
Command command_kube_serve;
Command command_kube_status;
Command command_kube_undo;
