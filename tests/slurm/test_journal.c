/* The advisor against a controller that does as it is told, or does not. */

#include "check.h"

#include "host/clock.h"
#include "learn/stores.h"
#include "slurm/advisor.h"
#include "store/journal.h"

typedef struct {
    const char *option;
    const char *partition;
    const char *required;
    const char *time_min;
    bool obeys;
    int updates;
} Controller;

static GString *answer(const char *const *argv, void *data, GError **error G_GNUC_UNUSED)
{
    Controller *slurm = data;
    g_autofree char *line = g_strjoinv(" ", (char **)argv);
    GString *out = g_string_new("");
    if (strstr(line, "show config"))
        g_string_printf(
            out,
            "SLURM_VERSION = 24.11.5\nSchedulerType = sched/backfill\nSchedulerParameters = %s\n"
            "AccountingStorageType = accounting_storage/slurmdbd\n",
            slurm->option);
    if (g_str_equal(*argv, "squeue")) {
        const char *start = strchr(line, '\x1f');
        g_autofree char *mark = g_strndup(start, strcspn(start, ","));
        g_string_printf(out,
                        "7|7|N/A|PENDING|0|root|%s||1|1|cpu=1|30:00|%s|Resources|1|1|N/A|OK|N/A|N/"
                        "A|N/A|N/A|%s|(null)|(null)|(null)|N/A|N/A||x|\n",
                        slurm->partition, slurm->time_min, slurm->required);
        g_string_replace(out, "|", mark, 0);
    }
    slurm->updates += strstr(line, " update ") != NULL;
    if (slurm->obeys && strstr(line, "JobId=7 TimeMin=0"))
        slurm->time_min = "0:00";
    if (slurm->obeys && strstr(line, "JobId=7 ReqNodeList= Partition=main")) {
        slurm->partition = "main";
        slurm->required = "";
    }
    return out;
}

static void say(const char *text)
{
    g_test_message("%s", text);
}

/* As a crash leaves it. */
static Home *home_with(Change change)
{
    g_autofree char *path = scratch_file("home", NULL);
    g_setenv("BRIM_HOME", path, true);
    Home *home = home_open(NULL);
    g_autoptr(Store) store = stores_open(home, STORE_SLURM, STORE_WRITER, 0, NULL);
    store_add_change(store, &change);
    g_assert_true(store_check(store, NULL));
    return home;
}

static Advisor *advisor_for(Home *home, Controller *slurm)
{
    return advisor_open(
        home,
        &(AdvisorSetup){{answer, slurm}, true, .over = "over", .rules.risk = 0.01, .say = say},
        NULL);
}

static void time_min_goes_as_soon_as_it_would_kill(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_TIME_MIN, CHANGE_INTENDED, "7", "0", "2", ""});
    Controller slurm = {"time_min_as_soft_limit", "main", "", "2:00", true, 0};
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm);
    g_assert_true(advisor_cycle(advisor, clock_unix(), NULL));
    g_assert_cmpint(slurm.updates, ==, 0);
    slurm.option = "bf_continue";
    g_assert_true(advisor_cycle(advisor, clock_unix(), NULL));
    g_assert_cmpstr(slurm.time_min, ==, "0:00");
}

static void what_a_user_has_changed_since_is_left_alone(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_TIME_MIN, CHANGE_APPLIED, "7", "0", "2", ""});
    Controller slurm = {"", "main", "", "9:00", true, 0};
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm);
    Undone undone;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpint(slurm.updates, ==, 0);
}

static void half_a_move_is_undone_whatever_its_partition_and_a_refusal_is_told(void)
{
    g_autoptr(Home) home =
        home_with((Change){0, 1, CHANGE_MOVE, CHANGE_INTENDED, "7", "main", "n1", ""});
    Controller slurm = {"", "extra", "", "0:00", false, 0};
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm);
    Undone undone;
    g_autoptr(GError) error = NULL;
    g_assert_false(advisor_undo(advisor, &undone, &error));
    assert_refused(&error, "still holds 1");
    slurm.obeys = true;
    g_assert_true(advisor_undo(advisor, &undone, NULL));
    g_assert_cmpstr(slurm.partition, ==, "main");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(time_min_goes_as_soon_as_it_would_kill);
    ADD_TEST(what_a_user_has_changed_since_is_left_alone);
    ADD_TEST(half_a_move_is_undone_whatever_its_partition_and_a_refusal_is_told);
    return g_test_run();
}
