#include "io/reader.h"

#include "base/checked.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_SIZE ((size_t)64 << 10)
#define PIPE_SIZE (1 << 20)
#define GLANCE_MILLISECONDS 50
/* Short enough for a cancellation to be noticed soon. */
#define LONGEST_READ ((size_t)32 << 20)

static pxl_status open_descriptor(pxl_reader *reader, const char *path)
{
    do {
        PXL_TRY(pxl_cancel_check(&reader->cancel));
        reader->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(path, O_RDONLY | O_CLOEXEC);
    } while (reader->descriptor < 0 && errno == EINTR);
    if (reader->descriptor < 0)
        return PXL_FAIL(PXL_ERROR_IO, "cannot open it: %s", pxl_system_reason(errno));
    reader->is_open = true;
    return PXL_OK;
}

pxl_status pxl_reader_open(pxl_reader *reader, const char *path, pxl_cancel cancel)
{
    *reader = (pxl_reader){.cancel = cancel};
    PXL_TRY(open_descriptor(reader, path));
    struct stat about;
    if (fstat(reader->descriptor, &about) != 0)
        return PXL_FAIL(PXL_ERROR_IO, "cannot read it: %s", pxl_system_reason(errno));
    const off_t position = lseek(reader->descriptor, 0, SEEK_CUR);
    reader->is_file = S_ISREG(about.st_mode) && position >= 0 && position < about.st_size;
    if (reader->is_file) {
        reader->origin = (uint64_t)position;
        reader->size = reader->unread = (uint64_t)(about.st_size - position);
    }
#ifdef F_SETPIPE_SZ
    /* The usual 64 KiB costs 200 task switches for a 4K frame. A refusal is harmless. */
    if (S_ISFIFO(about.st_mode))
        fcntl(reader->descriptor, F_SETPIPE_SZ, PIPE_SIZE);
#endif
    return PXL_OK;
}

void pxl_reader_close(pxl_reader *reader)
{
    if (reader->is_open)
        close(reader->descriptor);
    free(reader->buffer);
    *reader = (pxl_reader){0};
}

pxl_status pxl_reader_hold(pxl_reader *reader, pxl_bytes bytes)
{
    const size_t capacity = pxl_max(bytes.size, BUFFER_SIZE);
    uint8_t *buffer = realloc(reader->buffer, capacity);
    if (!buffer)
        return PXL_OUT_OF_MEMORY("reading a frame");
    memcpy(buffer, bytes.data, bytes.size);
    *reader = (pxl_reader){.is_file = true,
                           .size = bytes.size,
                           .buffer = buffer,
                           .capacity = capacity,
                           .end = bytes.size,
                           .cancel = reader->cancel};
    return PXL_OK;
}

static int poll_for(const pxl_reader *reader, int milliseconds)
{
    struct pollfd wanted = {.fd = reader->descriptor, .events = POLLIN};
    return poll(&wanted, 1, milliseconds);
}

/* Returns 0 at the end and after a failure. */
static size_t read_some(pxl_reader *reader, uint8_t *destination, uint64_t size)
{
    size = pxl_min(size, LONGEST_READ);
    if (reader->is_file)
        size = pxl_min(size, reader->unread);
    while (size > 0 && reader->failure == PXL_OK) {
        reader->failure = pxl_cancel_check(&reader->cancel);
        if (reader->failure != PXL_OK)
            break;
        /* No signal may ever come to end a wait that has been cancelled. */
        if (!reader->is_file && reader->cancel.asked && poll_for(reader, GLANCE_MILLISECONDS) <= 0)
            continue;
        const ssize_t count = read(reader->descriptor, destination, size);
        if (count >= 0) {
            reader->unread -= reader->is_file ? (uint64_t)count : 0;
            return (size_t)count;
        }
        if (errno == EAGAIN)
            poll_for(reader, -1);
        else if (errno != EINTR)
            reader->failure =
                PXL_FAIL(PXL_ERROR_IO, "cannot read it: %s", pxl_system_reason(errno));
    }
    return 0;
}

/* Leaves free space at the end of the buffer, and gives back what a long peek took. */
static bool make_room(pxl_reader *reader)
{
    const size_t held = reader->end - reader->begin;
    if (reader->begin > 0)
        memmove(reader->buffer, reader->buffer + reader->begin, held);
    reader->begin = 0;
    reader->end = held;
    if (held < reader->capacity && (held > 0 || reader->capacity == BUFFER_SIZE))
        return true;
    const size_t capacity = held ? 2 * held : BUFFER_SIZE;
    uint8_t *buffer = realloc(reader->buffer, capacity);
    if (!buffer) {
        reader->failure = PXL_OUT_OF_MEMORY("reading ahead");
        return false;
    }
    reader->buffer = buffer;
    reader->capacity = capacity;
    return true;
}

pxl_bytes pxl_reader_peek(pxl_reader *reader, uint64_t size)
{
    while (reader->end - reader->begin < size && make_room(reader)) {
        const size_t count =
            read_some(reader, reader->buffer + reader->end, reader->capacity - reader->end);
        if (count == 0)
            break;
        reader->end += count;
    }
    return (pxl_bytes){reader->buffer ? reader->buffer + reader->begin : NULL,
                       reader->end - reader->begin};
}

pxl_status pxl_reader_read(pxl_reader *reader, void *destination, uint64_t size)
{
    uint8_t *next = destination;
    while (size > 0) {
        size_t count;
        if (reader->begin == reader->end && size >= BUFFER_SIZE) {
            count = read_some(reader, next, size);
        } else {
            const pxl_bytes held = pxl_reader_peek(reader, 1);
            count = pxl_min(held.size, size);
            if (count > 0)
                memcpy(next, held.data, count);
            pxl_reader_consume(reader, count);
        }
        if (count == 0)
            return pxl_reader_cut_off(reader);
        next += count;
        size -= count;
    }
    return PXL_OK;
}

pxl_status pxl_reader_skip(pxl_reader *reader, uint64_t size)
{
    while (size > 0) {
        if (reader->is_file && reader->begin == reader->end) {
            if (size > reader->unread)
                return pxl_reader_cut_off(reader);
            if (lseek(reader->descriptor, (off_t)size, SEEK_CUR) < 0)
                return PXL_FAIL(PXL_ERROR_IO, "cannot seek in it: %s", pxl_system_reason(errno));
            reader->unread -= size;
            break;
        }
        const size_t count = pxl_min(pxl_reader_peek(reader, 1).size, size);
        if (count == 0)
            return pxl_reader_cut_off(reader);
        pxl_reader_consume(reader, count);
        size -= count;
    }
    return PXL_OK;
}

pxl_status pxl_reader_seek(pxl_reader *reader, uint64_t offset)
{
    offset = pxl_min(offset, reader->size);
    if (lseek(reader->descriptor, (off_t)(reader->origin + offset), SEEK_SET) < 0)
        return PXL_FAIL(PXL_ERROR_IO, "cannot seek in it: %s", pxl_system_reason(errno));
    reader->begin = reader->end = 0;
    reader->unread = reader->size - offset;
    return PXL_OK;
}

uint64_t pxl_reader_left(pxl_reader *reader, uint64_t wanted)
{
    if (reader->is_file)
        return reader->unread + (reader->end - reader->begin);
    return pxl_reader_peek(reader, wanted).size;
}

pxl_status pxl_reader_more(pxl_reader *reader)
{
    if (pxl_reader_left(reader, 1) > 0)
        return PXL_OK;
    return reader->failure != PXL_OK ? reader->failure : PXL_END;
}

pxl_status pxl_reader_cut_off(const pxl_reader *reader)
{
    if (reader->failure != PXL_OK)
        return reader->failure;
    return PXL_FAIL(PXL_ERROR_DATA, "it is cut off in the middle of an image");
}

bool pxl_reader_wait(const pxl_reader *reader, double seconds)
{
    if (!reader->is_open || reader->is_file || reader->begin < reader->end)
        return true;
    return poll_for(reader, seconds > 0 ? (int)((seconds < 1e6 ? seconds : 1e6) * 1000) : 0) != 0;
}
