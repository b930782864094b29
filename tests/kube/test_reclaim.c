/* What nodes offer, and what the extender answers. */

#include "check.h"
#include "drivers/kube/reclaim_model.h"
#include "kube/world.h"

#define HOUR 3600.0
#define DAY 86400.0
#define STEP 300.0

static const char *const names[] = {"a", "b", "c", "d"};

static ReclaimNode node_of(const World *world, const char *name)
{
    ReclaimNode node;
    g_assert_true(reclaim_node(world->reclaim, world->now, name, &node));
    return node;
}

static ReclaimNode publish(const World *world, const char *name)
{
    reclaim_published(world->reclaim, name, node_of(world, name).offer);
    return node_of(world, name);
}

static WorldPod *service(const World *world, const char *node, double request, double cores)
{
    return world_bind(world, world_pod(world, node, request, false), node, cores);
}

/* Nodes of 16 cores that are full by requests, and use 2. The first pods are theirs, 8 on each. */
static World idle_cluster_by(const ReclaimRules *rules, ReclaimModel *model, size_t nodes)
{
    World world = world_new(rules, model);
    for (size_t i = 0; i < nodes; i++) {
        world_node(&world, names[i], 16, 1000 * GIB);
        for (int pod = 0; pod < 8; pod++)
            service(&world, names[i], 2, 0.25);
    }
    world_run(&world, 3 * HOUR, STEP);
    return world;
}

static World idle_cluster(size_t nodes)
{
    ReclaimRules rules = reclaim_default_rules();
    return idle_cluster_by(&rules, NULL, nodes);
}

static WorldPod *pod_at(const World *world, guint place)
{
    return world->pods->pdata[place];
}

/* Why the first node refuses; NULL if it does not. */
static const char *ask(const World *world, const WorldPod *pod)
{
    const char *reason;
    reclaim_filter(world->reclaim, world->now, pod->pod, names, 1, &reason);
    return reason;
}

static void pods_count_at_their_requests_until_they_are_warm(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_auto(World) world = world_new(&rules, NULL);
    world_node(&world, "a", 16, 64 * GIB);
    service(&world, "a", 12, 1);
    world_run(&world, 2 * HOUR - STEP, STEP);
    g_assert_cmpint(node_of(&world, "a").offer, ==, 4000);
    g_assert_cmpint(node_of(&world, "a").warming_pods, ==, 1);
    world_run(&world, STEP, STEP);
    ReclaimNode node = node_of(&world, "a");
    assert_between(node.offer, 11000, 14000);
    assert_between(node.peak, 2, 16 - (double)node.offer / 1000);
    g_assert_cmpfloat(node.used, ==, 1);
    g_assert_cmpint(node.warming_pods, ==, 0);
}

static void a_peak_counts_for_a_week(void)
{
    g_auto(World) world = idle_cluster(1);
    int64_t idle = node_of(&world, "a").offer;
    for (int step = 0; step < 2; step++) {
        for (guint i = 0; i < 4; i++)
            pod_at(&world, i)->cores = step ? 0.25 : 2;
        world_run(&world, STEP, STEP);
    }
    world_run(&world, 6.9 * DAY, STEP);
    g_assert_cmpint(node_of(&world, "a").offer, <=, 7000);
    world_run(&world, 0.2 * DAY, STEP);
    g_assert_cmpint(node_of(&world, "a").offer, >=, idle);
}

static void a_new_pod_counts_at_once_and_as_its_like(void)
{
    g_auto(World) world = idle_cluster(1);
    double before = node_of(&world, "a").peak;
    WorldPod *replica = service(&world, "a", 2, NAN);
    g_assert_cmpfloat_with_epsilon(node_of(&world, "a").peak, before + 0.25, 1e-6);
    WorldPod *stranger = world_bind(&world, world_pod(&world, "other", 2, false), "a", NAN);
    g_assert_cmpfloat_with_epsilon(node_of(&world, "a").peak, before + 2.25, 1e-6);
    /* One that never shows a sample may be doing anything. */
    world_run(&world, 2 * STEP, STEP);
    g_assert_cmpfloat_with_epsilon(node_of(&world, "a").peak, before + 4, 0.01);
    world_finish(&world, replica);
    reclaim_remove_pod(world.reclaim, "default", stranger->pod->meta.name);
    g_assert_cmpfloat_with_epsilon(node_of(&world, "a").peak, before, 0.01);
    /* Its like never had the chance to use so much. */
    service(&world, "a", 5, NAN);
    g_assert_cmpfloat_with_epsilon(node_of(&world, "a").peak, before + 3.25, 0.01);
}

static void a_new_kind_of_pod_gets_more_room_at_first(void)
{
    g_auto(World) world = idle_cluster(1);
    double young = node_of(&world, "a").peak;
    /* No outcome is learned before the second day has ended. */
    world_run(&world, 1.5 * DAY, STEP);
    g_assert_cmpfloat_with_epsilon(node_of(&world, "a").peak, young - 0.05 * 14, 0.01);
}

static void a_long_silence_is_not_taken_for_quiet(void)
{
    g_auto(World) world = idle_cluster(1);
    reclaim_observe(world.reclaim, world.now += 8 * DAY, NULL);
    for (guint i = 0; i < 8; i++)
        pod_at(&world, i)->cores = 0;
    world_run(&world, STEP, STEP);
    g_assert_cmpint(node_of(&world, "a").warming_pods, ==, 8);
    g_assert_cmpfloat(node_of(&world, "a").peak, >=, 2);
}

static void a_rise_counts_before_its_step_has_ended(void)
{
    g_auto(World) world = idle_cluster(1);
    pod_at(&world, 0)->cores = 10;
    world_run(&world, 30, 30);
    g_assert_cmpfloat(node_of(&world, "a").peak, ==, 11.75);
}

static void a_pod_that_moved_ignores_the_samples_of_its_last_node(void)
{
    g_auto(World) world = idle_cluster(2);
    world_bind(&world, pod_at(&world, 0), "b", 0.25);
    g_autoptr(GArray) samples = world_samples(&world, world.now);
    g_array_index(samples, KubeSample, 0).node = "a";
    reclaim_observe(world.reclaim, world.now + 1, &(KubeUsage){.containers = samples});
    g_assert_cmpfloat(node_of(&world, "a").used, ==, 1.75);
    g_assert_cmpfloat(node_of(&world, "b").used, ==, 2);
}

static void a_raised_request_counts_in_full_for_a_while(void)
{
    g_auto(World) world = idle_cluster(1);
    double before = node_of(&world, "a").peak;
    pod_at(&world, 0)->pod->requests.cores = 6;
    world_bind(&world, pod_at(&world, 0), "a", 0.25);
    g_assert_cmpfloat(node_of(&world, "a").requested, ==, 20);
    g_assert_cmpfloat(node_of(&world, "a").peak, >=, before + 4);
    world_run(&world, 2 * HOUR, STEP);
    g_assert_cmpfloat(node_of(&world, "a").peak, <, before + 1);
}

static void batch_pods_do_not_lower_the_offer_by_their_use(void)
{
    g_auto(World) world = idle_cluster(1);
    ReclaimNode before = node_of(&world, "a");
    world_bind(&world, world_pod(&world, "job", 4, true), "a", 9);
    world_run(&world, 3 * HOUR, STEP);
    ReclaimNode after = node_of(&world, "a");
    g_assert_cmpint(after.offer, ==, before.offer);
    g_assert_cmpint(after.held, ==, 4000);
    g_assert_cmpfloat(after.used, ==, 2);
    g_assert_cmpfloat(after.batch_used, ==, 9);
}

static void the_offer_never_falls_below_what_is_held(void)
{
    g_auto(World) world = idle_cluster(1);
    WorldPod *bound = world_bind(&world, world_pod(&world, "job", 4.001, true), "a", 4);
    g_assert_null(ask(&world, world_pod(&world, "job", 2, true)));
    publish(&world, "a");
    world_bind(&world, world_pod(&world, "large", 16, false), "a", 16);
    g_assert_cmpint(publish(&world, "a").offer, ==, 6001);
    /* The second was never bound. */
    world_run(&world, 60, 30);
    g_assert_cmpint(publish(&world, "a").offer, ==, 4001);
    world_finish(&world, bound);
    g_assert_cmpint(node_of(&world, "a").offer, ==, 0);
}

static void a_stale_node_offers_nothing_new(void)
{
    g_auto(World) world = idle_cluster(1);
    world_bind(&world, world_pod(&world, "job", 1, true), "a", 1);
    publish(&world, "a");
    /* A source goes on giving its last samples, and one clock is a day ahead. */
    for (int ahead = 0; ahead < 2; ahead++) {
        g_autoptr(GArray) samples = world_samples(&world, world.now + ahead * DAY);
        reclaim_observe(world.reclaim, world.now += STEP + 1, &(KubeUsage){.containers = samples});
        ReclaimNode node = node_of(&world, "a");
        g_assert_true(node.is_stale && isnan(node.used));
        g_assert_cmpfloat(node.peak, ==, 16);
        g_assert_cmpint(node.offer, ==, 1000);
    }
    WorldPod *pod = world_pod(&world, "job", 1, true);
    assert_mentions(ask(&world, pod), "stale");
    g_assert_null(ask(&world, world_pod(&world, "web", 100, false)));
    world_run(&world, 30, 30);
    g_autoptr(GPtrArray) retries = reclaim_retries(world.reclaim, world.now);
    g_assert_cmpuint(retries->len, ==, 1);
    g_assert_null(ask(&world, pod));
    /* The loop may be stuck, too. */
    world.now += STEP + 1;
    g_assert_cmpint(node_of(&world, "a").offer, ==, 1000);
}

static void a_pod_with_a_container_missing_is_unknown(void)
{
    g_auto(World) world = idle_cluster(1);
    double before = node_of(&world, "a").peak;
    KubePod *pod = pod_at(&world, 0)->pod;
    pod->containers = g_new0(KubeContainer, pod->container_count = 2);
    pod->containers[0].started = pod->containers[1].started = world.now;
    reclaim_set_pod(world.reclaim, world.now, pod);
    world_run(&world, 2 * STEP, STEP);
    g_assert_false(node_of(&world, "a").is_stale);
    g_assert_cmpfloat(node_of(&world, "a").peak, >, before + 1.5);
}

static void a_container_that_ended_long_ago_adds_nothing(void)
{
    g_auto(World) world = idle_cluster(1);
    g_autoptr(GArray) samples = world_samples(&world, world.now);
    KubeSample init = g_array_index(samples, KubeSample, 0);
    init.time -= 2 * STEP;
    g_array_append_val(samples, init);
    reclaim_observe(world.reclaim, world.now, &(KubeUsage){.containers = samples});
    g_assert_cmpfloat(node_of(&world, "a").used, ==, 2);
}

static void a_pod_that_is_refused_while_the_past_is_played_is_retried(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_auto(World) world = world_new(&rules, NULL);
    world_node(&world, "a", 16, 64 * GIB);
    service(&world, "a", 16, 1);
    assert_mentions(ask(&world, world_pod(&world, "job", 1, true)), "stale");
    world.now -= 3 * HOUR;
    world_run(&world, 3 * HOUR, STEP);
    g_autoptr(GPtrArray) retries = reclaim_retries(world.reclaim, world.now);
    g_assert_cmpuint(retries->len, ==, 1);
}

static void only_a_rise_may_be_too_small_to_write(void)
{
    g_auto(World) world = idle_cluster(1);
    ReclaimNode node = node_of(&world, "a");
    int64_t free = (int64_t)(1000 * (16 - node.peak));
    reclaim_published(world.reclaim, "a", free - 300);
    g_assert_cmpint(node_of(&world, "a").offer, ==, free - 300);
    reclaim_published(world.reclaim, "a", free - 400);
    g_assert_cmpint(node_of(&world, "a").offer, ==, node.offer);
    reclaim_published(world.reclaim, "a", free + 2);
    g_assert_cmpint(node_of(&world, "a").offer, ==, node.offer);
}

static void memory_is_never_overcommitted(void)
{
    g_auto(World) world = idle_cluster(1);
    world_node(&world, "a", 16, 10 * GIB);
    WorldPod *pod = world_pod(&world, "job", 0.1, true);
    pod->pod->requests.memory = 0;
    assert_mentions(ask(&world, pod), "must request memory");
    pod->pod->requests.memory = 2 * GIB + 1;
    assert_mentions(ask(&world, pod), "memory is all requested");
    pod->pod->requests.memory = 2 * GIB;
    g_assert_null(ask(&world, pod));
    assert_mentions(ask(&world, world_pod(&world, "job", 0.1, true)), "memory is all requested");
}

/* Asks about 200 pods while the watch shows no binding. Returns the most that any node passed. */
static int burst(const World *world, const char *owner, double request, int *total)
{
    int passed[G_N_ELEMENTS(names)] = {0}, most = 0;
    for (int i = 0; i < 200; i++) {
        const char *reasons[G_N_ELEMENTS(names)];
        reclaim_filter(world->reclaim, world->now, world_pod(world, owner, request, true)->pod,
                       names, G_N_ELEMENTS(names), reasons);
        bool has_passed = false;
        for (size_t node = 0; node < G_N_ELEMENTS(names); node++) {
            passed[node] += !reasons[node];
            has_passed |= !reasons[node];
            most = MAX(most, passed[node]);
        }
        *total += has_passed;
    }
    return most;
}

static void a_burst_is_spread_and_stops_at_the_offer(void)
{
    g_auto(World) world = idle_cluster(4);
    int each = (int)((16 - node_of(&world, "a").peak) / 0.5), total = 0;
    g_assert_cmpint(burst(&world, "job", 0.5, &total), ==, each);
    /* Only the first counts on all four. */
    g_assert_cmpint(total, ==, 4 * each - 3);
    g_assert_cmpuint(reclaim_totals(world.reclaim).waiting, ==, (size_t)(200 - total));
}

static void a_burst_counts_at_what_like_pods_used(void)
{
    g_auto(World) world = idle_cluster(4);
    /* It asks for a tenth of what it takes, and ends before a step does. */
    WorldPod *earlier = world_bind(&world, world_pod(&world, "job", 0.1, true), "a", 1);
    world_run(&world, 30, 30);
    world_finish(&world, earlier);
    int total = 0;
    assert_between(burst(&world, "job", 0.1, &total), 0, 16 - node_of(&world, "a").peak);
    g_assert_cmpint(total, >=, 36);
}

static void a_bound_pod_counts_once_and_only_on_its_node(void)
{
    g_auto(World) world = idle_cluster(2);
    WorldPod *pod = world_pod(&world, "job", 3, true);
    const char *reasons[2];
    for (int again = 0; again < 2; again++)
        reclaim_filter(world.reclaim, world.now, pod->pod, names, 2, reasons);
    g_assert_true(!reasons[0] && !reasons[1]);
    reclaim_set_pod(world.reclaim, world.now, pod->pod);
    g_assert_cmpint(node_of(&world, "a").held, ==, 3000);
    world_bind(&world, pod, "b", NAN);
    g_assert_cmpint(node_of(&world, "a").held, ==, 0);
    g_assert_cmpint(node_of(&world, "b").held, ==, 3000);
}

static void refused_pods_are_retried_as_far_as_they_fit(void)
{
    g_auto(World) world = idle_cluster(1);
    WorldPod *large = world_bind(&world, world_pod(&world, "large", 11, true), "a", 11);
    for (int i = 0; i < 4; i++)
        assert_mentions(ask(&world, world_pod(&world, "job", 5, true)), "too little CPU");
    reclaim_remove_pod(world.reclaim, "default", "job-9");
    world_run(&world, 60, 30);
    g_autoptr(GPtrArray) none = reclaim_retries(world.reclaim, world.now);
    g_assert_cmpuint(none->len, ==, 0);
    world_finish(&world, large);
    g_autoptr(GPtrArray) two = reclaim_retries(world.reclaim, world.now);
    g_assert_cmpuint(two->len, ==, 2);
    g_assert_cmpstr(two->pdata[0], ==, "default/job-10");
    g_assert_cmpstr(two->pdata[1], ==, "default/job-11");
    g_assert_null(ask(&world, pod_at(&world, 11)));
    g_assert_null(ask(&world, pod_at(&world, 10)));
    g_autoptr(GPtrArray) again = reclaim_retries(world.reclaim, world.now);
    g_assert_cmpuint(again->len, ==, 0);
}

static void a_long_search_for_retries_goes_on_at_the_next_call(void)
{
    g_auto(World) world = idle_cluster(4);
    const char *reasons[4];
    /* No two in a row are alike, and only the last can ever fit. */
    for (int i = 0; i <= 6000; i++) {
        WorldPod *pod = world_pod(&world, "job", i < 6000 ? 100 + i % 2 : 20, true);
        reclaim_filter(world.reclaim, world.now, pod->pod, names, 4, reasons);
    }
    for (size_t i = 0; i < 4; i++)
        world_node(&world, names[i], 32, 1000 * GIB);
    for (guint call = 0; call < 2; call++) {
        g_autoptr(GPtrArray) retries = reclaim_retries(world.reclaim, world.now);
        g_assert_cmpuint(retries->len, ==, call);
    }
}

static void a_node_with_no_curve_is_never_the_cheap_one(void)
{
    PowerPoint dear[] = {{0, 50}, {1, 400}}, cheap[] = {{0, 200}, {1, 300}};
    char a[] = "a", b[] = "b", c[] = "c";
    Node specs[] = {{a, .speed = 1, .curve = {dear, .count = 2}},
                    {b, .speed = 1, .curve = {cheap, .count = 2}},
                    {c, .speed = 9}};
    ReclaimRules rules = reclaim_default_rules();
    rules.specs = &(GArray){(char *)specs, G_N_ELEMENTS(specs)};
    g_auto(World) world = idle_cluster_by(&rules, NULL, 4);
    for (int is_batch = 0; is_batch < 2; is_batch++) {
        int scores[4];
        reclaim_prioritize(world.reclaim, world.now, world_pod(&world, "new", 1, is_batch)->pod,
                           names, 4, scores);
        g_assert_cmpmem(scores, sizeof scores, ((int[]){1, 10, 0, 0}), sizeof scores);
    }
    const char *reasons[4];
    for (int i = 0; i < 2; i++)
        reclaim_filter(world.reclaim, world.now, world_pod(&world, "job", 1, true)->pod, names, 4,
                       reasons);
    g_assert_true(reasons[0] && !reasons[1] && reasons[2] && reasons[3]);
}

static void with_no_cluster_file_batch_pods_go_where_most_is_spare(void)
{
    g_auto(World) world = idle_cluster(2);
    world_bind(&world, world_pod(&world, "job", 4, true), "a", 4);
    int scores[3];
    reclaim_prioritize(world.reclaim, world.now, world_pod(&world, "job", 1, true)->pod, names, 3,
                       scores);
    g_assert_cmpmem(scores, sizeof scores, ((int[]){1, 10, 0}), sizeof scores);
    reclaim_prioritize(world.reclaim, world.now, pod_at(&world, 0)->pod, names, 3, scores);
    g_assert_cmpmem(scores, sizeof scores, ((int[]){0, 0, 0}), sizeof scores);
}

static void a_new_list_drops_what_it_lacks(void)
{
    g_auto(World) world = idle_cluster(2);
    reclaim_begin_pods(world.reclaim);
    reclaim_set_pod(world.reclaim, world.now, pod_at(&world, 0)->pod);
    reclaim_end_pods(world.reclaim);
    reclaim_begin_nodes(world.reclaim);
    world_node(&world, "a", 16, GIB);
    reclaim_end_nodes(world.reclaim);
    world_run(&world, 30, 30);
    g_autoptr(GArray) nodes = reclaim_nodes(world.reclaim, world.now);
    g_assert_cmpuint(nodes->len, ==, 1);
    g_assert_cmpint(node_of(&world, "a").pods, ==, 1);
    g_assert_cmpint(node_of(&world, "a").warming_pods, ==, 0);
}

static void what_it_learned_outlives_a_restart(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_autofree ReclaimModel *model = g_new0(ReclaimModel, 1), *loaded = g_new0(ReclaimModel, 1);
    g_auto(World) first = idle_cluster_by(&rules, model, 1);
    pod_at(&first, 0)->cores = 0.5;
    world_bind(&first, world_pod(&first, "job", 1, true), "a", 0.5);
    world_run(&first, 3 * DAY, STEP);
    g_assert_cmpfloat(peak_model_units(&model->peaks, 0.5), !=,
                      peak_model_units(&loaded->peaks, 0.5));
    g_autofree char *bytes = g_malloc(layout_size(reclaim_model_format.layout));
    layout_pack(reclaim_model_format.layout, model, bytes);
    layout_unpack(reclaim_model_format.layout, loaded, bytes);
    g_assert_true(reclaim_model_format.is_sound(loaded));
    g_assert_cmpmem((char *)loaded, sizeof *loaded, (char *)model, sizeof *model);

    /* The pods are quiet now, but count at their owner's peak, at once and for days. */
    g_auto(World) second = world_new(&rules, loaded);
    second.now = first.now;
    world_node(&second, "a", 16, 64 * GIB);
    for (int pod = 0; pod < 8; pod++)
        service(&second, "a", 2, 0.01);
    world_run(&second, 30, 30);
    g_assert_cmpfloat(node_of(&second, "a").peak, ==, 4);
    world_run(&second, 3 * DAY, STEP);
    assert_between(node_of(&second, "a").peak, 3.99, 6);
    loaded->like_pods.at[7].peaks[1] = NAN;
    g_assert_false(reclaim_model_format.is_sound(loaded));
}

/* How many horizons it has learned from, in the bins from first on. */
static double outcomes_of(const ReclaimModel *model, size_t first)
{
    double sum = 0;
    for (size_t bin = first; bin < PEAK_MODEL_BINS; bin++)
        sum += model->peaks.outcomes[bin];
    return sum;
}

static void the_past_is_learned_from_only_once(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_autofree ReclaimModel *model = g_new0(ReclaimModel, 1);
    for (int start = 0; start < 2; start++) {
        g_auto(World) world = idle_cluster_by(&rules, model, 1);
        world_run(&world, 4 * DAY - 3 * HOUR, STEP);
        /* Of four days, the first is not typical and the last has no outcome yet. */
        g_assert_cmpfloat_with_epsilon(outcomes_of(model, 0), 2, 0.02);
    }
}

static void an_outcome_is_about_the_pods_that_were_there(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_autofree ReclaimModel *model = g_new0(ReclaimModel, 1);
    g_auto(World) world = idle_cluster_by(&rules, model, 1);
    world_run(&world, 2 * DAY, STEP);
    service(&world, "a", 8, 8);
    world_run(&world, DAY, STEP);
    g_assert_cmpfloat(outcomes_of(model, PEAK_MODEL_BINS / 2), ==, 0);
    pod_at(&world, 0)->cores = 12;
    world_run(&world, DAY, STEP);
    g_assert_cmpfloat_with_epsilon(outcomes_of(model, PEAK_MODEL_BINS / 2), 1, 0.02);
}

static void what_was_not_seen_is_not_learned_as_calm(void)
{
    ReclaimRules rules = reclaim_default_rules();
    g_autofree ReclaimModel *model = g_new0(ReclaimModel, 1);
    g_auto(World) world = idle_cluster_by(&rules, model, 1);
    world_run(&world, DAY, STEP);
    reclaim_observe(world.reclaim, world.now += 0.9 * DAY, NULL);
    world_run(&world, 0.1 * DAY, STEP);
    g_assert_cmpfloat(outcomes_of(model, 0), ==, 0);
    /* When the past is played, a pod that came later has no samples. */
    service(&world, "a", 2, NAN);
    world_run(&world, 3 * DAY, STEP);
    g_assert_cmpfloat(outcomes_of(model, 0), <, 0.15);
}

static bool runs_on(const WorldPod *pod, const char *node)
{
    return pod->pod->phase == KUBE_RUNNING && !strcmp(pod->pod->node, node);
}

/* Checks a node against the pods themselves. Returns the millicores that they hold. */
static double check_node(const World *world, const char *name)
{
    double held = 0, requested = 0;
    for (guint i = 0; i < world->pods->len; i++) {
        const KubeResources *requests = &pod_at(world, i)->pod->requests;
        if (runs_on(pod_at(world, i), name)) {
            held += fmax(0, kube_extended(requests, KUBE_BATCH_CPU));
            requested += requests->cores;
        }
    }
    ReclaimNode node = publish(world, name);
    g_assert_cmpfloat_with_epsilon(node.requested, requested, 1e-6);
    g_assert_cmpfloat((double)node.held, >=, held);
    double free = node.is_stale ? 0 : 1000 * (node.capacity - fmax(node.peak, node.used));
    assert_between((double)node.offer, (double)node.held, fmax((double)node.held, free + 1e-6));
    return held;
}

/* Binds the pod, some time after the filter, to any node that it was let through to. */
static void schedule(World *world, GRand *random, WorldPod *pod, GQueue *unseen)
{
    const char *reasons[G_N_ELEMENTS(names)];
    reclaim_filter(world->reclaim, world->now, pod->pod, names, G_N_ELEMENTS(names), reasons);
    size_t first = (size_t)g_rand_int_range(random, 0, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        size_t place = (first + i) % G_N_ELEMENTS(names);
        if (reasons[place])
            continue;
        g_free(pod->pod->node);
        pod->pod->node = g_strdup(names[place]);
        pod->pod->phase = KUBE_RUNNING;
        g_queue_push_tail(unseen, pod);
        ReclaimNode node = node_of(world, names[place]);
        g_assert_false(node.is_stale);
        g_assert_cmpfloat(check_node(world, node.name), <=, 1000 * (16 - node.peak) + 1e-6);
        return;
    }
}

static void show_bindings(const World *world, GRand *random, GQueue *unseen)
{
    for (WorldPod *pod; (pod = g_queue_pop_head(unseen));) {
        pod->cores = g_rand_double_range(random, 0, 1.5);
        reclaim_set_pod(world->reclaim, world->now, pod->pod);
    }
}

static void the_rules_hold_whatever_happens(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_auto(World) world = idle_cluster(4);
    GQueue unseen = G_QUEUE_INIT;
    for (int event = 0; event < 3000; event++) {
        int kind = g_rand_int_range(random, 0, 20);
        const char *node = names[g_rand_int_range(random, 0, 4)];
        WorldPod *any = pod_at(&world, (guint)g_rand_int_range(random, 0, (int)world.pods->len));
        if (kind >= 8)
            show_bindings(&world, random, &unseen);
        if (kind < 8)
            schedule(&world, random,
                     world_pod(&world, node, g_rand_double_range(random, 0.1, 2), true), &unseen);
        else if (kind == 8)
            service(&world, node, g_rand_double_range(random, 0, 2), 0.1);
        else if (kind == 9)
            reclaim_observe(world.reclaim, world.now += 2 * STEP, NULL);
        else if (kind < 14)
            world_run(&world, 60, 60);
        for (guint i = 32; kind == 14 && i < world.pods->len; i++)
            if (runs_on(pod_at(&world, i), node) && g_rand_boolean(random))
                world_finish(&world, pod_at(&world, i));
        if (kind == 15 && any->pod->phase == KUBE_RUNNING)
            any->cores = g_rand_boolean(random) ? NAN : g_rand_double_range(random, 0, 2);
        if (kind == 16)
            g_ptr_array_unref(reclaim_retries(world.reclaim, world.now));
        check_node(&world, node);
    }
    g_queue_clear(&unseen);
    g_assert_cmpuint(reclaim_totals(world.reclaim).passed, >, 200);
    g_assert_cmpuint(reclaim_totals(world.reclaim).refused, >, 200);
}

static void the_risk_that_was_seen_is_counted(void)
{
    ReclaimRules rules = reclaim_default_rules();
    rules.horizon = 3600;
    g_auto(World) world = world_new(&rules, NULL);
    world_node(&world, "a", 16, 64 * GIB);
    WorldPod *pod = world_bind(&world, world_pod(&world, "web", 16, false), "a", 1);
    world_run(&world, 8 * 3600, 300);
    ReclaimTotals calm = reclaim_totals(world.reclaim);
    g_assert_cmpuint(calm.judged, >, 20);
    g_assert_cmpuint(calm.violated, ==, 0);
    pod->cores = 15;
    world_run(&world, 3 * 3600, 300);
    /* The predictions of the hour before missed it, and there is one each quarter of an hour. */
    g_assert_cmpuint(reclaim_totals(world.reclaim).violated, ==, 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(pods_count_at_their_requests_until_they_are_warm);
    ADD_TEST(a_peak_counts_for_a_week);
    ADD_TEST(a_new_pod_counts_at_once_and_as_its_like);
    ADD_TEST(a_new_kind_of_pod_gets_more_room_at_first);
    ADD_TEST(a_long_silence_is_not_taken_for_quiet);
    ADD_TEST(a_rise_counts_before_its_step_has_ended);
    ADD_TEST(a_pod_that_moved_ignores_the_samples_of_its_last_node);
    ADD_TEST(a_raised_request_counts_in_full_for_a_while);
    ADD_TEST(batch_pods_do_not_lower_the_offer_by_their_use);
    ADD_TEST(the_offer_never_falls_below_what_is_held);
    ADD_TEST(a_stale_node_offers_nothing_new);
    ADD_TEST(a_pod_with_a_container_missing_is_unknown);
    ADD_TEST(a_container_that_ended_long_ago_adds_nothing);
    ADD_TEST(a_pod_that_is_refused_while_the_past_is_played_is_retried);
    ADD_TEST(only_a_rise_may_be_too_small_to_write);
    ADD_TEST(memory_is_never_overcommitted);
    ADD_TEST(a_burst_is_spread_and_stops_at_the_offer);
    ADD_TEST(a_burst_counts_at_what_like_pods_used);
    ADD_TEST(a_bound_pod_counts_once_and_only_on_its_node);
    ADD_TEST(refused_pods_are_retried_as_far_as_they_fit);
    ADD_TEST(a_long_search_for_retries_goes_on_at_the_next_call);
    ADD_TEST(a_node_with_no_curve_is_never_the_cheap_one);
    ADD_TEST(with_no_cluster_file_batch_pods_go_where_most_is_spare);
    ADD_TEST(a_new_list_drops_what_it_lacks);
    ADD_TEST(what_it_learned_outlives_a_restart);
    ADD_TEST(the_past_is_learned_from_only_once);
    ADD_TEST(an_outcome_is_about_the_pods_that_were_there);
    ADD_TEST(what_was_not_seen_is_not_learned_as_calm);
    ADD_TEST(the_rules_hold_whatever_happens);
    ADD_TEST(the_risk_that_was_seen_is_counted);
    return g_test_run();
}
