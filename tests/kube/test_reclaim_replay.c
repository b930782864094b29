/* Traces played through the Kubernetes driver. */

#include "base/collector.h"
#include "check.h"
#include "drivers/kube/reclaim_replay.h"
#include "drivers/replay/peaks.h"

#define STEP 300.0
#define DAY 288
#define DAYS 6
#define TASKS 24

/* Services that follow the day, some with gaps, on three machines. From step change on, some have
 * ended and the others are busy. */
static Trace *services(int change)
{
    g_autoptr(Collector) collector = collector_new();
    for (int task = 0; task < TASKS; task++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(SEED + (guint)task);
        g_autofree char *id = g_strdup_printf("t%d", task),
                        *machine = g_strdup_printf("m%d", task % 3);
        for (int step = 0; step < (task % 4 ? DAYS * DAY : MIN(change, DAYS * DAY)); step++) {
            UsageSample sample = usage_sample_blank();
            sample.task = id;
            sample.machine = machine;
            sample.time = STEP * step;
            sample.request = 4;
            sample.cpu = step >= change
                             ? 4
                             : g_rand_double(random) * (0.8 + 0.7 * sin(2 * G_PI * step / DAY));
            if (task % 8 || step % DAY < 100 || step % DAY > 110)
                collector_add(collector, &sample);
        }
    }
    return collector_finish(collector, STEP);
}

static void no_offer_sees_its_future(void)
{
    const int change = 3 * DAY + 105;
    ReclaimRules rules = reclaim_default_rules();
    g_autoptr(Trace) trace = services(G_MAXINT), altered = services(change);
    g_autoptr(GArray) first = g_array_new(false, false, sizeof(PeakDecision)),
                      second = g_array_new(false, false, sizeof(PeakDecision));
    g_auto(ReclaimReplay) calm = reclaim_replay(trace, &rules, NULL, first);
    g_auto(ReclaimReplay) surprised = reclaim_replay(altered, &rules, NULL, second);
    for (guint i = 0; i < 3 * (change + 1); i++) {
        const PeakDecision *one = &g_array_index(first, PeakDecision, i),
                           *other = &g_array_index(second, PeakDecision, i);
        g_assert_cmpfloat(one->time, ==, other->time);
        g_assert_cmpint(one->peak == other->peak, ==, one->time < change * STEP);
    }
    g_assert_cmpfloat(calm.scores[RECLAIM_BY_BRIM].violation_rate, <=, rules.risk);
    /* The rise is within the horizon of one of the four days that are scored. */
    assert_between(surprised.scores[RECLAIM_BY_BRIM].violation_rate, 0.24, 0.26);
    g_assert_cmpfloat(surprised.scores[RECLAIM_BY_ORACLE].violation_rate, ==, 0);
}

static void cores_that_nobody_requested_are_not_reclaimed(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_autoptr(Trace) trace = services(G_MAXINT);
    g_auto(ReclaimReplay) full = reclaim_replay(trace, &rules, NULL, NULL);
    g_auto(ReclaimReplay) roomy = reclaim_replay(trace, &rules, (double[]){64, NAN, 64}, NULL);
    const ReclaimScore *tight = &full.scores[RECLAIM_BY_BRIM],
                       *wide = &roomy.scores[RECLAIM_BY_BRIM];
    assert_between(tight->share, 0.4, full.scores[RECLAIM_BY_ORACLE].share);
    g_assert_cmpfloat_with_epsilon(wide->reclaimed, tight->reclaimed, 2);
    g_assert_cmpfloat_with_epsilon(wide->offered, tight->offered + 64, 2);
    g_assert_cmpfloat_with_epsilon(full.scores[RECLAIM_BY_SHARE].share, 0.6, 1e-9);
    const ReclaimScore *rule = &full.scores[RECLAIM_BY_KOORDINATOR];
    g_assert_cmpfloat_with_epsilon(rule->offered, 0.6 * 96 - rule->used, 1e-6);
    const ReclaimedNode *node = &g_array_index(roomy.nodes, ReclaimedNode, 1);
    g_assert_cmpstr(node->last.name, ==, "m1");
    g_assert_cmpfloat(node->last.capacity, ==, 32);
    g_assert_cmpfloat(node->scores[RECLAIM_BY_BRIM].points, ==, (DAYS - 2) * DAY);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(no_offer_sees_its_future);
    ADD_TEST(cores_that_nobody_requested_are_not_reclaimed);
    return g_test_run();
}
