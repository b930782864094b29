#pragma once

/* Finds the earlier jobs that advice rests on, and what they asked for. Logs are in order of their
 * ends. */

#include "base/logged.h"
#include "base/signature.h"
#include "io/store/store.h"

/* The latest imported jobs of the user, and older ones of this name. With a NULL user it is the
 * one who ran that name last, and with no name either it is everyone. store may be NULL. */
JobLog *like_jobs_imported(Store *store, const char *user, const char *name);
/* The queue's runs of a command, or of the same but for its files. It fills in the job's name and
 * input size, and the name lasts as long as the signature. store may be NULL. */
JobLog *like_jobs_of_command(Store *store, const Signature *signature, LoggedJob *job);
/* Adds the jobs of other that ended before all of log, and sorts it. */
void like_jobs_add_older(JobLog *log, const JobLog *other);

/* Fills in what the job leaves unknown, but its input size, from the latest job of its name, or
 * else of its kind. A NULL user is the caller, or anyone if the caller has no such job. The text
 * that it sets belongs to the log. */
void like_jobs_complete(LoggedJob *job, const JobLog *log);
