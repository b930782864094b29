/* The rule for writes, against a scheduler that sees late and binds later still. */

#include "check.h"
#include "drivers/kube/offer_rule.h"

#define TICK 0.1
#define MOST_PODS 4000

typedef enum {
    WAITING,
    BINDING,
    BOUND,
    ENDED
} Phase;

typedef struct {
    int64_t size;
    int until; /* the tick at which the scheduler sees it, it is bound, or it ends */
    Phase phase;
} Pod;

typedef struct {
    GRand *random;
    Pod pods[MOST_PODS];
    int64_t past[8]; /* what was published, by tick */
    int64_t published;
    int64_t spare;
    int count;
    int tick;
    int lag; /* of the scheduler's view */
    int waited_at;
    int disturbed_at;
    int actions[OFFER_KEEP + 1];
} World;

static int64_t sum_of(const World *world, Phase phase)
{
    int64_t sum = 0;
    for (int i = 0; i < world->count; i++)
        sum += world->pods[i].phase == phase ? world->pods[i].size : 0;
    return sum;
}

static void add_pods(World *world, int count)
{
    while (count-- && world->count < MOST_PODS)
        world->pods[world->count++] = (Pod){100 * (int64_t)g_rand_int_range(world->random, 1, 10),
                                            world->tick + world->lag, WAITING};
}

static void run_cluster(World *world)
{
    int64_t room = world->past[(world->tick + 8 - world->lag) % 8] - sum_of(world, BINDING) -
                   sum_of(world, BOUND);
    for (Pod *pod = world->pods; pod < world->pods + world->count; pod++) {
        if (pod->phase <= BINDING)
            world->waited_at = world->tick;
        if (pod->phase == ENDED || pod->until > world->tick ||
            (pod->phase == WAITING && pod->size > room))
            continue;
        room -= pod->phase == WAITING ? pod->size : 0;
        world->disturbed_at = pod->phase == BINDING ? world->tick : world->disturbed_at;
        pod->until =
            world->tick + g_rand_int_range(world->random, 1, pod->phase == WAITING ? 20 : 300);
        pod->phase++;
    }
}

static void run_tick(World *world)
{
    world->tick++;
    run_cluster(world);
    int64_t in_use = sum_of(world, BOUND);
    g_assert_true(world->published < 0 || world->published >= in_use);
    OfferStep step = offer_next_step(
        &(OfferState){world->published, MAX(world->spare, in_use), in_use,
                      TICK * (world->tick - world->disturbed_at),
                      TICK * (world->tick - world->waited_at), .is_over = in_use > world->spare});
    world->actions[step.action]++;
    world->disturbed_at = step.action == OFFER_KEEP ? world->disturbed_at : world->tick;
    world->past[world->tick % 8] = world->published = step.amount;
}

static World *world_new(GRand *random)
{
    World *world = g_new0(World, 1);
    world->random = random;
    world->lag = g_rand_int_range(random, 1, 8);
    world->published = -1;
    world->waited_at = -1000;
    return world;
}

static void the_resource_is_never_below_what_is_bound(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int lowered = 0, withdrawn = 0;
    for (int round = 0; round < 20; round++) {
        g_autofree World *world = world_new(random);
        for (int i = 0; i < 5000; i++) {
            if (!g_rand_int_range(random, 0, 30))
                world->spare = g_rand_int_range(random, 0, 8000);
            if (!g_rand_int_range(random, 0, 300))
                add_pods(world, g_rand_int_range(random, 1, 15));
            run_tick(world);
        }
        for (world->spare = 3000;
             sum_of(world, WAITING) + sum_of(world, BINDING) + sum_of(world, BOUND);) {
            run_tick(world);
            g_assert_cmpint(world->tick, <, 30000);
        }
        for (int i = 0; i < 50; i++)
            run_tick(world);
        g_assert_cmpint(world->published, ==, 3000);
        lowered += world->actions[OFFER_LOWER];
        withdrawn += world->actions[OFFER_WITHDRAW];
    }
    g_assert_cmpint(lowered, >, 100);
    g_assert_cmpint(withdrawn, >, 100);
}

static void a_backlog_does_not_refill_a_node_with_nothing_to_spare(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree World *world = world_new(random);
    world->spare = 8000;
    add_pods(world, 300);
    while (sum_of(world, BOUND) < 7000)
        run_tick(world);
    world->spare = 0;
    for (int i = 0; i < 30; i++)
        run_tick(world);
    int64_t waiting = sum_of(world, WAITING);
    for (int i = 0; i < 1000; i++)
        run_tick(world);
    g_assert_cmpint(sum_of(world, WAITING), ==, waiting);
    g_assert_cmpint(sum_of(world, BOUND), ==, 0);
    g_assert_cmpint(world->published, ==, 0);
}

static void a_pod_that_was_bound_by_hand_is_covered_at_once(void)
{
    OfferStep step = offer_next_step(&(OfferState){1000, 1000, 1500, 0, INFINITY, .is_over = true});
    g_assert_cmpint(step.action, ==, OFFER_REPAIR);
    g_assert_cmpint(step.amount, ==, 1500);
}

static void nothing_is_offered_blindly(void)
{
    OfferState state = {1000, 2000, 500, INFINITY, INFINITY, .is_blind = true};
    g_assert_cmpint(offer_next_step(&state).action, ==, OFFER_WITHDRAW);
    state.published = -1;
    g_assert_cmpint(offer_next_step(&state).action, ==, OFFER_KEEP);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_resource_is_never_below_what_is_bound);
    ADD_TEST(a_backlog_does_not_refill_a_node_with_nothing_to_spare);
    ADD_TEST(a_pod_that_was_bound_by_hand_is_covered_at_once);
    ADD_TEST(nothing_is_offered_blindly);
    return g_test_run();
}
