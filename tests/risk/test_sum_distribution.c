#include "check.h"
#include "core/published/verin_sampler.h"
#include "core/risk/sum_distribution.h"

#define MOST_TASKS 400
#define CELLS_A_CORE 400

static double tail_probability(const Mixture *tasks, size_t count, double capacity)
{
    SumDistribution total;
    sum_fill(&total, tasks, count, capacity);
    return sum_above(&total, capacity);
}

static Mixture published(double quota, double zero, double full, double mu, double alpha)
{
    return (Mixture){.quota = quota, .p_zero = zero, .p_full = full, .mu = mu, .alpha = alpha};
}

static Mixture random_task(GRand *random)
{
    double zero = pow(g_rand_double(random), 4) / 2, full = pow(g_rand_double(random), 4) / 2;
    double quota = g_rand_int_range(random, 1, 9) / 8.0, mu = g_rand_double(random);
    return published(quota, zero, full, mu, exp(g_rand_double_range(random, 0, 4)));
}

/* Plain convolution on a fine grid. Entry i is P(sum > (i + 0.5) cells). */
static double *brute_tails(const Mixture *tasks, size_t count, size_t *cells)
{
    size_t size = count * CELLS_A_CORE + 2, used = 1;
    double *mass = g_new0(double, size);
    mass[0] = 1;
    for (const Mixture *task = tasks; task < tasks + count; task++) {
        size_t width = (size_t)(task->quota * CELLS_A_CORE);
        double kernel[CELLS_A_CORE + 1], total = 0, *next = g_new0(double, size);
        for (size_t k = 0; k <= width; k++)
            total += kernel[k] = exp(-task->alpha * fabs((double)k / (double)width - task->mu)) /
                                 (k % width ? 1 : 2);
        for (size_t k = 0; k <= width; k++) {
            double p = kernel[k] / total * (1 - task->p_zero - task->p_full) +
                       (k ? 0 : task->p_zero) + (k < width ? 0 : task->p_full);
            for (size_t i = 0; i < used; i++)
                next[i + k] += p * mass[i];
        }
        g_free(mass);
        mass = next;
        used += width;
    }
    double above = 0;
    for (size_t i = used; i-- > 0;) {
        double here = mass[i];
        mass[i] = above;
        above += here;
    }
    *cells = used;
    return mass;
}

static void it_agrees_with_plain_convolution_far_into_the_tail(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    const size_t counts[] = {1, 2, 3, 5, 8, 13, 19, 20, 30, 60};
    for (size_t round = 0; round < 3 * G_N_ELEMENTS(counts); round++) {
        size_t count = counts[round % G_N_ELEMENTS(counts)], cells;
        Mixture tasks[MOST_TASKS];
        for (size_t i = 0; i < count; i++)
            tasks[i] = random_task(random);
        g_autofree double *truth = brute_tails(tasks, count, &cells);
        /* Midway between the sums that atoms can make, where the truth does not jump. */
        for (size_t at = CELLS_A_CORE / 16; at < cells && truth[at] > 1e-7;
             at += CELLS_A_CORE / 8) {
            double estimate = tail_probability(tasks, count, ((double)at + 0.5) / CELLS_A_CORE);
            assert_between(estimate / truth[at], 1 / 1.25, 1.25);
        }
    }
}

static void whole_cores_fill_a_machine_exactly(void)
{
    Mixture tasks[] = {mixture_constant(1), mixture_constant(1), mixture_constant(0.2)};
    g_assert_cmpfloat(tail_probability(tasks, 2, 2), ==, 0);
    g_assert_cmpfloat(tail_probability(tasks, 3, 2.1), ==, 1);
    g_assert_cmpfloat(tail_probability(tasks, 0, 0), ==, 0);
    g_assert_cmpfloat(tail_probability(tasks, 1, -1), ==, 1);
}

static void on_and_off_tasks_are_binomial(void)
{
    Mixture tasks[MOST_TASKS];
    for (size_t i = 0; i < MOST_TASKS; i++)
        tasks[i] = published(1, 0.9, 0.1, 0, MIXTURE_MAX_ALPHA);
    const size_t counts[] = {3, 12, 40, 400}, cores[] = {2, 4, 10, 56};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        double n = (double)counts[i], truth = 0;
        for (size_t on = cores[i] + 1; on <= counts[i]; on++) {
            double k = (double)on;
            truth += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(0.1) +
                         (n - k) * log(0.9));
        }
        assert_between(tail_probability(tasks, counts[i], (double)cores[i] + 0.5) / truth, 0.75,
                       1.3);
    }
}

static void extreme_tasks_still_give_a_probability(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    const double alphas[] = {MIXTURE_MIN_ALPHA, 50, MIXTURE_MAX_ALPHA}, shares[] = {0, 1e-6, 0.5};
    for (int round = 0; round < 1500; round++) {
        Mixture tasks[MOST_TASKS];
        size_t count = (size_t)g_rand_int_range(random, 1, 50);
        double mean = 0, variance = 0;
        for (size_t i = 0; i < count; i++) {
            tasks[i] = i && round % 2 ? tasks[0]
                                      : published(exp(g_rand_double_range(random, -7, 4)),
                                                  shares[g_rand_int_range(random, 0, 3)],
                                                  shares[g_rand_int_range(random, 0, 3)],
                                                  g_rand_int_range(random, 0, 5) / 4.0,
                                                  alphas[g_rand_int_range(random, 0, 3)]);
            mean += mixture_mean(&tasks[i]);
            variance += mixture_variance(&tasks[i]);
        }
        /* Cantelli's inequality leaves at most a tenth beyond three deviations. */
        double reach = 3 * sqrt(variance) + 0.05 * mean;
        assert_between(tail_probability(tasks, count, mean + reach), 0, 0.15);
        assert_between(tail_probability(tasks, count, mean - reach), 0.85, 1);
    }
}

static void the_sampler_agrees_where_it_has_enough_draws(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree Sampler *sampler = g_new(Sampler, 1);
    for (int round = 0; round < 10; round++) {
        Mixture tasks[12];
        sampler_init(sampler, 12);
        for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++) {
            tasks[i] = random_task(random);
            sampler_add(sampler, &tasks[i], random);
        }
        assert_between(tail_probability(tasks, 12, sampler_point(sampler, 0.02)), 0.012, 0.026);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(it_agrees_with_plain_convolution_far_into_the_tail);
    ADD_TEST(whole_cores_fill_a_machine_exactly);
    ADD_TEST(on_and_off_tasks_are_binomial);
    ADD_TEST(extreme_tasks_still_give_a_probability);
    ADD_TEST(the_sampler_agrees_where_it_has_enough_draws);
    return g_test_run();
}
