#include "io/output_file.h"

#include "base/checked.h"
#include "io/random_access.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Short enough for a cancellation to be noticed soon. */
#define LONGEST_WRITE ((size_t)32 << 20)
#define MOST_STALE_TEMPORARIES 100

pxl_status pxl_write_failure(const char *path, int error)
{
    return PXL_FAIL(PXL_ERROR_IO, "cannot write %s: %s",
                    strcmp(path, "-") == 0 ? "to standard output" : path, pxl_system_reason(error));
}

static pxl_status fail(const pxl_output_file *file, int error)
{
    if (error == EEXIST && file->no_clobber)
        return PXL_FAIL(PXL_ERROR_IO, "%s exists already, and --no-clobber keeps it", file->path);
    return pxl_write_failure(file->path, error);
}

static pxl_status make_folders(const pxl_output_file *file)
{
    char folder[PXL_PATH_SIZE];
    memcpy(folder, file->target, sizeof folder);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return PXL_FAIL(PXL_ERROR_IO, "cannot make the folder %s: %s", folder,
                            pxl_system_reason(errno));
        *slash = '/';
    }
    return PXL_OK;
}

/* Returns an errno value. The name is short, since the real one may be as long as a name can be. */
static int create_temporary(pxl_output_file *file)
{
    const int folder_length = (int)(pxl_path_base(file->target) - file->target);
    for (unsigned attempt = 0; attempt < MOST_STALE_TEMPORARIES; attempt++) {
        if (snprintf(file->temporary, PXL_PATH_SIZE, "%.*s.pixlane-%ld-%" PRIxPTR "-%u.part",
                     folder_length, file->target, (long)getpid(), (uintptr_t)file,
                     attempt) >= PXL_PATH_SIZE)
            return ENAMETOOLONG;
        file->descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0)
            return 0;
        if (errno != EEXIST)
            return errno;
    }
    return EBUSY;
}

static void find_target(pxl_output_file *file, bool exists)
{
    char *resolved = exists ? realpath(file->path, NULL) : NULL;
    snprintf(file->target, sizeof file->target, "%s", resolved ? resolved : file->path);
    free(resolved);
}

/* `existing` is null for a new file. */
static pxl_status open_beside(pxl_output_file *file, const struct stat *existing)
{
    if (existing && file->no_clobber)
        return fail(file, EEXIST);
    find_target(file, existing);
    int error = create_temporary(file);
    if (error == ENOENT) {
        PXL_TRY(make_folders(file));
        error = create_temporary(file);
    }
    if (error != 0)
        return fail(file, error);
    /* A private file must not become public by being replaced. */
    if (existing)
        fchmod(file->descriptor, existing->st_mode & 0777);
    return PXL_OK;
}

static pxl_status open_directly(pxl_output_file *file)
{
    do {
        PXL_TRY(pxl_cancel_check(&file->cancel));
        file->descriptor = strcmp(file->path, "-") == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                        : open(file->path, O_WRONLY | O_CLOEXEC);
    } while (file->descriptor < 0 && errno == EINTR);
    if (file->descriptor < 0)
        return fail(file, errno);
    if (!file->seeks)
        return PXL_OK;
    file->pipe = file->descriptor;
    const int error = pxl_open_temporary(&file->descriptor);
    file->is_spooled = error == 0;
    if (error != 0)
        close(file->pipe);
    return error == 0 ? PXL_OK : PXL_FAIL(PXL_ERROR_IO, PXL_TEMPORARY_FAULT(error));
}

pxl_status pxl_output_open(pxl_output_file *file, const char *path)
{
    snprintf(file->path, sizeof file->path, "%s", path);
    file->temporary[0] = '\0';
    file->buffered = 0;
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(about.st_mode)))
        PXL_TRY(open_directly(file));
    else
        PXL_TRY(open_beside(file, exists ? &about : NULL));
    file->is_open = true;
    return PXL_OK;
}

/* Returns an errno value. Only making a file tells, so one is made in the nearest folder there is.
 */
static int try_creating(pxl_output_file *file)
{
    struct stat about;
    const bool exists = stat(file->path, &about) == 0;
    if (!exists && errno != ENOENT)
        return errno;
    if (exists && !S_ISREG(about.st_mode))
        return S_ISDIR(about.st_mode) ? EISDIR : 0;
    if (exists && file->no_clobber)
        return EEXIST;
    find_target(file, exists);
    for (char *slash; (slash = strrchr(file->target, '/')) && slash > file->target;) {
        *slash = '\0';
        if (access(file->target, F_OK) == 0) {
            *slash = '/';
            break;
        }
    }
    const int error = create_temporary(file);
    if (error == 0) {
        close(file->descriptor);
        unlink(file->temporary);
    }
    return error;
}

pxl_status pxl_output_check(const char *path, bool no_clobber)
{
    pxl_output_file trial = {.no_clobber = no_clobber};
    snprintf(trial.path, sizeof trial.path, "%s", path);
    const int error = strcmp(path, "-") == 0 ? 0 : try_creating(&trial);
    return error == 0 ? PXL_OK : fail(&trial, error);
}

static pxl_status write_all(const pxl_output_file *file, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        PXL_TRY(pxl_cancel_check(&file->cancel));
        const ssize_t count = write(file->descriptor, bytes, pxl_min(size, LONGEST_WRITE));
        if (count >= 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = file->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return fail(file, errno);
        }
    }
    return PXL_OK;
}

pxl_status pxl_output_flush(pxl_output_file *file)
{
    const size_t size = file->buffered;
    file->buffered = 0;
    return write_all(file, file->buffer, size);
}

pxl_status pxl_output_write(pxl_output_file *file, const void *bytes, size_t size)
{
    if (size > sizeof file->buffer - file->buffered)
        PXL_TRY(pxl_output_flush(file));
    if (size >= sizeof file->buffer)
        return write_all(file, bytes, size);
    memcpy(file->buffer + file->buffered, bytes, size);
    file->buffered += size;
    return PXL_OK;
}

/* Returns an errno value. */
static int publish(const pxl_output_file *file)
{
    /* Unlike renaming, linking refuses a file that has appeared meanwhile. FAT has no links. */
    if (file->no_clobber) {
        if (link(file->temporary, file->target) == 0)
            return unlink(file->temporary) == 0 ? 0 : errno;
        if (errno == EEXIST)
            return EEXIST;
    }
    return rename(file->temporary, file->target) == 0 ? 0 : errno;
}

/* Leaves the pipe as the descriptor. */
static pxl_status pour_spool(pxl_output_file *file)
{
    const int spool = file->descriptor;
    file->descriptor = file->pipe;
    file->is_spooled = false;
    const off_t size = lseek(spool, 0, SEEK_END);
    pxl_status status = size < 0 ? fail(file, errno) : PXL_OK;
    for (uint64_t done = 0; status == PXL_OK && done < (uint64_t)size;
         done += sizeof file->buffer) {
        const size_t count = pxl_min((uint64_t)size - done, sizeof file->buffer);
        const int error = pxl_read_at(spool, file->buffer, count, done);
        status = error ? PXL_FAIL(PXL_ERROR_IO, PXL_TEMPORARY_FAULT(error))
                       : write_all(file, file->buffer, count);
    }
    close(spool);
    return status;
}

static pxl_status write_the_rest(pxl_output_file *file)
{
    PXL_TRY(pxl_output_flush(file));
    return file->is_spooled ? pour_spool(file) : PXL_OK;
}

pxl_status pxl_output_commit(pxl_output_file *file)
{
    if (!file->is_open)
        return PXL_OK;
    const pxl_status status = write_the_rest(file);
    if (status != PXL_OK) {
        pxl_output_discard(file);
        return status;
    }
    file->is_open = false;
    /* Network file systems report a full disk only now. */
    int error = close(file->descriptor) == 0 || errno == EINTR ? 0 : errno;
    if (error == 0 && *file->temporary)
        error = publish(file);
    if (error != 0 && *file->temporary)
        unlink(file->temporary);
    return error == 0 ? PXL_OK : fail(file, error);
}

void pxl_output_discard(pxl_output_file *file)
{
    if (!file->is_open)
        return;
    file->is_open = false;
    close(file->descriptor);
    if (file->is_spooled)
        close(file->pipe);
    file->is_spooled = false;
    if (*file->temporary)
        unlink(file->temporary);
}
