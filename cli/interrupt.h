/* Ctrl-C and its kin. They only set a flag, so that unfinished files can be removed. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <pthread.h>
#include <stdbool.h>

/* Also turns a closed pipe and a file-size limit into ordinary write errors. */
void catch_interrupts(void);

/* A pxl_cancel_fn. */
bool was_interrupted(void *unused);

/* After an interrupt, gets a thread out of any read or write that it is waiting in. */
void wake_if_interrupted(pthread_t thread);

/* Ends the process by the signal that was caught, if any, so that a calling shell stops too. */
void die_if_interrupted(void);

#endif
