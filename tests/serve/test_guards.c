/* Who is let in, the limits, and stopping. The rules for other addresses are tested without a
 * socket, so that nothing here listens beyond the loopback interface. */
#include "serve/client.h"

#include "serve/guard.h"
#include "serve/http.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL "test: --size 64x48 --device cpu"

static const char *const paths[] = {"/",        "/stream/0.mjpg", "/snapshot/0.jpg", "/stats.json",
                                    "/metrics", "/page/frames",   "/page/frames/0"};

static pxl_status guard_for(serve_settings given, guard *rules)
{
    socket_address address;
    assert_ok(parse_address(given.bind, 0, &address));
    return set_up_guard(&given, &address, rules);
}

static void another_address_needs_a_token_or_the_flag(void **state)
{
    (void)state;
    guard rules;
    static const char *const loopback[] = {NULL, "localhost", "127.0.0.2", "::1", "[::1]"};
    for (size_t i = 0; i < COUNT(loopback); i++)
        assert_ok(guard_for((serve_settings){.bind = loopback[i]}, &rules));
    static const char *const others[] = {"0.0.0.0", "::", "192.0.2.1", "2001:db8::1"};
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_fails(guard_for((serve_settings){.bind = others[i]}, &rules), PXL_ERROR_ARGUMENT,
                     "--no-token");
        assert_ok(guard_for((serve_settings){.bind = others[i], .no_token = true}, &rules));
        assert_true(token_is_right(&rules, NULL, NULL));
    }
    /* Without a device, even a broken guard would not get as far as listening. */
    assert_refused(shell("pixlane serve test: --bind 192.0.2.1 --device absent"), 2,
                   "needs a token");

    setenv("PIXLANE_TOKEN", "inherited", 1);
    const pxl_status status = guard_for((serve_settings){.bind = "0.0.0.0"}, &rules);
    unsetenv("PIXLANE_TOKEN");
    assert_ok(status);
    assert_false(token_is_right(&rules, NULL, NULL));
    assert_true(token_is_right(&rules, NULL, "inherited"));
    char own_name[256] = "";
    gethostname(own_name, sizeof own_name - 1);
    assert_true(host_is_allowed(&rules, text_of("%s.local:8080", own_name)));
}

static void a_bad_token_file_is_explained(void **state)
{
    (void)state;
    assert_refused(shell("pixlane serve test: --token-file absent"), 1, "cannot read the token");
    const pxl_bytes contents[] = {LITERAL(""), LITERAL("\n"), LITERAL("two words"), LITERAL("a\0b"),
                                  bytes_of(text_of("%0257d", 0))};
    for (size_t i = 0; i < COUNT(contents); i++) {
        write_file("token", contents[i]);
        assert_refused(shell("pixlane serve test: --token-file token"), 2,
                       "token must hold a token");
    }
}

static int status_with(const char *header)
{
    return ask(text_of("GET /metrics HTTP/1.1\r\nHost: localhost\r\n%s", header)).status;
}

static void every_route_needs_the_token(void **state)
{
    (void)state;
    write_file("token", LITERAL("open+sesame=\r\n"));
    start_serving(SMALL " --token-file token");
    for (size_t i = 0; i < COUNT(paths); i++)
        assert_int_equal(get(paths[i]).status, 401);
    static const char *const wrong[] = {"", "open", "open+sesame=1", "Open+sesame="};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        assert_int_equal(get(text_of("/?token=%s", wrong[i])).status, 401);
        assert_int_equal(status_with(text_of("Authorization: Bearer %s", wrong[i])), 401);
    }
    assert_int_equal(get("/?token=open+sesame=").status, 200);
    assert_int_equal(get("/?token=open%2Bsesame%3D").status, 200);
    assert_int_equal(status_with("Authorization: Bearer open+sesame="), 200);
    assert_null(strstr(stop_serving(SIGTERM), "sesame"));
}

static void only_known_names_pass_as_the_host(void **state)
{
    (void)state;
    start_serving(SMALL " --allow-hosts lab,cameras.example.org");
    static const struct {
        const char *host;
        int status;
    } cases[] = {{"localhost:1", 200},
                 {"[::1]:80", 200},
                 {"192.0.2.1", 200},
                 {"LAB:8080", 200},
                 {"cameras.example.org", 200},
                 {"example.org", 403},
                 {"la", 403},
                 {"localhost.example.org", 403},
                 {"127.0.0.1.example.org", 403},
                 {"localhost:80@example.org", 403},
                 {"[", 403},
                 {":80", 403}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(ask(text_of("GET / HTTP/1.1\r\nHost: %s", cases[i].host)).status,
                         cases[i].status);
    for (size_t i = 0; i < COUNT(paths); i++)
        assert_int_equal(ask(text_of("GET %s HTTP/1.1\r\nHost: example.org", paths[i])).status,
                         403);
    assert_int_equal(ask("GET / HTTP/1.0").status, 403);
    stop_serving(SIGTERM);
}

static void there_are_no_other_pages_or_methods(void **state)
{
    (void)state;
    write_file("a.txt", LITERAL("private"));
    start_serving(SMALL);
    static const char *const absent[] = {"/a.txt",           "/../work/a.txt",
                                         "/stream/1.mjpg",   "/stream/.mjpg",
                                         "/snapshot/-1.jpg", "/snapshot/18446744073709551616.jpg",
                                         "/snapshot/0.jpgx", "/snapshot/0"};
    for (size_t i = 0; i < COUNT(absent); i++) {
        const reply got = get(absent[i]);
        assert_int_equal(got.status, 404);
        assert_contains(got.text, "N from 0 to 0");
    }
    assert_int_equal(ask("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0").status, 405);
    assert_refused(serve_briefly(text_of(SMALL " --port %d", server_port)), 1,
                   "the port is in use");
    stop_serving(SIGTERM);
}

static void assert_hung_up(FILE *connection)
{
    errno = 0;
    assert_int_equal(fgetc(connection), EOF);
    assert_int_not_equal(errno, EAGAIN);
    fclose(connection);
}

static void viewers_and_connections_are_limited(void **state)
{
    (void)state;
    start_serving("absent --device cpu --max-viewers 2 --idle-timeout 600");
    FILE *held[2 + SPARE_CONNECTIONS] = {watch("/stream/0.mjpg"), watch("/stream/0.mjpg")};
    for (size_t i = 2; i < COUNT(held); i++)
        held[i] = open_connection();
    assert_hung_up(open_connection());
    stop_serving(SIGTERM);
    for (size_t i = 0; i < COUNT(held); i++)
        fclose(held[i]);

    /* A viewer who leaves is noticed even though there is nothing to send. */
    start_serving("absent --device cpu --max-viewers 1");
    FILE *only = watch("/stream/0.mjpg");
    const reply refused = get("/stream/0.mjpg");
    assert_int_equal(refused.status, 503);
    assert_contains(refused.text, "--max-viewers");
    fclose(only);
    EVENTUALLY(statistics_have("\"viewers\": 0,"));
    fclose(watch("/stream/0.mjpg"));
    stop_serving(SIGTERM);
}

static void idle_clients_are_dropped_but_not_those_who_wait_for_us(void **state)
{
    (void)state;
    start_serving("test: late.pgm --size 640x480 --quality 100 --device cpu --idle-timeout 3");
    FILE *waiting = watch("/stream/1.mjpg");
    FILE *stalled = watch("/stream/0.mjpg");
    assert_hung_up(open_connection());
    EVENTUALLY(statistics_have("\"viewers\": 1,"));
    write_file("late.pgm", LITERAL("P5 2 1 255 ab"));
    next_jpeg(waiting);
    fclose(waiting);
    fclose(stalled);
    stop_serving(SIGTERM);
}

static void signals_end_it_with_status_0_whatever_it_waits_for(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("unopened", 0600), 0);
    static const int numbers[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        start_serving("test: unopened absent --size 320x240 --idle-timeout 600");
        FILE *clients[] = {watch("/stream/0.mjpg"), watch("/stream/1.mjpg"), open_connection()};
        next_jpeg(clients[0]);
        stop_serving(numbers[i]);
        for (size_t j = 0; j < COUNT(clients); j++)
            fclose(clients[j]);
    }
}

int main(void)
{
    unsetenv("PIXLANE_TOKEN");
    const struct CMUnitTest tests[] = {
        SERVER_TEST(another_address_needs_a_token_or_the_flag),
        SERVER_TEST(a_bad_token_file_is_explained),
        SERVER_TEST(every_route_needs_the_token),
        SERVER_TEST(only_known_names_pass_as_the_host),
        SERVER_TEST(there_are_no_other_pages_or_methods),
        SERVER_TEST(viewers_and_connections_are_limited),
        SERVER_TEST(idle_clients_are_dropped_but_not_those_who_wait_for_us),
        SERVER_TEST(signals_end_it_with_status_0_whatever_it_waits_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
