/* The watch on a made-up /proc, and a made-up clock. */

#include "check.h"

#include <unistd.h>

#include "drivers/watch/watch.h"

typedef struct {
    int pid;
    const char *name;
    const char *argument;
    double start;
    double cpu_time;
    double reaped;
    int parent;
    int stack;
    int threads;
    char state;
    bool is_strangers;
} Fake;

typedef struct {
    Home *home;
    Watch *watch;
    double now;
    double asleep;
} World;

G_GNUC_PRINTF(3, 4) static void put(int pid, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name =
        pid ? g_strdup_printf("proc/%d/%s", pid, file) : g_strconcat("proc/", file, NULL);
    g_autofree char *path = scratch_file(name, NULL);
    size_t length = strlen(text);
    g_assert_true(
        g_file_set_contents_full(path, g_strdelimit(text, "|", 0), (gssize)length, 0, 0600, NULL));
}

static void show(Fake fake)
{
    put(fake.pid, "stat",
        "%d (%s) %c %d 1 1 0 -1 0 0 0 0 0 %.0f 0 %.0f 0 20 0 %d 0 %.0f 0 256 0 0 0 %d\n", fake.pid,
        fake.name, fake.state ? fake.state : 'R', fake.parent, 100 * fake.cpu_time,
        100 * fake.reaped, MAX(fake.threads, 1), 100 * fake.start, fake.stack);
    put(fake.pid, "status", "Name:\tx\nTgid:\t%d\nUid:\t%u\t0\t0\t0\n", fake.pid,
        getuid() + fake.is_strangers);
    put(fake.pid, "cmdline", "%s|%s|", fake.name, fake.argument ? fake.argument : "");
}

static void hide(int pid)
{
    char *folder = g_strdup_printf("%s/proc/%d", scratch_folder(), pid);
    remove_folder(&folder);
}

static void pass(World *world, double seconds)
{
    world->now += seconds;
    put(0, "uptime", "%.2f 0\n", world->now + world->asleep);
    put(0, "stat", "cpu 0\ncpu0 0 0 0 0 0 0 0 0\ncpu1 0 0 0 %.0f 0 0 0 0\n", 100 * world->now);
    watch_scan(world->watch, world->now);
}

static void open_watch(World *world)
{
    watch_destroy(world->watch);
    world->watch = watch_open(&(WatchSetup){world->home, scratch_folder(), NULL, NULL});
}

static World begin(void)
{
    g_autofree char *home = scratch_file("home", NULL);
    g_setenv("BRIM_HOME", home, true);
    put(0, "uptime", "0 0\n");
    World world = {home_open(NULL), .now = 1000};
    open_watch(&world);
    g_assert_true(watch_set_rules(world.watch, &(WatchRules){true, 10, 20, 0.1}, NULL));
    pass(&world, 0);
    return world;
}

static void world_clear(World *world)
{
    watch_destroy(world->watch);
    home_destroy(world->home);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

/* On one core. */
static void run_for(World *world, Fake *fake, int scans)
{
    fake->start = fake->start > 0 ? fake->start : world->now + world->asleep;
    for (int scan = 0; scan < scans; scan++) {
        fake->cpu_time += 10;
        show(*fake);
        pass(world, 10);
    }
}

/* It ends halfway to the next scan, after 105 seconds. */
static void run_whole(World *world, Fake fake)
{
    run_for(world, &fake, 10);
    hide(fake.pid);
    pass(world, 10);
}

static GArray *ask(const World *world, int pid, WatchView *view, GError **error)
{
    g_autofree char *word = pid ? g_strdup_printf("%d", pid) : NULL;
    return watch_eta(world->watch, &(EtaQuery){(char *[]){word, NULL}, ETA_BRIM, false, world->now},
                     view, error);
}

static double left_of(const World *world, int pid)
{
    g_auto(WatchView) view = {0};
    g_autoptr(GArray) views = ask(world, pid, &view, NULL);
    g_assert_cmpuint(views->len, ==, 1);
    return g_array_index(views, ProcessView, 0).remaining;
}

static int64_t learned(const World *world)
{
    g_auto(WatchView) view = {0};
    g_array_unref(ask(world, 0, &view, NULL));
    return view.learned_runs;
}

static void it_learns_from_odd_names_and_remembers(void)
{
    g_auto(World) world = begin();
    Fake fake = {50, .name = "a) R (\n\xff 1"};
    run_for(&world, &fake, 2);
    g_assert_true(isnan(left_of(&world, 0)));
    run_for(&world, &fake, 8);
    hide(50);
    pass(&world, 10);
    open_watch(&world);
    g_assert_true(watch_is_on(world.watch));
    fake = (Fake){51, .name = fake.name};
    run_for(&world, &fake, 4);
    assert_between(left_of(&world, 0), 62, 68);
}

static void a_reused_pid_is_another_process(void)
{
    g_auto(World) world = begin();
    run_for(&world, &(Fake){50, .name = "sum"}, 10);
    run_for(&world, &(Fake){50, .name = "sum"}, 3);
    g_assert_cmpint(learned(&world), ==, 1);
    assert_between(left_of(&world, 50), 72, 78);
}

static void an_exec_begins_a_new_run_and_a_new_name_does_not(void)
{
    g_auto(World) world = begin();
    run_whole(&world, (Fake){50, .name = "second"});
    Fake fake = {51, "first", .stack = 1};
    run_for(&world, &fake, 3);
    fake.name = "renamed";
    run_for(&world, &fake, 3);
    g_assert_cmpint(learned(&world), ==, 1);
    fake.name = "second";
    fake.stack = 2;
    run_for(&world, &fake, 3);
    g_assert_cmpint(learned(&world), ==, 2);
    assert_between(left_of(&world, 51), 72, 78);
}

static void a_suspend_is_no_part_of_a_run(void)
{
    g_auto(World) world = begin();
    run_whole(&world, (Fake){50, .name = "sum"});
    Fake fake = {51, .name = "sum"};
    run_for(&world, &fake, 3);
    world.asleep += 36000;
    run_for(&world, &fake, 1);
    assert_between(left_of(&world, 51), 62, 68);
    fake.state = 'T';
    show(fake);
    pass(&world, 10);
    g_assert_true(isnan(left_of(&world, 0)));
    fake.state = 'R';
    run_for(&world, &fake, 1);
    assert_between(left_of(&world, 51), 52, 58);
}

static void what_cannot_be_read_is_passed_over(void)
{
    g_auto(World) world = begin();
    put(60, "status", "%s", "");
    put(61, "stat", "61 (cut) R 1");
    show((Fake){62, "ring", .start = 1000, .cpu_time = 50, .parent = 63});
    show((Fake){63, "ring", .start = 1000, .cpu_time = 50, .parent = 62});
    show((Fake){64, "going", .start = 1000, .cpu_time = 50});
    put(64, "status", "%s", "");
    show((Fake){65, "zombie", .start = 1000, .cpu_time = 50, .state = 'Z'});
    /* Its first thread has left, and the others go on. */
    run_for(&world, &(Fake){66, "threads", .state = 'Z', .threads = 3}, 3);
    g_assert_true(isnan(left_of(&world, 0)));
    g_auto(WatchView) view = {0};
    g_autoptr(GError) error = NULL;
    g_assert_null(ask(&world, 60, &view, &error));
    assert_refused(&error, "no process 60");
}

static void a_script_is_timed_by_its_children(void)
{
    g_auto(World) world = begin();
    for (int round = 0; round < 2; round++) {
        Fake script = {50 + round, "build", .start = world.now, .state = 'S'};
        for (int scan = 0; scan < (round ? 4 : 10); scan++) {
            script.reaped += 10;
            show(script);
            pass(&world, 10);
        }
        hide(50);
    }
    assert_between(left_of(&world, 0), 62, 68);
}

static void the_store_holds_no_argument(void)
{
    g_auto(World) world = begin();
    run_whole(&world, (Fake){50, "python3", "hunter2.py", .is_strangers = true});
    run_whole(&world, (Fake){51, "login", "--pin=73920481", .is_strangers = true});
    run_whole(&world, (Fake){52, "login", .argument = "--password=hunter2"});
    Fake fake = {53, "login", "--pin=73920481", .is_strangers = true};
    run_for(&world, &fake, 4);
    g_auto(WatchView) view = {0};
    g_autoptr(GArray) views = ask(&world, 53, &view, NULL);
    const ProcessView *process = (const ProcessView *)views->data;
    g_assert_null(process->command);
    assert_mentions(process->basis, "1 run of the same command");
    watch_destroy(g_steal_pointer(&world.watch));

    g_autofree char *path = scratch_file("home/" HOME_WATCHED, NULL), *bytes = NULL;
    size_t length;
    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    g_assert_nonnull(memmem(bytes, length, "python3", 7));
    g_assert_null(memmem(bytes, length, "hunter", 6));
    g_assert_null(memmem(bytes, length, "73920481", 8));
    g_assert_null(memmem(bytes, length, &(double){73920481}, sizeof(double)));
}

static void it_records_nothing_small_and_nothing_while_off(void)
{
    g_auto(World) world = begin();
    run_for(&world, &(Fake){50, .name = "brief"}, 1);
    hide(50);
    pass(&world, 10);
    Fake fake = {51, .name = "sum"};
    run_for(&world, &fake, 5);
    g_assert_true(watch_set_rules(world.watch, &WATCH_DEFAULT_RULES, NULL));
    hide(51);
    world.now += 10;
    g_assert_cmpint(learned(&world), ==, 0);
    open_watch(&world);
    g_assert_false(watch_is_on(world.watch));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(it_learns_from_odd_names_and_remembers);
    ADD_TEST(a_reused_pid_is_another_process);
    ADD_TEST(an_exec_begins_a_new_run_and_a_new_name_does_not);
    ADD_TEST(a_suspend_is_no_part_of_a_run);
    ADD_TEST(what_cannot_be_read_is_passed_over);
    ADD_TEST(a_script_is_timed_by_its_children);
    ADD_TEST(the_store_holds_no_argument);
    ADD_TEST(it_records_nothing_small_and_nothing_while_off);
    return g_test_run();
}
