/* The watch on a made-up /proc, and a made-up clock. */

#include "check.h"

#include <sys/pidfd.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/watch/watch.h"
#include "io/host/file.h"
#include "io/host/inspect.h"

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
    int pages;
    int status; /* of a zombie */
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
        "%d (%s) %c %d 1 1 0 -1 0 0 0 0 0 %.0f 0 %.0f 0 20 0 %d 0 %.0f 0 %d 0 0 0 %d"
        " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 %d\n",
        fake.pid, fake.name, fake.state ? fake.state : 'R', fake.parent, 100 * fake.cpu_time,
        100 * fake.reaped, MAX(fake.threads, 1), 100 * fake.start, fake.pages ? fake.pages : 256,
        fake.stack, fake.status);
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

static void it_does_not_learn_from_a_killed_process(void)
{
    g_auto(World) world = begin();
    const int statuses[] = {SIGKILL, W_EXITCODE(128 + SIGINT, 0), W_EXITCODE(1, 0)};
    for (int i = 0; i < 3; i++) {
        Fake fake = {50 + i, .name = "sum"};
        run_for(&world, &fake, 3);
        fake.state = 'Z';
        fake.status = statuses[i];
        show(fake);
        pass(&world, 10);
        g_assert_cmpint(learned(&world), ==, i == 2);
    }
}

static bool kernel_is_at_least(int major, int minor)
{
    struct utsname names;
    uname(&names);
    char *rest;
    long own = strtol(names.release, &rest, 10);
    return own > major || (own == major && strtol(rest + 1, NULL, 10) >= minor);
}

static void a_real_kill_shows_in_the_zombie_and_then_in_the_pidfd(void)
{
    auto_fd int proc = file_open_directory("", "/proc");
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        pid_t child = fork();
        if (!child)
            _exit(is_killed ? raise(SIGKILL) : 1);
        auto_fd int pidfd = pidfd_open(child, 0);
        g_assert_no_errno(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT));
        Process process;
        g_assert_true(process_read(proc, child, &process));
        g_assert_cmpint(inspect_was_killed(proc, &process, -1), ==, is_killed);
        waitpid(child, NULL, 0);
        if (pidfd >= 0 && kernel_is_at_least(6, 15))
            g_assert_cmpint(inspect_was_killed(proc, &process, pidfd), ==, is_killed);
    }
}

static void a_young_process_is_listed_first_if_it_has_an_estimate(void)
{
    g_auto(World) world = begin();
    run_whole(&world, (Fake){50, .name = "sum"});
    show((Fake){51, "old", .start = world.now - 90, .cpu_time = 100});
    show((Fake){52, "new", .start = world.now, .cpu_time = 10});
    run_for(&world, &(Fake){53, .name = "sum"}, 1);
    g_auto(WatchView) view = {0};
    g_autoptr(GArray) views = ask(&world, 0, &view, NULL);
    g_assert_cmpuint(views->len, ==, 2);
    g_assert_cmpint(g_array_index(views, ProcessView, 0).pid, ==, 53);
    g_assert_cmpint(view.young, ==, 1);
}

static void make_file(const char *name, int mebibytes)
{
    g_autofree char *path = scratch_file(name, "");
    g_assert_no_errno(truncate(path, mebibytes << 20));
}

static void link_to(int pid, const char *entry, const char *name)
{
    g_autofree char *own = g_strdup_printf("proc/%d/%s", pid, entry);
    g_autofree char *link = scratch_file(own, NULL), *target = scratch_file(name, NULL);
    unlink(link);
    g_assert_no_errno(symlink(target, link));
}

static void read_at(int pid, const char *name, int mebibytes)
{
    link_to(pid, "cwd", ".");
    link_to(pid, "fd/3", name);
    put(pid, "fdinfo/3", "pos:\t%d\nflags:\t0100000\n", mebibytes << 20);
}

/* It reads 1 MiB a second: a for one scan, and b for the next. */
static double left_after_two_files(World *world, int pid, const char *arguments)
{
    Fake fake = {pid, "pack", .argument = arguments};
    read_at(pid, "a.txt", 10);
    run_for(world, &fake, 1);
    read_at(pid, "b.txt", 5);
    run_for(world, &fake, 1);
    double left = left_of(world, pid);
    hide(pid);
    return left;
}

static void files_to_come_count_and_outputs_do_not(void)
{
    g_auto(World) world = begin();
    g_assert_true(watch_set_rules(world.watch, &(WatchRules){true, 10, 1000, 0.1}, NULL));
    make_file("a.txt", 15);
    make_file("b.txt", 25);
    make_file("c.txt", 40);
    g_assert_cmpfloat_with_epsilon(left_after_two_files(&world, 50, "a.txt|./b.txt|c.txt"), 60, 1);
    g_assert_cmpfloat_with_epsilon(left_after_two_files(&world, 51, "a.txt|b.txt|-o|c.txt"), 20, 1);
    g_assert_cmpfloat_with_epsilon(left_after_two_files(&world, 52, "a.txt|b.txt|new.txt"), 20, 1);
    link_to(53, "fd/4", "c.txt");
    put(53, "fdinfo/4", "pos:\t9\nflags:\t0100001\n");
    g_assert_cmpfloat_with_epsilon(left_after_two_files(&world, 53, "a.txt|b.txt|c.txt"), 20, 1);
    g_assert_true(isnan(left_after_two_files(&world, 54, "folder")));

    g_free(scratch_file("job.sh", "first; second"));
    Fake script = {55, "sh", .argument = "job.sh|c.txt"};
    read_at(55, "job.sh", 0);
    for (int offset = 1; offset <= 2; offset++) {
        put(55, "fdinfo/3", "pos:\t%d\nflags:\t0\n", offset);
        run_for(&world, &script, 1);
    }
    g_assert_true(isnan(left_of(&world, 55)));
}

static void a_pipe_leads_to_a_file_that_its_writer_was_given(void)
{
    g_auto(World) world = begin();
    make_file("a.txt", 100);
    g_autofree char *pipe = scratch_file("pipe", NULL);
    g_assert_no_errno(mkfifo(pipe, 0600));
    const char *const arguments[] = {"a.txt", "folder"};
    for (int i = 0; i < 2; i++) {
        Fake writer = {50 + 2 * i, "cat", arguments[i], world.now, .state = 'S'};
        Fake reader = {writer.pid + 1, .name = arguments[i]};
        show(writer);
        link_to(writer.pid, "fd/1", "pipe");
        link_to(reader.pid, "fd/0", "pipe");
        for (int scan = 1; scan <= 2; scan++) {
            read_at(writer.pid, "a.txt", 10 * scan);
            run_for(&world, &reader, 1);
        }
        double left = left_of(&world, reader.pid);
        g_assert_true(i ? isnan(left) : fabs(left - 80) < 1);
        hide(writer.pid);
        hide(reader.pid);
    }
}

/* The four programs of bench/tanno_task.c, a hundred times as long, and one whose time nothing
 * shows beforehand. */
typedef enum {
    BY_ARGUMENT,
    BY_MEMORY,
    CLIMBING,
    STEPPING,
    SCATTERED,
} Kind;

/* Shows it at its CPU time, and returns the seconds that it has left. */
static double show_task(Fake *fake, Kind kind, double secret)
{
    static const char *const names[] = {"360", "600", "incre", "step", "solve"};
    static const char *const arguments[] = {"1", "2", "3"};
    int size = (int)(3 * fmod(100 * secret, 1)), steps = kind == CLIMBING ? 48 : 4;
    const double wholes[] = {120 * (size + 1), secret < 0.5 ? 200 : 400, 200 + 200 * secret,
                             200 + 200 * secret, 250 * pow(secret / (1 - secret), 0.3)};
    double whole = wholes[kind] * (1 + 0.03 * sin(1e4 * secret));
    int climbed = 48 / steps * ((int)(fmod(2 * fake->cpu_time / whole, 1) * steps) + 1);
    const int mebibytes[] = {10, secret < 0.5 ? 20 : 40, climbed, climbed, 10};
    fake->name = names[kind];
    fake->argument = kind == BY_ARGUMENT ? arguments[size] : NULL;
    fake->pages = 256 * (1 + mebibytes[kind]);
    fake->state = fake->cpu_time < whole ? 'R' : 'Z';
    fake->cpu_time = fmin(fake->cpu_time, whole);
    show(*fake);
    return whole - fake->cpu_time;
}

static double share_in_range(World *world, Kind first, Kind last)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    double answers = 0, held = 0;
    for (int pid = 100; pid < 160; pid++) {
        Kind kind = (Kind)g_rand_int_range(random, (int)first, (int)last + 1);
        double secret = g_rand_double(random), left;
        Fake fake = {pid, .start = world->now, .cpu_time = 20};
        while ((left = show_task(&fake, kind, secret)) > 0) {
            pass(world, 20);
            g_auto(WatchView) view = {0};
            g_autoptr(GArray) views = ask(world, pid, &view, NULL);
            const ProcessView *answer = (const ProcessView *)views->data;
            answers += !isnan(answer->remaining);
            held += answer->low <= left && left <= answer->high;
            fake.cpu_time += 20;
        }
        pass(world, 20);
        hide(pid);
    }
    g_test_message("%.3f of %.0f ranges held", held / answers, answers);
    return held / answers;
}

/* One fixed width would hold 98% of the first or 75% of the second. */
static void ranges_hold_about_nine_ends_in_ten(void)
{
    g_auto(World) world = begin();
    double regular = share_in_range(&world, BY_ARGUMENT, STEPPING);
    double scattered = share_in_range(&world, SCATTERED, SCATTERED);
    assert_between(regular, 0.85, 0.96);
    assert_between(scattered, 0.85, 0.96);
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
    ADD_TEST(it_does_not_learn_from_a_killed_process);
    ADD_TEST(a_real_kill_shows_in_the_zombie_and_then_in_the_pidfd);
    ADD_TEST(a_young_process_is_listed_first_if_it_has_an_estimate);
    ADD_TEST(files_to_come_count_and_outputs_do_not);
    ADD_TEST(a_pipe_leads_to_a_file_that_its_writer_was_given);
    ADD_TEST(ranges_hold_about_nine_ends_in_ten);
    return g_test_run();
}
