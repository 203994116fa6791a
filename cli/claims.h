/* Keeps a run from overwriting one of its inputs or writing two results to one name. */
#ifndef CLI_CLAIMS_H
#define CLI_CLAIMS_H

#include <pixlane/status.h>

#include <pthread.h>
#include <time.h>

/* A file's device and inode, or a 128-bit hash of its path. Never all zeros. */
typedef struct file_key {
    uint64_t halves[2];
} file_key;

typedef struct key_set {
    file_key *slots;
    size_t count;
    size_t capacity;
} key_set;

typedef struct claims {
    pthread_mutex_t mutex;
    key_set inputs;
    key_set outputs;
    bool outputs_are_distinct; /* so they need not be remembered */
    /* Once files are being written only recent names are kept, so that memory stays flat. A name
     * from before those is known by its file, which is newer than the run. */
    key_set older;
    bool is_writing;
    bool has_forgotten;
    char *first_path;
    struct timespec began;
} claims;

#define CLAIMS_INIT                        \
    {                                      \
        .mutex = PTHREAD_MUTEX_INITIALIZER \
    }

/* Both are a pxl_path_fn whose `user` is the claims. Inputs come first; outputs are thread safe. */
pxl_status protect_input(void *user, const char *path);
pxl_status claim_output(void *user, const char *path);

/* Ends the rehearsal, whose outputs are forgotten. */
void forget_outputs(claims *self);

void clear_claims(claims *self);

#endif
