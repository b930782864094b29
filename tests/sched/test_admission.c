#include "check.h"
#include "core/sched/backfill.h"
#include "core/sched/plan.h"

#define JOBS 60

static const Room two_cores = {.cores = 2, .margin = 0.05, .risk = 0.01, .memory = 100};

static Load load_of(int64_t job, double cores, double seconds)
{
    Load load = {.job = job, .cores = cores, .seconds = seconds};
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        load.forecast.cores[horizon] = mixture_constant(cores);
    return load;
}

/* How many copies start, and what holds the next. */
static size_t fill(Room room, Load load, Hold expected)
{
    Load copies[JOBS];
    const Load *running[JOBS];
    size_t count = 0;
    Verdict verdict = {0};
    for (; count < JOBS && !(verdict = admission_check(&room, (Loads){running, count}, &load)).hold;
         count++) {
        copies[count] = load;
        running[count] = &copies[count];
    }
    g_assert_cmpint(verdict.hold, ==, expected);
    return count;
}

static void jobs_fill_what_others_leave(void)
{
    Room room = two_cores;
    g_assert_cmpint(fill(room, load_of(1, 1, 1), HOLD_CPU), ==, 2);
    g_assert_cmpint(fill(room, load_of(1, 0.25, 1), HOLD_CPU), ==, 8);
    g_assert_cmpint(fill(room, load_of(1, 16, 1), HOLD_CPU), ==, 1);
    room.others = 1;
    g_assert_cmpint(fill(room, load_of(1, 0.25, 1), HOLD_CPU), ==, 4);
    room.others = 5;
    g_assert_cmpint(fill(room, load_of(1, 1, 1), HOLD_CPU), ==, 1);
}

static void a_higher_risk_admits_more(void)
{
    Load bursty = load_of(1, 0.1, 1);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        bursty.forecast.cores[horizon] =
            (Mixture){.quota = 1, .p_zero = 0.9, .p_full = 0.1, .alpha = 1};
    Room room = two_cores;
    /* P(3 or more of n are on) passes 1% at 6, and 10% at 12. */
    g_assert_cmpint(fill(room, bursty, HOLD_CPU), ==, 5);
    room.risk = 0.1;
    g_assert_cmpint(fill(room, bursty, HOLD_CPU), ==, 11);
}

static void other_limits_bind_too(void)
{
    Room room = two_cores;
    Load load = load_of(1, 0.01, 1);
    load.memory = 30;
    g_assert_cmpint(fill(room, load, HOLD_MEMORY), ==, 3);
    room.resources[1] = 5;
    load.resources[1] = 2;
    g_assert_cmpint(fill(room, load, HOLD_RESOURCE), ==, 2);
    room.memory_pressure = 0.5;
    g_assert_cmpint(fill(room, load, HOLD_MEMORY_PRESSURE), ==, 1);
    room = (Room){.cores = 64, .margin = 0.05, .risk = 0.01, .others = 1, .rivals = 1};
    g_assert_cmpint(fill(room, load_of(1, 2, 1), HOLD_RIVAL), ==, 16);
}

static void queueing_for_cores_frees_a_little_but_never_a_whole_core(void)
{
    Room room = two_cores;
    for (int step = 0; step < 10; step++)
        contention_observe(&room.contention, 1.3);
    g_assert_cmpint(fill(room, load_of(1, 0.25, 1), HOLD_CONTENTION), ==, 7);
    g_assert_cmpint(fill(room, load_of(1, 1, 1), HOLD_CPU), ==, 2);
}

static void background_jobs_count_only_for_each_other(void)
{
    Load back = load_of(1, 2, 1), front = load_of(2, 2, 1);
    back.background = true;
    g_assert_cmpint(admission_check(&two_cores, (Loads){(const Load *[]){&back}, 1}, &front).hold,
                    ==, HOLD_NONE);
    g_assert_cmpint(admission_check(&two_cores, (Loads){(const Load *[]){&front}, 1}, &back).hold,
                    ==, HOLD_CPU);
}

static void a_job_passes_only_if_it_ends_first_or_fits_beside(void)
{
    Load first = load_of(1, 1, 10), head = load_of(2, 2, 5);
    g_autoptr(Reservation) reservation =
        reservation_new(&two_cores, (Loads){(const Load *[]){&first}, 1}, &head);
    g_assert_cmpfloat(reservation_start(reservation), ==, 10);
    const Load later[] = {load_of(3, 1, 9), load_of(4, 1, 11), load_of(5, 0.05, INFINITY)};
    g_assert_cmpint(reservation_pass(reservation, &later[0]), ==, PASS_ENDS_FIRST);
    g_assert_cmpint(reservation_pass(reservation, &later[1]), ==, PASS_REFUSED);
    g_assert_cmpint(reservation_pass(reservation, &later[2]), ==, PASS_FITS_BESIDE);
}

typedef struct {
    Load loads[JOBS];
    int start[JOBS];
    double promised[JOBS];
    int passes;
} Simulation;

static void simulate_second(Simulation *sim, int now)
{
    const Room room = {.cores = 8, .risk = 0.01};
    const Load *running[JOBS];
    size_t count = 0;
    for (int i = 0; i < JOBS; i++)
        if (sim->start[i] >= 0 && --sim->loads[i].seconds > 0)
            running[count++] = &sim->loads[i];
    for (int i = 0, head = -1; i < JOBS; i++) {
        if (sim->start[i] >= 0)
            continue;
        Loads loads = {running, count};
        bool fits = !admission_check(&room, loads, &sim->loads[i]).hold;
        head = head < 0 && !fits ? i : head;
        g_autoptr(Reservation) held =
            head < 0 ? NULL : reservation_new(&room, loads, &sim->loads[head]);
        if (head == i)
            sim->promised[i] = fmin(sim->promised[i], now + reservation_start(held));
        if (fits && (!held || reservation_pass(held, &sim->loads[i]))) {
            sim->passes += held != NULL;
            sim->start[i] = now;
            running[count++] = &sim->loads[i];
        }
    }
}

static void with_true_run_times_no_reservation_is_broken(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 10; round++) {
        Simulation sim = {0};
        for (int i = 0; i < JOBS; i++) {
            sim.loads[i] =
                load_of(i + 1, g_rand_int_range(random, 1, 9), g_rand_int_range(random, 1, 12));
            sim.start[i] = -1;
            sim.promised[i] = INFINITY;
        }
        for (int now = 0; now < 12 * JOBS; now++)
            simulate_second(&sim, now);
        for (int i = 0; i < JOBS; i++)
            assert_between(sim.start[i], 0, sim.promised[i]);
        g_assert_cmpint(sim.passes, >, 5);
    }
}

static void a_foreign_load_takes_room_until_it_ends(void)
{
    Room room = {.cores = 2, .margin = 0.05, .risk = 0.01, .memory = 1, .memory_pressure = 1};
    Load job = {.job = 1, .cores = 1, .seconds = 100};
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++)
        job.forecast.cores[horizon] = mixture_constant(1);
    Load foreign = job, other = job, next = job;
    foreign.foreign = other.foreign = true;
    foreign.seconds = 30;
    next.job = 2;
    /* One job runs, however much others take. */
    g_assert_cmpint(
        admission_check(&room, (Loads){(const Load *[]){&foreign, &other}, 2}, &job).hold, ==,
        HOLD_NONE);
    room.memory_pressure = 0;
    Loads running = {(const Load *[]){&job, &foreign}, 2};
    g_assert_cmpint(admission_check(&room, running, &next).hold, ==, HOLD_CPU);
    g_autoptr(Reservation) reservation = reservation_new(&room, running, &next);
    g_assert_cmpfloat(reservation_start(reservation), ==, 30);

    Planned plan[] = {{30, 0.5, .foreign = true}, {100, .share = 0.5}, {100, .share = 0.5}};
    plan_starts(plan, 3, 1);
    g_assert_cmpfloat(plan[1].start, ==, 0);
    g_assert_cmpfloat(plan[2].start, ==, 30);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_fill_what_others_leave);
    ADD_TEST(a_higher_risk_admits_more);
    ADD_TEST(other_limits_bind_too);
    ADD_TEST(queueing_for_cores_frees_a_little_but_never_a_whole_core);
    ADD_TEST(background_jobs_count_only_for_each_other);
    ADD_TEST(a_job_passes_only_if_it_ends_first_or_fits_beside);
    ADD_TEST(with_true_run_times_no_reservation_is_broken);
    ADD_TEST(a_foreign_load_takes_room_until_it_ends);
    return g_test_run();
}
