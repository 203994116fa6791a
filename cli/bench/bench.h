/* The benchmarks. Each prints its own results. */
#ifndef CLI_BENCH_BENCH_H
#define CLI_BENCH_BENCH_H

#include "arguments.h"

pxl_status bench_jpeg(const settings *given, const char *input);
pxl_status bench_ingest(const settings *given, const char *input);
pxl_status bench_filters(const arguments *given);

/* Bytes a second from one thread, in a quick trial: by the driver's copy from pageable memory, and
 * from pinned memory. */
pxl_status measure_bus(pxl_device *device, double *pageable, double *pinned);

/* Opens `input`, where "test:" is 3840x2160 and `usual` unless the options say otherwise. */
pxl_status open_bench_input(const settings *given, const char *input, pxl_format usual,
                            pxl_source **source);

/* An image in `memory` with the size, format, colour and pixels of `original`. */
pxl_status duplicate_image(pxl_device *device, const pxl_image *original, pxl_memory memory,
                           pxl_image **copy);

/* Fails unless `file` is what the CPU makes of `original`. */
pxl_status check_against_cpu(const pxl_image *original, const pxl_jpeg_options *options,
                             pxl_bytes file);

/* Sorts the values. */
double median(double *values, size_t count);

#endif
