#include "io/host/reading.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/host/file.h"
#include "io/host/inspect.h"

/* The most open files of a process to look at, and the most files among its arguments. A
 * judgement: each costs system calls, and there may be thousands. */
#define MOST_FILES 256
/* A judgement: less input is read at once, so the offset in it says nothing about progress. */
#define LEAST_INPUT_BYTES (1 << 20)
/* A shell starts the parts of a pipeline one after the other, so they stand close in a census.
 * Two judgements: how many places from a reader its writer is looked for, and through how many
 * pipes. */
#define WRITER_REACH 16
#define MOST_PIPES 8

/* Cached attributes will do, and a file server that is down must not block the daemon. */
static bool describe_fd(int directory, const char *path, struct statx *info)
{
    return !statx(directory, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE | STATX_INO, info);
}

static OffsetSample offset_in(const Process *process, int fd)
{
    char path[32], text[128];
    snprintf(path, sizeof path, "fdinfo/%d", fd);
    file_read(process->directory, path, text, sizeof text);
    const char *flags = strstr(text, "flags:");
    double offset = file_value(text, "pos:");
    if (!(offset > 0) || !flags ||
        (strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE) != O_RDONLY)
        return (OffsetSample){0};
    snprintf(path, sizeof path, "fd/%d", fd);
    struct statx info;
    if (!describe_fd(process->directory, path, &info) || !S_ISREG(info.stx_mode) ||
        offset > (double)info.stx_size)
        return (OffsetSample){0};
    return (OffsetSample){hash_number(info.stx_dev_minor, info.stx_ino) | 1, (double)info.stx_size,
                          offset, .reader = process->pid};
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(last_part(path), '.');
    return dot ? dot : "";
}

static char *name_of_fd(const Process *process, int fd)
{
    char path[32], target[PATH_MAX];
    snprintf(path, sizeof path, "fd/%d", fd);
    ssize_t length = readlinkat(process->directory, path, target, sizeof target - 1);
    target[MAX(length, 0)] = '\0';
    return g_strdup(last_part(target));
}

/* The size of the files that the words after the first name. One that is open or follows an option
 * is likely to be an output. Sizes that are not cached, as after a glob, are taken to be the mean
 * if several such words look like the first. */
static double bytes_after(const Process *process, char *const *words, double first_size,
                          const GArray *fds)
{
    g_autoptr(GHashTable) opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; words[1] && i < fds->len; i++)
        g_hash_table_add(opened, name_of_fd(process, g_array_index(fds, int, i)));
    g_autofree char *directory = inspect_directory(process);
    double bytes = 0, known = 0, unknown = 0;
    for (size_t i = 1; words[i]; i++) {
        bool is_alike = *suffix_of(*words) && g_str_equal(suffix_of(words[i]), suffix_of(*words));
        /* A small file before others of another kind is a script or settings. */
        if ((first_size < LEAST_INPUT_BYTES && !is_alike) || *words[i] == '-' ||
            *words[i - 1] == '-' || g_hash_table_contains(opened, last_part(words[i])))
            continue;
        double size = i <= MOST_FILES ? inspect_file_size(directory, words[i]) : NAN;
        if (isnan(size)) {
            unknown += is_alike;
        } else {
            bytes += size;
            known++;
        }
    }
    return bytes + (unknown > 1 ? unknown * (first_size + bytes) / (1 + known) : 0);
}

static void add_arguments(OffsetSample *sample, const Process *process, int fd, const GArray *fds)
{
    g_auto(GStrv) words = inspect_arguments(process);
    g_autofree char *name = name_of_fd(process, fd);
    for (char **word = words + 1; *word && !sample->is_argument; word++) {
        sample->is_argument = g_str_equal(last_part(*word), name);
        sample->to_come = sample->is_argument ? bytes_after(process, word, sample->size, fds) : 0;
    }
}

/* A file that it has read to the end counts only if no other is under way. */
static bool is_better(const OffsetSample *one, const OffsetSample *other)
{
    bool is_under_way = one->offset < one->size;
    return is_under_way != (other->offset < other->size) ? is_under_way : one->size > other->size;
}

/* Sets fd to the descriptor of the file. */
static OffsetSample own_offset(const Process *process, const OffsetSample *before, int *fd)
{
    g_autoptr(GArray) fds = g_array_new(false, false, sizeof(int));
    OffsetSample best = {0};
    DIR *files = file_list(process->directory, "fdinfo");
    for (int next; (next = file_next_number(files)) >= 0;) {
        OffsetSample sample = offset_in(process, next);
        if (is_better(&sample, &best)) {
            best = sample;
            *fd = next;
        }
        if (g_array_append_val(fds, next)->len == MOST_FILES) {
            closedir(files);
            break;
        }
    }
    if (best.file == before->file && best.reader == before->reader) {
        best.is_argument = before->is_argument;
        best.to_come = before->to_come;
    } else if (best.file) {
        add_arguments(&best, process, *fd, fds);
    }
    /* The last of many files may be small. */
    bool is_large =
        best.size + best.to_come >= LEAST_INPUT_BYTES || (best.is_argument && before->is_argument);
    return is_large && offset_bytes_left(&best) > 0 ? best : (OffsetSample){0};
}

/* The inode of the pipe at a descriptor, or 0. */
static uint64_t pipe_at(int proc, int pid, int fd)
{
    char path[40];
    snprintf(path, sizeof path, "%d/fd/%d", pid, fd);
    struct statx info;
    return describe_fd(proc, path, &info) && S_ISFIFO(info.stx_mode) ? info.stx_ino : 0;
}

/* The sibling or child whose standard output is the reader's standard input, or NULL. */
static const Process *writer_to(int proc, const Census *census, const Process *reader)
{
    const Counted *all = (const Counted *)census->processes->data,
                  *own = census_find(census, reader->pid);
    uint64_t pipe = own ? pipe_at(proc, reader->pid, STDIN_FILENO) : 0;
    if (!pipe)
        return NULL;
    ptrdiff_t end = MIN(own - all + WRITER_REACH + 1, (ptrdiff_t)census->processes->len);
    for (ptrdiff_t i = MAX(own - all - WRITER_REACH, 0); i < end; i++) {
        const Process *other = &all[i].process;
        if ((other->parent == reader->parent || other->parent == reader->pid) &&
            pipe_at(proc, other->pid, STDOUT_FILENO) == pipe)
            return other;
    }
    return NULL;
}

OffsetSample reading_offset(int proc, const Census *census, const Process *process,
                            const OffsetSample *before)
{
    int fd = -1;
    OffsetSample sample = own_offset(process, before, &fd);
    for (int pipes = 0; !sample.file && pipes < MOST_PIPES; pipes++) {
        Process writer;
        process = writer_to(proc, census, process);
        if (!process || !process_open(proc, process->pid, &writer))
            break;
        if (writer.start == process->start)
            sample = own_offset(&writer, before, &fd);
        process_close(&writer);
        /* A file that it was not given, as with `tar -c folder`, is one of an unknown number. */
        if (sample.file && !sample.is_argument && fd != STDIN_FILENO)
            return (OffsetSample){0};
    }
    return sample;
}
