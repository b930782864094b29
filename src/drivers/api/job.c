#include "drivers/api/job.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "drivers/queue/views.h"
#include "io/host/file.h"
#include "io/host/job_files.h"
#include "io/report/json.h"

/* How much of the end of each stream is given. A judgement: a few screens show why a job failed,
 * and `brim log` has the rest. */
#define TAIL_BYTES (8 << 10)

static void show(ApiCall *call, Detail detail, ViewSink sink)
{
    queue_show(call->api->queue, request_id(call->operand), detail, sink, call, &call->error);
    if (!error_is(call->error, ERROR_USAGE))
        return;
    g_clear_error(&call->error);
    http_refuse(call->response, 404, "there is no such job");
}

static void give_job(const JobView *view, void *call)
{
    ((ApiCall *)call)->json = json_of_fields(job_view_fields, view);
}

void route_job(ApiCall *call)
{
    show(call, DETAIL_PREDICTIONS, give_job);
}

static json_t *tail_of(const Home *home, const JobView *job, JobFile file)
{
    int own = home_open_job_file(home, job->id, file, O_RDONLY);
    auto_fd int fd = own >= 0 ? own : job_files_open_try(home, job->id, job->tries, file);
    off_t skipped = MAX(lseek(fd, 0, SEEK_END) - TAIL_BYTES, 0);
    char bytes[TAIL_BYTES];
    ssize_t length = pread(fd, bytes, sizeof bytes, skipped);
    if (length < 0)
        return json_null();
    g_autofree char *text = g_utf8_make_valid(bytes, length);
    return json_pack("{so sI}", "text", json_of_text(text), "skipped", (json_int_t)skipped);
}

static void give_output(const JobView *view, void *data)
{
    ApiCall *call = data;
    call->json = json_pack("{so so}", "output", tail_of(call->api->home, view, FILE_OUTPUT),
                           "errors", tail_of(call->api->home, view, FILE_ERRORS));
}

void route_job_output(ApiCall *call)
{
    show(call, DETAIL_FACTS, give_output);
}

static json_t *series_of(const Profile *profile, double from)
{
    json_t *points = json_array();
    double width = profile->bin_seconds;
    for (int bin = 0; bin < PROFILE_BINS && bin * width < profile->seconds; bin++) {
        double start = bin * width, end = fmin(start + width, profile->seconds);
        json_array_append_new(points, json_pack("{so so so}", "from", json_of_real(from + start),
                                                "to", json_of_real(from + end), "mean",
                                                json_of_real(profile_mean(profile, start, end))));
    }
    return points;
}

static void give_usage(const JobView *view, void *data)
{
    ApiCall *call = data;
    Profile cores = queue_profile_of(call->api->queue, view->id);
    MemorySeries memory = memory_log_of(call->api->memory, view->id, view->started);
    call->json = json_pack("{so so}", "cores", series_of(&cores, 0), "memory",
                           series_of(&memory.bytes, memory.from));
}

void route_job_usage(ApiCall *call)
{
    show(call, DETAIL_FACTS, give_usage);
}
