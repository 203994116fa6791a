#include "io/random_access.h"

#include <errno.h>
#include <unistd.h>

int pxl_read_at(int descriptor, void *bytes, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size;) {
        const ssize_t count =
            pread(descriptor, (uint8_t *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return ENODATA;
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (uint64_t)count : 0;
    }
    return 0;
}

int pxl_write_at(int descriptor, const void *bytes, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size;) {
        const ssize_t count =
            pwrite(descriptor, (const uint8_t *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (uint64_t)count : 0;
    }
    return 0;
}

int pxl_open_temporary(int *descriptor)
{
    *descriptor = pxl_open_nameless(pxl_temporary_folder());
    return *descriptor < 0 ? errno : 0;
}
