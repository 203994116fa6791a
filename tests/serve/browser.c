#include "serve/browser.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SECONDS 120
/* It reads commands from descriptor 3 and answers on 4. No name resolves, so it can reach nothing
 * but the server. Its sandbox does not work for root. */
#define LAUNCH                                                                                 \
    "home=$(mktemp -d) && cd \"$home\" || exit; HOME=$home chromium --headless --no-sandbox "  \
    "--disable-gpu --disable-dev-shm-usage --disable-background-networking --no-proxy-server " \
    "--disable-component-update --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "   \
    "--user-data-dir=profile --remote-debugging-pipe </dev/null >/dev/null 2>&1; rm -rf \"$home\""

static pid_t browser;
static FILE *answers;
static char session[128]; /* as the start of a command, once there is a tab */

/* Returns the answer, passing over events. */
static const char *call(const char *method, const char *parameters)
{
    static int id;
    const char *opening = text_of("{\"id\":%d,", ++id);
    const char *command =
        text_of("%s%s\"method\":\"%s\",\"params\":{%s}}", opening, session, method, parameters);
    const size_t size = strlen(command) + 1;
    assert_int_equal(send(fileno(answers), command, size, MSG_NOSIGNAL), size);
    char *message = NULL;
    size_t capacity = 0;
    const char *answer = NULL;
    while (!answer && getdelim(&message, &capacity, '\0', answers) > 0)
        if (strncmp(message, opening, strlen(opening)) == 0)
            answer = text_of("%s", message);
    free(message);
    if (!answer)
        fail_msg("chromium did not answer %s", method);
    return answer ? answer : "";
}

static const char *field_of(const char *answer, const char *name)
{
    const char *key = text_of("\"%s\":\"", name);
    assert_contains(answer, key);
    const char *value = strstr(answer, key) + strlen(key);
    return text_of("%.*s", (int)strcspn(value, "\""), value);
}

static void launch(void)
{
    require_program("chromium");
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], 3);
    posix_spawn_file_actions_adddup2(&files, 3, 4);
    char *const words[] = {"sh", "-c", LAUNCH, NULL};
    assert_int_equal(posix_spawn(&browser, "/bin/sh", &files, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    answers = fdopen(ends[0], "r");

    const char *tab = field_of(call("Target.createTarget", "\"url\":\"about:blank\""), "targetId");
    const char *attached =
        call("Target.attachToTarget", text_of("\"targetId\":\"%s\",\"flatten\":true", tab));
    snprintf(session, sizeof session, "\"sessionId\":\"%s\",", field_of(attached, "sessionId"));
    call("Emulation.setDeviceMetricsOverride",
         "\"width\":960,\"height\":680,\"deviceScaleFactor\":1,\"mobile\":false");
}

void visit(const char *path)
{
    if (!answers)
        launch();
    const char *address = text_of("http://127.0.0.1:%d%s", server_port, path);
    call("Page.navigate", text_of("\"url\":\"%s\"", address));
    await_page(text_of("location.href === '%s' && document.readyState === 'complete'", address));
}

static const char *evaluate(const char *script)
{
    char *quoted = scratch_memory(2 * strlen(script) + 1);
    for (char *next = quoted; *script; *next++ = *script++)
        if (*script == '"' || *script == '\\')
            *next++ = '\\';
    return call("Runtime.evaluate", text_of("\"awaitPromise\":true,\"expression\":\"%s\"", quoted));
}

bool page_says(const char *script)
{
    return strstr(evaluate(script), "\"result\":{\"type\":\"boolean\",\"value\":true}") != NULL;
}

void await_page(const char *script)
{
    for (int tries = 0; !page_says(script); tries++)
        wait_a_moment(tries, script);
}

void save_screenshot(const char *path)
{
    const char *answer = call("Page.captureScreenshot", "\"format\":\"jpeg\",\"quality\":70");
    write_file("screenshot", bytes_of(field_of(answer, "data")));
    succeeded(shell(text_of("base64 -d screenshot >'%s'", path)));
}

/* It ends when its pipes close. */
int close_browser(void **state)
{
    (void)state;
    if (answers) {
        fclose(answers);
        waitpid(browser, NULL, 0);
    }
    return 0;
}
