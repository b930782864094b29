#include "check.h"

#include <gsl/gsl_statistics_double.h>

#include "core/published/tanno.h"
#include "core/runtime/offset.h"
#include "core/runtime/remaining.h"
#include "core/runtime/sharing.h"

#define PERIOD 0.2
#define NOW 1e9

static void similar_confidence_matches_the_worked_example(void)
{
    SimilarEstimate answer = similar_estimate((double[]){100, 110, 90, 105}, 4);
    g_assert_cmpfloat_with_epsilon(answer.confidence, 0.901624, 1e-6);
    g_assert_cmpfloat(answer.cpu_time, ==, 101.25);
    g_assert_cmpfloat(similar_estimate((double[]){7}, 1).confidence, ==, 0);
    g_assert_cmpfloat(similar_estimate((double[]){7, 7}, 2).confidence, ==, 1);
    g_assert_true(isnan(similar_estimate(NULL, 0).cpu_time));
}

static void the_cut_parts_new_runs_from_old_ones(void)
{
    g_assert_cmpuint(similar_cut((double[]){100, 104, 98, 10, 12}, 5), ==, 3);
    g_assert_cmpuint(similar_cut((double[]){5, 5, 5}, 3), ==, 3);
    g_assert_cmpuint(similar_cut((double[]){5}, 1), ==, 1);
}

/* One of the paper's four programs. */
typedef struct {
    int program;
    int argument;
    double seconds;
} TraceTask;

static TraceTask draw_task(GRand *random, int program)
{
    TraceTask task = {program, program ? 1 : g_rand_int_range(random, 1, 4), 0};
    double secret = g_rand_double(random);
    task.seconds = program == 0   ? 1.2 * task.argument
                   : program == 1 ? 2 + 2 * round(secret)
                                  : 2 + 2 * secret;
    task.seconds *= g_rand_double_range(random, 0.97, 1.03);
    return task;
}

static float memory_of(const TraceTask *task, double time)
{
    double steps = task->program == 2 ? 48 : 4,
           step = floor(fmod(2 * time / task->seconds, 1) * steps) + 1;
    return (float)(task->program == 0   ? 10
                   : task->program == 1 ? 20 * round(task->seconds / 2)
                                        : 1 + 48 * step / steps);
}

static double no_file(const char *directory G_GNUC_UNUSED, const char *path G_GNUC_UNUSED)
{
    return NAN;
}

static RunningProcess run_until(const TraceTask *task, double time, double phase)
{
    char number[] = {(char)('0' + task->argument), 0};
    RunningProcess process = {
        .so_far = {.run.signature = signature_of_command(WORDS("task", number), "/", no_file),
                   .arguments = task->argument,
                   .offset_miss = NAN}};
    for (int i = 0; PERIOD * (i + phase) < time; i++)
        running_process_sample(&process, (MemoryPoint){(float)(PERIOD * (i + phase)),
                                                       memory_of(task, PERIOD * (i + phase))});
    process.so_far.run.cpu_time = time;
    profile_add(&process.so_far.run.profile, time, 1);
    return process;
}

static void remember(GArray *runs, const TraceTask *task, GRand *random)
{
    Watched run = run_until(task, task->seconds, g_rand_double(random)).so_far;
    run.started = run.run.ended = NOW - 1000 + runs->len;
    g_array_prepend_vals(runs, &run, 1);
}

static WatchedRuns runs_of(const GArray *runs)
{
    return (WatchedRuns){(const Watched *)runs->data, runs->len};
}

static void each_method_picks_its_own_candidates(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Watched));
    const TraceTask history[] = {{1, 1, 4},   {1, 1, 4}, {1, 2, 4.4},
                                 {1, 1, 2.2}, {1, 2, 2}, {1, 2, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(history); i++)
        remember(runs, &history[i], random);
    RunningProcess process = run_until(&history[0], 1, 0.5);
    const double expected[] = {[ETA_NORMAL] = 6.2 / 3,
                               [ETA_ARGS] = 2.2,
                               [ETA_MEM] = 4.4,
                               [ETA_MEM_ARGS] = 4,
                               [ETA_SIMILAR] = 4};
    for (EtaPredictor method = ETA_NORMAL; method <= ETA_SIMILAR; method++)
        g_assert_cmpfloat_with_epsilon(
            similar_predict(method, &process, runs_of(runs), NOW).cpu_time, expected[method], 1e-9);
    process = run_until(&history[0], 4.2, 0.5);
    g_assert_cmpuint(similar_predict(ETA_NORMAL, &process, runs_of(runs), NOW).runs, ==, 1);
    g_assert_cmpuint(similar_predict(ETA_SIMILAR, &process, runs_of(runs), NOW + 100 * 86400).runs,
                     ==, 0);
}

static double median_of(GArray *values)
{
    return gsl_stats_median((double *)values->data, 1, values->len);
}

static void brim_beats_each_method_and_holds_its_range(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    GArray *errors[ETA_ALL];
    for (size_t i = 0; i < ETA_ALL; i++)
        errors[i] = g_array_new(false, false, sizeof(double));
    double held = 0;
    Learner learner;
    for (int series = 0; series < 60; series++) {
        g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Watched));
        learner_init(&learner);
        for (int run = 0; run < 16; run++) {
            TraceTask task = draw_task(random, series % 4);
            for (int request = 0; request < task.seconds && run; request++) {
                double used = g_rand_double_range(random, PERIOD, task.seconds),
                       left = task.seconds - used;
                RunningProcess process = run_until(&task, used, g_rand_double(random));
                Spread own =
                    remaining_predict(&learner, &process, runs_of(runs),
                                      similar_predict(ETA_SIMILAR, &process, runs_of(runs), NOW),
                                      NAN, 0.05, NOW)
                        .cpu_time;
                g_assert_true(own.low >= 0 && own.low <= own.middle && own.middle <= own.high);
                held += own.low <= left && left <= own.high;
                for (EtaPredictor method = ETA_NORMAL; method < ETA_ALL; method++) {
                    double whole =
                        method == ETA_BRIM
                            ? used + own.middle
                            : similar_predict(method, &process, runs_of(runs), NOW).cpu_time;
                    double error = fabs(whole / task.seconds - 1);
                    g_array_append_vals(errors[method], &error, !isnan(error));
                }
            }
            remember(runs, &task, random);
        }
    }
    double own = median_of(errors[ETA_BRIM]), cases = errors[ETA_BRIM]->len;
    assert_between(held / cases, 0.85, 0.99);
    for (size_t i = 0; i < ETA_ALL; i++) {
        g_assert_cmpfloat(own, <=, median_of(errors[i]));
        g_array_unref(errors[i]);
    }
}

static void without_history_only_a_file_gives_an_answer(void)
{
    RunningProcess process = run_until(&(TraceTask){0, 1, 10}, 2, 0.5);
    g_assert_true(isnan(remaining_predict(NULL, &process, (WatchedRuns){0},
                                          similar_estimate(NULL, 0), NAN, 0.05, NOW)
                            .cpu_time.middle));
    Spread left =
        remaining_predict(NULL, &process, (WatchedRuns){0}, similar_estimate(NULL, 0), 8, 0.05, NOW)
            .cpu_time;
    g_assert_true(left.low < 6 && left.middle == 8 && left.high > 10);
}

static void an_offset_counts_only_while_it_moves_forward(void)
{
    Offsets offsets = {0};
    offsets_add(&offsets, (OffsetSample){1, 1000, 100, 1, .age = 2});
    g_assert_true(isnan(offsets_left(&offsets, true)));
    offsets_add(&offsets, (OffsetSample){1, 1000, 200, 2, .age = 4});
    g_assert_cmpfloat_with_epsilon(offsets_left(&offsets, true), 8, 1e-9);
    g_assert_cmpfloat_with_epsilon(offsets_left(&offsets, false), 16, 1e-9);
    offsets_add(&offsets, (OffsetSample){1, 1000, 50, 3, .age = 6});
    g_assert_true(isnan(offsets_left(&offsets, true)));
    /* A second file: what came before it does not slow its pace. */
    offsets_add(&offsets, (OffsetSample){3, 1000, 100, 100, .age = 200});
    offsets_add(&offsets, (OffsetSample){3, 1000, 200, 101, .age = 202});
    g_assert_cmpfloat_with_epsilon(offsets_left(&offsets, true), 8, 1e-9);
}

static void time_stretches_until_competitors_end(void)
{
    Competitor four[] = {
        {10, 1, 1, 0.5, 0}, {20, 1, 1, 0.5, 0}, {30, 1, 1, 0.5, 0}, {40, 1, 1, 0.5, 0}};
    const double expected[] = {20, 35, 45, 55};
    for (int way = 0; way < 2; way++) {
        way ? similar_share_cores(four, 4, 2) : sharing_simulate(four, 4, 2, 0);
        for (size_t i = 0; i < 4; i++)
            g_assert_cmpfloat_with_epsilon(four[i].seconds, expected[i], 1e-9);
        g_assert_cmpfloat_with_epsilon(sharing_free_core(four, 4, 2), 45, 1e-9);
    }
    sharing_simulate(four, 4, 2, 1);
    g_assert_cmpfloat_with_epsilon(four[3].seconds, 80, 1e-9);

    /* Three threads beside one, and a light process that goes by its own use. */
    Competitor mixed[] = {
        {30, 3, 3, 1.4, 0}, {5, 1, 1, 0.5, 0}, {1, 0.1, 0.1, 0.1, 0}, {NAN, 0.01, 1, 0.01, 0}};
    similar_share_cores(mixed, 4, 2);
    g_assert_cmpfloat_with_epsilon(mixed[1].seconds, 10, 1e-9);
    g_assert_cmpfloat_with_epsilon(mixed[0].seconds, 17.5, 1e-9);
    g_assert_cmpfloat_with_epsilon(mixed[2].seconds, 10, 1e-9);
    g_assert_true(isnan(mixed[3].seconds));
}

static void shared_cores_do_no_more_work_than_they_can(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 300; round++) {
        Competitor all[12];
        size_t count = (size_t)g_rand_int_range(random, 1, 13);
        double cores = g_rand_double_range(random, 0.5, 8), work = 0, last = 0, longest = 0;
        for (size_t i = 0; i < count; i++) {
            all[i] = (Competitor){g_rand_double_range(random, 0, 100),
                                  g_rand_double_range(random, 0.1, 4),
                                  g_rand_double_range(random, 0.01, 4), 0, 0};
            work += all[i].cpu_time;
        }
        sharing_simulate(all, count, cores, 0);
        for (size_t i = 0; i < count; i++) {
            g_assert_cmpfloat(all[i].seconds, >=, all[i].cpu_time / all[i].demand - 1e-6);
            last = fmax(last, all[i].seconds);
            longest = fmax(longest, all[i].cpu_time / all[i].demand);
        }
        assert_between(last, work / cores - 1e-6, work / cores + longest + 1e-6);
    }
}

static void estimates_follow_news_without_jumping(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    double told = NAN;
    for (int second = 0; second < 900; second++) {
        double truth = 1000 - second + (second < 300 ? 0 : 200);
        double next =
            spread_steadied(spread_around(truth * g_rand_double_range(random, 0.85, 1.15), 0.3),
                            told, 1)
                .middle;
        if (second)
            g_assert_cmpfloat(fabs(next - (told - 1)), <, 0.02 * told);
        told = next;
    }
    assert_between(told, 285, 315);
}

static void a_full_memory_curve_keeps_its_shape(void)
{
    MemoryCurve curve = {0};
    for (int i = 0; i < 10000; i++)
        memory_curve_add(&curve, (MemoryPoint){(float)i, (float)(2 * i)});
    for (int i = 0; i < 9800; i += 97)
        g_assert_cmpfloat_with_epsilon(memory_curve_at(&curve, i), 2 * i, 400);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(similar_confidence_matches_the_worked_example);
    ADD_TEST(the_cut_parts_new_runs_from_old_ones);
    ADD_TEST(each_method_picks_its_own_candidates);
    ADD_TEST(brim_beats_each_method_and_holds_its_range);
    ADD_TEST(without_history_only_a_file_gives_an_answer);
    ADD_TEST(an_offset_counts_only_while_it_moves_forward);
    ADD_TEST(time_stretches_until_competitors_end);
    ADD_TEST(shared_cores_do_no_more_work_than_they_can);
    ADD_TEST(estimates_follow_news_without_jumping);
    ADD_TEST(a_full_memory_curve_keeps_its_shape);
    return g_test_run();
}
