#include "io/host/rivals.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/cpus.h"
#include "io/host/file.h"

/* Followed by PID/CPUS. */
#define PREFIX "brim-waiting/"

int rivals_announce(const cpu_set_t *cpus)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_autofree char *list = cpus_format(cpus);
    char *name = address.sun_path + 1;
    g_snprintf(name, sizeof address.sun_path - 1, PREFIX "%d/%s", getpid(), list);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, (socklen_t)length) == 0)
        return fd;
    file_close(&fd);
    return -1;
}

int rivals_count(int proc, const cpu_set_t *cpus)
{
    int fd = openat(proc, "net/unix", O_RDONLY | O_CLOEXEC), count = 0;
    FILE *sockets = fd < 0 ? NULL : fdopen(fd, "r");
    if (!sockets) {
        file_close(&fd);
        return 0;
    }
    for (char line[512]; fgets(line, sizeof line, sockets);) {
        char *name = strstr(line, " @" PREFIX);
        cpu_set_t theirs;
        if (name && strtol(name + strlen(" @" PREFIX), &name, 10) != getpid() && *name == '/')
            count += cpus_parse(name + 1, &theirs) && cpus_overlap(cpus, &theirs);
    }
    fclose(sockets);
    return count;
}
