#include "interrupt.h"

#include "base/checked.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int caught;

static void on_signal(int number)
{
    atomic_store(&caught, number);
}

void catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < PXL_COUNT(numbers); i++) {
        /* Without SA_RESTART, so that waiting calls return. nohup's choice is respected. */
        const struct sigaction action = {.sa_handler = on_signal};
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted(void *unused)
{
    (void)unused;
    return atomic_load(&caught) != 0;
}

void wake_if_interrupted(pthread_t thread)
{
    if (was_interrupted(NULL))
        pthread_kill(thread, atomic_load(&caught));
}

void die_if_interrupted(void)
{
    if (!was_interrupted(NULL))
        return;
    signal(atomic_load(&caught), SIG_DFL);
    raise(atomic_load(&caught));
}
