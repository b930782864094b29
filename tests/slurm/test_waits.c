/* Head starts, TimeMin beside reservations, and predicted starts, on a made-up queue. */

#include "controller.h"

#include <sqlite3.h>

#include "drivers/slurm/eta.h"
#include "io/store/schema.h"

#define NOW 2e9
#define HOUR 3600.0

typedef struct {
    const char *fields; /* those of squeue that differ from the defaults, as Key=value ... */
    int site_factor;
    double age;
    bool is_hidden;
} Listed;

/* Nodes n1 and n2 are in main, and g1 in gpu. Each has 2 cores of 2 threads. */
typedef struct {
    Listed jobs[8];
    const char *config;
    const char *reservations;
    int allocated;   /* of each node in main */
    double long_run; /* of one more job of eve's, which has ended; or 0 */
    bool refuses;
    bool has_no_sacct;
    GString *updates;
} Site;

static const char job_defaults[] =
    "State=PENDING UserID=1 UserName=eve Partition=main NumNodes=1 NumCPUs=1 TimeLimit=12:00:00 "
    "MinTime=0:00 Reason=Priority PriorityLong=1 SubmitTime=1999999000 OverSubscribe=OK Name=fit "
    "ArrayTaskID=N/A";

static char *field_of(const char *fields, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("(?:^| )%s=(\\S*)", key);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, fields, 0, 0);
    return parts[0] && parts[1] ? g_strdup(parts[1]) : NULL;
}

static void print_row(GString *out, const char *format, const char *fields, const char *defaults)
{
    g_auto(GStrv) cells = g_strsplit(format + strlen("--Format="), ",", -1);
    for (char **cell = cells; *cell; cell++) {
        g_autofree char *key = g_strndup(*cell, strcspn(*cell, ":"));
        g_autofree char *own = field_of(fields, key), *usual = field_of(defaults, key);
        g_string_append_printf(out, "%s%s", own ? own : usual ? usual : "", strchr(*cell, ':') + 1);
    }
    g_string_append_c(out, '\n');
}

/* Twenty jobs of eve's that took a minute each. */
static void print_ended(GString *out, const Site *site, const char *line)
{
    const char *format = strstr(line, "--format=") + strlen("--format="),
               *delimiter = strstr(line, "--delimiter=") + strlen("--delimiter=");
    g_autofree char *heads = g_strndup(format, strcspn(format, " ")),
                    *mark = g_strndup(delimiter, strcspn(delimiter, " "));
    g_auto(GStrv) keys = g_strsplit(heads, ",", -1);
    for (int id = 0; id <= 20 + (site->long_run > 0); id++) {
        double run = id > 20 ? site->long_run : 60,
               start = id > 20 ? NOW - 60 - run : NOW - 20 * HOUR + 100 * id;
        g_autofree char *fields = g_strdup_printf(
            "JobIDRaw=%d User=eve Partition=main State=COMPLETED ExitCode=0:0 Submit=%.0f "
            "Start=%.0f "
            "End=%.0f ElapsedRaw=%.0f TimelimitRaw=720 NCPUS=2 ReqCPUS=1 NNodes=1 JobName=fit",
            1000 + id, start, start, start + run, run);
        for (char **key = keys; *key; key++) {
            g_autofree char *value = id ? field_of(fields, *key) : g_strdup(*key);
            g_string_append_printf(out, "%s%s", value ? value : "", mark);
        }
        g_string_append_c(out, '\n');
    }
}

static void print_jobs(GString *out, Site *site, const char *const *argv, const char *last)
{
    for (Listed *job = site->jobs; job->fields; job++) {
        g_autofree char *id = field_of(job->fields, "JobID"),
                        *array = field_of(job->fields, "ArrayJobID");
        if (g_str_equal(*argv, "squeue") && !job->is_hidden)
            print_row(out, last, job->fields, job_defaults);
        if (g_str_equal(*argv, "sprio") && !strstr(job->fields, "RUNNING") &&
            !strstr(job->fields, "Held"))
            g_string_append_printf(out, "%s %d %f\n", id, job->site_factor,
                                   job->age / (168 * HOUR));
        if (g_str_has_prefix(last, "SiteFactor=") &&
            slurm_list_has(argv[2] + strlen("JobId="), array ? array : id))
            job->site_factor = (int)strtol(last + strlen("SiteFactor="), NULL, 10);
    }
}

static GString *answer(const char *const *argv, void *data, GError **error)
{
    Site *site = data;
    g_autofree char *line = g_strjoinv(" ", (char **)argv);
    const char *last = argv[g_strv_length((char **)argv) - 1];
    if (strstr(line, " update ") && site->updates)
        g_string_append_printf(site->updates, "%s\n", line);
    if ((strstr(line, " update ") && site->refuses) ||
        (g_str_equal(*argv, "sacct") && site->has_no_sacct)) {
        error_set(error, ERROR_FAILED, "refused");
        return NULL;
    }
    GString *out = g_string_new("");
    if (strstr(line, "show config"))
        g_string_printf(out,
                        "SLURM_VERSION = 24.11.5\nSchedulerType = sched/backfill\n"
                        "SchedulerParameters = time_min_as_soft_limit\n"
                        "AccountingStorageType = slurmdbd\nSelectTypeParameters = CR_CORE_MEMORY\n"
                        "PriorityType = priority/multifactor\nPriorityWeightAge = 168000\n"
                        "PriorityMaxAge = 7-00:00:00\n%s\n",
                        site->config ? site->config : "");
    if (strstr(line, "show partition"))
        g_string_assign(out, "PartitionName=main Default=YES\nPartitionName=gpu\n");
    if (strstr(line, "show reservation") && site->reservations)
        g_string_assign(out, site->reservations);
    g_autofree char *node = g_strdup_printf(
        "PartitionName=main StateComplete=mixed CPUsState=%d/0/0/4 Memory=4000 AllocMem=0 "
        "SocketCoreThread=1:2:2",
        site->allocated);
    const char *const *nodes = WORDS("NodeList=n1", "NodeList=n2", "NodeList=g1 PartitionName=gpu");
    for (; g_str_equal(*argv, "sinfo") && *nodes; nodes++)
        print_row(out, last, *nodes, node);
    if (g_str_equal(*argv, "sacct"))
        print_ended(out, site, line);
    print_jobs(out, site, argv, last);
    return out;
}

static Advisor *open_on(Home *home, Site *site, AdvisorSetup setup)
{
    setup.control = (Control){answer, site};
    setup.over = "over";
    setup.history = 24 * HOUR;
    setup.say = say;
    return advisor_open(home, &setup, NULL);
}

static Home *fresh_home(size_t number)
{
    g_autofree char *name = g_strdup_printf("home%zu", number), *path = scratch_file(name, NULL);
    g_setenv("BRIM_HOME", path, true);
    return home_open(NULL);
}

static void cycle_at(Advisor *advisor, double seconds)
{
    for (int i = 0; i < 3; i++)
        g_assert_true(advisor_cycle(advisor, NOW + seconds + i, NULL));
}

static const AdvisorSetup head_start = {.gives_head_starts = true, .most_head_start = 10 * HOUR};

static void short_jobs_get_more_within_the_bound_and_others_factors_stay(void)
{
    Site site = {.jobs = {{.fields = "JobID=1"},
                          {.fields = "JobID=2 UserName=ann"},
                          {"JobID=3", .site_factor = -5},
                          {.fields = "JobID=4 Comment=no-brim"},
                          {.fields = "JobID=5 ArrayJobID=5 ArrayTaskID=2-9"},
                          {"JobID=6 ArrayJobID=5 ArrayTaskID=1", .site_factor = 7},
                          {.fields = "JobID=7"}}};
    const int others[] = {-5, 0, 0, 7};
    g_autoptr(Home) home = scratch_home();
    g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
    cycle_at(advisor, 0);
    g_assert_cmpint(site.jobs[0].site_factor, >, site.jobs[1].site_factor + 1000);
    g_assert_cmpint(site.jobs[0].site_factor, <=, 10000);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_cmpint(site.jobs[2 + i].site_factor, ==, others[i]);
    site.jobs[1].site_factor = 99;
    site.jobs[6].site_factor = 0;
    cycle_at(advisor, 10);
    g_assert_cmpint(site.jobs[6].site_factor, ==, 0);
    Undone undone;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpint(site.jobs[0].site_factor, ==, 0);
    g_assert_cmpint(site.jobs[1].site_factor, ==, 99);
}

static void the_configuration_can_forbid_or_shorten_it(void)
{
    const struct {
        const char *config;
        int most;
    } cases[] = {{"PrioritySiteFactorPlugin = site_factor/own", 0},
                 {"PriorityFlags = INCR_ONLY", 0},
                 {"PriorityWeightAge = 0", 0},
                 {"PriorityType = priority/basic", 0},
                 {"PriorityMaxAge = 01:00:00", 168000 / 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Site site = {.jobs = {{.fields = "JobID=1"}}, cases[i].config};
        g_autoptr(Home) home = fresh_home(i);
        g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
        cycle_at(advisor, 0);
        g_assert_cmpint(site.jobs[0].site_factor, <=, cases[i].most);
        g_assert_cmpint(site.jobs[0].site_factor, >=, cases[i].most / 3);
    }
}

static void a_job_that_overruns_costs_its_user_the_head_start(void)
{
    Site site = {.jobs = {{.fields = "JobID=1 State=RUNNING StartTime=2000000000 NumCPUs=2"},
                          {.fields = "JobID=2"},
                          {.fields = "JobID=3 UserName=ann TimeLimit=5:00"}}};
    g_autoptr(Home) home = scratch_home();
    g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
    cycle_at(advisor, 100);
    g_assert_cmpint(site.jobs[1].site_factor, >, 0);
    cycle_at(advisor, 10 * HOUR);
    g_assert_cmpint(site.jobs[1].site_factor, ==, 0);
    g_assert_cmpint(site.jobs[2].site_factor, >, 0);
}

static void an_overrun_is_remembered_after_a_restart(void)
{
    Site site = {.jobs = {{.fields = "JobID=1"}}, .long_run = 10 * HOUR};
    for (int i = 0; i < 2; i++) {
        g_autoptr(Home) home = scratch_home();
        g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
        cycle_at(advisor, 10 * i);
        g_assert_cmpint(site.jobs[0].site_factor, ==, 0);
        site.jobs[1].fields = "JobID=2 SubmitTime=2001000000";
        cycle_at(advisor, 10 * i + 5);
        g_assert_cmpint(site.jobs[1].site_factor, >, 0);
    }
}

static void an_overdue_job_gets_half_of_the_bound(void)
{
    Site site = {.jobs = {{"JobID=1 UserName=ann", .age = HOUR},
                          {"JobID=2 UserName=ann Reason=QOSMaxJobsPerUserLimit", .age = 9 * HOUR}}};
    g_autoptr(Home) home = scratch_home();
    g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
    cycle_at(advisor, 0);
    assert_between(site.jobs[0].site_factor, 1, 4900);
    site.jobs[0].age = 9 * HOUR;
    cycle_at(advisor, 8 * HOUR);
    g_assert_cmpint(site.jobs[0].site_factor, ==, 5000);
    g_assert_cmpint(site.jobs[1].site_factor, <, 5000);
}

static void that_of_a_held_job_is_undone_unseen_and_a_refusal_is_told(void)
{
    Site site = {.jobs = {{.fields = "JobID=1"}}};
    g_autoptr(Home) home = scratch_home();
    g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
    cycle_at(advisor, 0);
    site.jobs[0].fields = "JobID=1 Reason=JobHeldUser";
    site.refuses = true;
    Undone undone;
    g_assert_false(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpint(site.jobs[0].site_factor, >, 0);
    site.refuses = false;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpint(site.jobs[0].site_factor, ==, 0);
}

static void a_journal_from_before_head_starts_keeps_its_changes_and_takes_them(void)
{
    g_autoptr(Home) home = scratch_home();
    g_autofree char *path = g_build_filename(home_path(home), "slurm.db", NULL);
    g_autofree char *script = g_strdup_printf(
        "%s; PRAGMA application_id = %d; PRAGMA user_version = 1;"
        "INSERT INTO changes VALUES (5, 1, 0, 1, '1', '0', '2', 'why')",
        schema_of(STORE_SLURM)->migrations[0], schema_of(STORE_SLURM)->application_id);
    sqlite3 *old;
    g_assert_cmpint(sqlite3_open(path, &old), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(old, script, NULL, NULL, NULL), ==, SQLITE_OK);
    sqlite3_close(old);
    g_autoptr(GString) updates = g_string_new("");
    Site site = {.jobs = {{.fields = "JobID=1 MinTime=2:00"}}, .updates = updates};
    g_autoptr(Advisor) advisor = open_on(home, &site, head_start);
    cycle_at(advisor, 0);
    assert_mentions(updates->str, "JobId=1 TimeMin=0");
    g_assert_cmpint(site.jobs[0].site_factor, >, 0);
}

static void only_a_reservation_that_a_job_could_reach_stops_its_time_min(void)
{
    const struct {
        const char *job, *reservation;
        bool is_set;
    } cases[] = {{"JobID=1", "StartTime=2000010000 Nodes=n[1-2]", false},
                 {"JobID=1", "StartTime=2000010000 Nodes=g1,n2", false},
                 {"JobID=1", "StartTime=2000010000 Nodes=n[", false},
                 {"JobID=1", "StartTime=2000090000 Nodes=n[1-2]", true},
                 {"JobID=1", "StartTime=2000010000 Nodes=g1", true},
                 {"JobID=1", "StartTime=2000010000 Nodes=(null)", true},
                 {"JobID=1 Partition=main,gpu", "StartTime=2000010000 Nodes=g1", false},
                 {"JobID=1 ExcNodes=n2", "StartTime=2000010000 Nodes=n2", true},
                 {"JobID=1 ExcNodes=n2", "StartTime=2000010000 Nodes=n[1-2]", false},
                 {"JobID=1 ReqNodes=n1", "StartTime=2000010000 Nodes=n2", true},
                 {"JobID=1 ReqNodes=n2", "StartTime=2000010000 Nodes=n2", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) updates = g_string_new("");
        Site site = {.jobs = {{.fields = cases[i].job}},
                     .reservations = cases[i].reservation,
                     .updates = updates};
        g_autoptr(Home) home = fresh_home(i);
        g_autoptr(Advisor) advisor = open_on(home, &site, (AdvisorSetup){.sets_run_times = true});
        g_assert_true(advisor_cycle(advisor, NOW, NULL));
        g_test_message("%s; %s", cases[i].job, cases[i].reservation);
        g_assert_true((strstr(updates->str, "TimeMin=") != NULL) == cases[i].is_set);
    }
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static json_t *ask(Site *site, const char *const *ids)
{
    g_autoptr(GError) unlearned = NULL;
    json_t *etas = eta_read(&(Control){answer, site}, &(EtaRequest){(char **)ids, 1, false, NOW},
                            24 * HOUR, &unlearned, NULL);
    g_assert_true((unlearned != NULL) == site->has_no_sacct);
    return etas;
}

static double wait_of(const json_t *etas, size_t place)
{
    const json_t *start = json_object_get(json_array_get(etas, place), "start");
    return json_is_number(start) ? json_number_value(start) - NOW : NAN;
}

static const char *text_of(const json_t *etas, size_t place, const char *key)
{
    return json_string_value(json_object_get(json_array_get(etas, place), key));
}

#define FULL "JobID=1 State=RUNNING StartTime=2000000000 NumCPUs=8 NodeList=n[1-2]"

static void tasks_start_in_turns_of_whole_cores_and_within_their_limit(void)
{
    Site site = {.jobs = {{.fields = FULL " TimeLimit=0:10"},
                          {.fields = "JobID=15 ArrayJobID=15 ArrayTaskID=1-20"}}};
    g_autoptr(json_t) etas = ask(&site, WORDS("15_4", "15_5", "15_9", "15_21", "15"));
    g_assert_cmpfloat(wait_of(etas, 0), <=, 10);
    g_assert_cmpfloat_with_epsilon(wait_of(etas, 1) - wait_of(etas, 0), 60, 5);
    g_assert_cmpfloat_with_epsilon(wait_of(etas, 2) - wait_of(etas, 0), 120, 10);
    g_assert_null(text_of(etas, 3, "state"));
    g_assert_cmpfloat_with_epsilon(
        json_number_value(json_object_get(json_array_get(etas, 4), "end")) - NOW, 305, 25);
    site.jobs[1].fields = "JobID=15 ArrayJobID=15 ArrayTaskID=1-20%2";
    g_autoptr(json_t) limited = ask(&site, WORDS("15_1", "15_5"));
    g_assert_cmpfloat_with_epsilon(wait_of(limited, 1) - wait_of(limited, 0), 120, 10);
}

static void parts_start_together_and_other_partitions_do_not_count(void)
{
    Site site = {.jobs = {{.fields = FULL},
                          {.fields = "JobID=17 HetJobID=17"},
                          {.fields = "JobID=18 HetJobID=17 Partition=gpu Reason=None"},
                          {.fields = "JobID=19 Partition=gpu Reason=None"},
                          {.fields = "JobID=20 Reason=Dependency"},
                          {.fields = "JobID=21 UserID=2 Reason=JobHeldUser"}}};
    g_autoptr(json_t) etas = ask(&site, (const char *const[]){NULL});
    g_assert_cmpuint(json_array_size(etas), ==, 5);
    g_assert_cmpstr(text_of(etas, 2, "job"), ==, "17+1");
    g_assert_cmpfloat(wait_of(etas, 1), >, 30);
    g_assert_cmpfloat(wait_of(etas, 2), ==, wait_of(etas, 1));
    g_assert_cmpfloat(wait_of(etas, 3), ==, 0);
    g_assert_true(isnan(wait_of(etas, 4)));
    site.has_no_sacct = true;
    g_autoptr(json_t) parts = ask(&site, WORDS("17+1", "17+2"));
    g_assert_cmpfloat(wait_of(parts, 0), >, 3 * wait_of(etas, 1));
    g_assert_null(text_of(parts, 1, "state"));
}

static void a_job_that_slurm_keeps_waiting_beside_free_cpus_waits_for_an_end(void)
{
    Site site = {
        .jobs = {{.fields = "JobID=1 State=RUNNING StartTime=2000000000 NumCPUs=2 NodeList=n1"},
                 {.fields = "JobID=2 Reason=Resources"}}};
    g_autoptr(json_t) etas = ask(&site, WORDS("2"));
    g_assert_cmpfloat_with_epsilon(wait_of(etas, 0), 60, 5);
}

static void behind_private_jobs_it_gives_slurms_estimate_and_says_so(void)
{
    Site site = {.jobs = {{.fields = FULL}, {.fields = "JobID=2 StartTime=2000009000"}},
                 "PrivateData = jobs",
                 .allocated = 4};
    g_autoptr(json_t) seen = ask(&site, WORDS("2"));
    g_assert_cmpstr(text_of(seen, 0, "start_basis"), ==, "queue");
    site.jobs[0].is_hidden = true;
    g_autoptr(json_t) unseen = ask(&site, WORDS("2"));
    g_assert_cmpstr(text_of(unseen, 0, "start_basis"), ==, "slurm");
    g_assert_cmpfloat(wait_of(unseen, 0), ==, 9000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(short_jobs_get_more_within_the_bound_and_others_factors_stay);
    ADD_TEST(the_configuration_can_forbid_or_shorten_it);
    ADD_TEST(a_job_that_overruns_costs_its_user_the_head_start);
    ADD_TEST(an_overrun_is_remembered_after_a_restart);
    ADD_TEST(an_overdue_job_gets_half_of_the_bound);
    ADD_TEST(that_of_a_held_job_is_undone_unseen_and_a_refusal_is_told);
    ADD_TEST(a_journal_from_before_head_starts_keeps_its_changes_and_takes_them);
    ADD_TEST(only_a_reservation_that_a_job_could_reach_stops_its_time_min);
    ADD_TEST(tasks_start_in_turns_of_whole_cores_and_within_their_limit);
    ADD_TEST(parts_start_together_and_other_partitions_do_not_count);
    ADD_TEST(a_job_that_slurm_keeps_waiting_beside_free_cpus_waits_for_an_end);
    ADD_TEST(behind_private_jobs_it_gives_slurms_estimate_and_says_so);
    return g_test_run();
}
