#include "cli/shell.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_FILE "../output"
#define ERROR_FILE "../errors"
#define MOST_WAITS 60000

/* The command lies one folder above the tests, wherever the build has been copied. */
static const char *build_folder(void)
{
    char *path = scratch_memory(PATH_MAX);
    assert_true(readlink("/proc/self/exe", path, PATH_MAX - 1) > 0);
    const char *slash = strrchr(path, '/');
    return text_of("%.*s/..", (int)(slash - path), path);
}

pid_t start_shell(const char *line)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    const int writing = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, OUTPUT_FILE, writing, 0666);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, ERROR_FILE, writing, 0666);
    /* In a group of its own, so that a whole pipeline can be ended. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    char *const words[] = {
        "sh", "-c", text_of("PATH=\"$1:$PATH\"\n%s", line), "sh", (char *)build_folder(), NULL};
    pid_t child;
    assert_int_equal(posix_spawn(&child, "/bin/sh", &files, &attributes, words, environ), 0);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return child;
}

outcome await_shell(pid_t child)
{
    int status = 0;
    struct rusage usage = {0};
    for (int waits = 0; wait4(child, &status, WNOHANG, &usage) == 0; waits++) {
        if (waits == MOST_WAITS)
            kill(-child, SIGKILL);
        usleep(1000);
    }
    const pxl_bytes output = read_file(OUTPUT_FILE);
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output,
                     (const char *)output.data, (const char *)read_file(ERROR_FILE).data,
                     usage.ru_maxrss};
}

outcome shell(const char *line)
{
    return await_shell(start_shell(line));
}

outcome on_cpu(const char *line)
{
    return shell(text_of("%s --device cpu", line));
}

outcome succeeded(outcome got)
{
    if (got.status != 0)
        fail_msg("status %d: %s", got.status, got.errors);
    return got;
}

void assert_refused(outcome got, int status, const char *words)
{
    assert_contains(got.errors, words);
    assert_int_equal(strncmp(got.errors, "pixlane: ", strlen("pixlane: ")), 0);
    assert_string_equal(got.errors + strcspn(got.errors, "\n"), "\n");
    if (got.status != status)
        fail_msg("status %d, not %d: %s", got.status, status, got.errors);
}

void require_program(const char *name)
{
    if (shell(text_of("command -v %s", name)).status != 0)
        skip();
}
