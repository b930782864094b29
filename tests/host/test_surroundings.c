#include <sys/resource.h>

#include "check.h"
#include "io/host/surroundings.h"

static Surroundings plain(void)
{
    Surroundings own = surroundings_of_self();
    own.limited_by = g_new0(char *, 2);
    own.boot = g_strdup("first");
    return own;
}

static void set(char **member, const char *text)
{
    g_free(*member);
    *member = g_strdup(text);
}

static void a_spawner_may_only_be_as_good_or_better(void)
{
    g_auto(Surroundings) wanted = plain();
    g_auto(Surroundings) offered = plain();
    g_assert_null(surroundings_obstacle(&offered, &wanted));
    set(&offered.hard_limits[RLIMIT_NPROC], "90000");
    set(&wanted.hard_limits[RLIMIT_NPROC], "90017");
    set(&wanted.hard_limits[RLIMIT_FSIZE], "100");
    set(&wanted.cgroup, "0::/another-session.scope\n");
    wanted.nice = offered.nice + 1;
    g_assert_null(surroundings_obstacle(&offered, &wanted));
    g_assert_cmpstr(surroundings_obstacle(&wanted, &offered), ==, "limits");
    set(&wanted.namespaces, "others");
    g_assert_cmpstr(surroundings_obstacle(&offered, &wanted), ==, "namespaces");
    set(&offered.boot, "second");
    g_assert_null(surroundings_obstacle(&offered, &wanted));
    set(&wanted.limited_by[0], "/sys/fs/cgroup/small");
    g_assert_cmpstr(surroundings_obstacle(&offered, &wanted), ==, "cgroup limits");
    set(&wanted.groups, "12345");
    g_assert_cmpstr(surroundings_obstacle(&offered, &wanted), ==, "groups");
}

static void no_two_callers_are_each_freer_than_the_other(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    int unequal = 0;
    for (int round = 0; round < 300; round++) {
        Surroundings pair[] = {plain(), plain()};
        for (size_t i = 0; i < 2; i++) {
            set(&pair[i].hard_limits[g_rand_int_range(random, 0, RLIM_NLIMITS)], "100");
            set(&pair[i].limited_by[0], g_rand_boolean(random) ? "/small" : NULL);
            pair[i].nice = g_rand_int_range(random, 0, 2);
            pair[i].is_idle = g_rand_boolean(random);
        }
        int freer =
            surroundings_are_freer(&pair[0], &pair[1]) + surroundings_are_freer(&pair[1], &pair[0]);
        g_assert_cmpint(freer, <=, 1);
        unequal += freer;
        surroundings_clear(&pair[0]);
        surroundings_clear(&pair[1]);
    }
    g_assert_cmpint(unequal, >, 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_spawner_may_only_be_as_good_or_better);
    ADD_TEST(no_two_callers_are_each_freer_than_the_other);
    return g_test_run();
}
