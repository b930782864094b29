/* A process's stat file, whose name the process chooses. */

#include <fcntl.h>
#include <sys/stat.h>

#include "fuzz.h"
#include "io/host/process.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    static int proc = -1;
    if (proc < 0) {
        char folder[] = "proc-XXXXXX";
        proc = open(g_mkdtemp(folder), O_DIRECTORY);
        g_assert_true(!mkdirat(proc, "7", 0700) && !symlinkat(path, proc, "7/stat"));
    }
    Process process;
    if (process_open(proc, 7, &process)) {
        g_assert_cmpint(process.pid, ==, 7);
        process_close(&process);
    }
    return 0;
}
