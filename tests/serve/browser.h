/* A headless chromium with one tab, driven through its DevTools protocol on a pair of pipes. */
#ifndef TESTS_SERVE_BROWSER_H
#define TESTS_SERVE_BROWSER_H

#include "serve/client.h"

/* Starts the browser if need be, or skips the test. `path` is on the running server. */
void visit(const char *path);

/* Runs JavaScript in the page, awaiting any promise. Returns whether it gave `true`. */
bool page_says(const char *script);

/* Fails unless the script comes to give `true`. */
void await_page(const char *script);

void save_screenshot(const char *path);

/* A group's teardown. */
int close_browser(void **state);

#endif
