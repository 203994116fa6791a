/* The doctor's findings. Whatever touches a driver runs in a process of its own, so that a crash or
 * a hang is one more finding. The doctor itself never loads one. */
#ifndef CLI_DOCTOR_FINDINGS_H
#define CLI_DOCTOR_FINDINGS_H

#include <pixlane/status.h>

#define MOST_FINDINGS 256

typedef enum verdict {
    VERDICT_OK,
    VERDICT_ABSENT,  /* nothing is broken, but the machine might have more */
    VERDICT_PROBLEM, /* the exit status is 1 */
} verdict;

typedef struct finding {
    verdict verdict;
    char check[32];
    char text[1024];
    char fix[1024];
} finding;

/* In memory that is shared with those processes. */
typedef struct examination {
    double patience; /* seconds */
    finding findings[MOST_FINDINGS];
    size_t count;
    /* Set by a process apart. */
    uint32_t answer;
    bool has_returned;
} examination;

/* Null if there is no memory. */
examination *examination_create(double patience);
void examination_free(examination *self);

void find(examination *self, verdict outcome, const char *check, const char *format, ...)
    PXL_PRINTF(4, 5);

/* Adds to the last finding's fix. */
void prescribe(examination *self, const char *format, ...) PXL_PRINTF(2, 3);

/* Runs `step` in another process. If that dies or takes over `seconds`, adds a problem that says so
 * of `subject`, and returns false. */
bool examine_apart(examination *self, void (*step)(examination *, const char *subject),
                   const char *check, const char *subject, double seconds);

#endif
