#include "drivers/queue/timers.h"

#include "io/host/clock.h"

void timer_arm(Queue *queue, Timer *timer, double delay)
{
    double wanted = clock_steady() + delay;
    if (timer->source && timer->due <= wanted)
        return;
    timer_stop(timer);
    timer->source = g_timeout_add((guint)ceil(delay * 1e3), timer->callback, queue);
    timer->due = wanted;
}

void timer_stop(Timer *timer)
{
    g_clear_handle_id(&timer->source, g_source_remove);
}

void dispatch_soon(Queue *queue)
{
    timer_arm(queue, &queue->dispatcher, 0);
}
