/* A player keeps one input on the board: it opens, paces, encodes, loops and opens again. */
#ifndef CLI_SERVE_PLAYER_H
#define CLI_SERVE_PLAYER_H

#include "board.h"

/* Returns after an interrupt, or when the input has no more to give. It has reported any failure
 * that it returns. */
pxl_status play_input(const arguments *given, const endpoint *input, pxl_device *device,
                      board *shown);

#endif
