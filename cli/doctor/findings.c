#include "doctor/findings.h"

#include "base/checked.h"
#include "base/platform.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MICROSECONDS 2000
#define SECONDS_TO_DIE 1.0

examination *examination_create(double patience)
{
    examination *self =
        mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED)
        return NULL;
    self->patience = patience;
    /* If the parent ignored it, children would vanish without their status. */
    signal(SIGCHLD, SIG_DFL);
    return self;
}

void examination_free(examination *self)
{
    munmap(self, sizeof *self);
}

void find(examination *self, verdict outcome, const char *check, const char *format, ...)
{
    /* Once the list is full, only a problem takes the last place. */
    if (self->count == MOST_FINDINGS && outcome != VERDICT_PROBLEM)
        return;
    finding *fresh = &self->findings[pxl_min(self->count, MOST_FINDINGS - 1)];
    *fresh = (finding){.verdict = outcome};
    snprintf(fresh->check, sizeof fresh->check, "%s", check);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh->text, sizeof fresh->text, format, arguments);
    va_end(arguments);
    self->count = pxl_min(self->count + 1, MOST_FINDINGS);
}

void prescribe(examination *self, const char *format, ...)
{
    char *fix = self->findings[self->count - 1].fix;
    const size_t used = strlen(fix);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fix + used, sizeof self->findings->fix - used, format, arguments);
    va_end(arguments);
}

/* A driver's chatter must not reach the report, nor a stuck process keep a pipe open. */
static void detach(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    const int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
}

/* Never blocks: a process that is stuck inside the kernel cannot even be killed. */
static bool has_ended(pid_t child, double seconds, int *status)
{
    for (const double start = pxl_seconds(); waitpid(child, status, WNOHANG) == 0;
         usleep(POLL_MICROSECONDS))
        if (pxl_seconds() - start > seconds)
            return false;
    return true;
}

bool examine_apart(examination *self, void (*step)(examination *, const char *subject),
                   const char *check, const char *subject, double seconds)
{
    self->answer = 0;
    self->has_returned = false;
    fflush(stdout);
    const pid_t child = fork();
    if (child < 0) {
        find(self, VERDICT_PROBLEM, check, "cannot start a process to try %s: %s", subject,
             strerror(errno));
        return false;
    }
    if (child == 0) {
        detach();
        step(self, subject);
        self->has_returned = true;
        _exit(0);
    }
    int status = 0;
    if (!has_ended(child, seconds, &status)) {
        kill(child, SIGKILL);
        has_ended(child, SECONDS_TO_DIE, &status);
        find(self, VERDICT_PROBLEM, check, "%s hangs: there was no answer in %g s", subject,
             seconds);
        return false;
    }
    if (!self->has_returned)
        find(self, VERDICT_PROBLEM, check, "%s crashes: %s", subject,
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended the process");
    return self->has_returned;
}
