#include "risk/saddlepoint.h"

#include <glib.h>
#include <math.h>

#define MOST_KNOTS 24 /* on each side of the mean */
#define FARTHEST_Z 7.5
#define STEP_Z 1.25
#define MOST_CORRECTION 1.0

/* The sum exceeds x as often as a standard normal exceeds z. Each tilt gives one knot directly,
 * so no equation is solved, and z is close to linear in x between them. */
typedef struct {
    double x;
    double z;
} Knot;

static Tilted tilt_sum(const Mixture *tasks, size_t count, double t)
{
    Tilted sum = {0};
    for (size_t i = 0; i < count; i++) {
        Tilted task = mixture_tilt(&tasks[i], t);
        sum.log_moment += task.log_moment;
        sum.mean += task.mean;
        sum.variance += task.variance;
    }
    return sum;
}

static Knot knot_at(Tilted sum, double t)
{
    double w = copysign(sqrt(2 * (t * sum.mean - sum.log_moment)), t);
    /* Rare large jumps make the sum so skewed that the correction runs away near the mean. */
    double correction = log(t * sqrt(sum.variance) / w) / w;
    return (Knot){sum.mean, w + CLAMP(correction, -MOST_CORRECTION, MOST_CORRECTION)};
}

/* Walks from the mean in direction (1 or -1) until past goal. Knots go to first[0],
 * first[direction] and so on. Returns how many. */
static int walk(const Mixture *tasks, size_t count, Tilted centre, double goal, int direction,
                Knot *first)
{
    Knot last = {centre.mean, 0};
    double t = 0, stride = STEP_Z / 2 / sqrt(centre.variance);
    int found = 0;
    for (int tries = 0; tries < MOST_KNOTS; tries++) {
        double next = t + direction * stride;
        Tilted sum = tilt_sum(tasks, count, next);
        Knot knot = knot_at(sum, next);
        double gained = direction * (knot.z - last.z);
        /* Rare jumps make the variance a poor guide, and at the very end the formula turns back. */
        if (!(gained < 2 * STEP_Z) || (found && !(gained > 0 && knot.x != last.x))) {
            stride /= 2;
            continue;
        }
        *first = last = knot;
        first += direction;
        found++;
        t = next;
        stride = fmin(STEP_Z / sqrt(sum.variance), 4 * stride);
        if (direction * (knot.x - goal) >= 0 || fabs(knot.z) > FARTHEST_Z)
            break;
    }
    return found;
}

void saddlepoint_tails(const Mixture *tasks, size_t count, double top, double step, double *tails,
                       size_t points)
{
    Knot knots[2 * MOST_KNOTS], *middle = knots + MOST_KNOTS;
    Tilted centre = tilt_sum(tasks, count, 0);
    int above = walk(tasks, count, centre, top, 1, middle);
    int below = walk(tasks, count, centre, top - step * (double)points, -1, middle - 1);
    if (!above || !below) {
        double deviation = fmax(sqrt(centre.variance), 1e-9);
        middle[0] = (Knot){centre.mean + deviation, 1};
        middle[-1] = (Knot){centre.mean - deviation, -1};
        above = below = 1;
    }
    const Knot *upper = middle + above - 1, *lowest = middle - below;
    for (size_t i = 0; i < points; i++) {
        double x = top - step * (double)i;
        while (upper - 1 > lowest && upper[-1].x > x)
            upper--;
        const Knot *lower = upper - 1;
        double z = lower->z + (upper->z - lower->z) * (x - lower->x) / (upper->x - lower->x);
        /* Cantelli's bound holds where the approximation does not. */
        double bound = centre.variance / (centre.variance + (x - centre.mean) * (x - centre.mean));
        double tail = erfc(z * M_SQRT1_2) / 2;
        tails[i] = x > centre.mean ? fmin(tail, bound) : fmax(tail, 1 - bound);
    }
}
