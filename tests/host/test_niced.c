#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "check.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/niced.h"

/* The first read counts a runnable process as a core, however busy the machine is. */
static void a_niced_loop_is_found_at_once(void)
{
    int ready[2];
    g_assert_cmpint(pipe(ready), ==, 0);
    pid_t pid = fork();
    if (!pid) {
        setpriority(PRIO_PROCESS, 0, 19);
        close(ready[1]);
        for (alarm(60);;)
            ;
    }
    close(ready[1]);
    char byte;
    g_assert_cmpint(read(ready[0], &byte, 1), ==, 0);
    auto_fd int proc = file_open_directory("", "/proc");
    NicedLoad load = {0};
    niced_read(&load, proc, clock_steady());
    const Counted *loop = census_find(load.census, pid);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    g_assert_true(process_is_niced(&loop->process));
    /* Under a niced parent, the parent would stand for it. */
    if (getpriority(PRIO_PROCESS, 0) == 0) {
        g_assert_false(process_is_niced(&loop->parent->process));
        g_assert_cmpfloat(load.cores[loop->process.cpu], >=, 1);
    }
    niced_clear(&load);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_niced_loop_is_found_at_once);
    return g_test_run();
}
