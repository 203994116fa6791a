/* The board's figures as text: for programs, for Prometheus and for people. */
#ifndef CLI_SERVE_FIGURES_H
#define CLI_SERVE_FIGURES_H

#include "board.h"

#include <stdio.h>

typedef struct server_figures {
    board *board;
    const pxl_device_info *device;
    double uptime;
    size_t viewers;
} server_figures;

void write_statistics(FILE *file, const server_figures *server);
void write_metrics(FILE *file, const server_figures *server);

/* For --stats, on standard error. */
void print_totals(board *shown);

#endif
