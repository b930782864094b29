#include "apps/cli/copy.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool copy_rest(int from, int to)
{
    char block[65536];
    for (ssize_t length; (length = read(from, block, sizeof block));) {
        if (length < 0 && errno != EINTR)
            return false;
        for (ssize_t done = 0; done < length;) {
            ssize_t written = write(to, block + done, (size_t)(length - done));
            if (written < 0 && errno == EAGAIN)
                poll(&(struct pollfd){to, POLLOUT, 0}, 1, -1);
            else if (written < 0 && errno != EINTR)
                return false;
            done += written > 0 ? written : 0;
        }
    }
    return true;
}
