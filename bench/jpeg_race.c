/* jpeg-race [--alone] [FILTER]: pixlane beside nvJPEG, libjpeg-turbo and the bus, as a table.
 * FILTER picks the cases whose names contain it; --alone leaves out the GPU's peers, for profiling.
 */
#include "race.h"

#include <string.h>

#define FOUR_K MOSAIC_WIDTH, MOSAIC_HEIGHT
#define JPEG_PLANES PXL_FORMAT_YUV420P, PXL_RANGE_FULL

/* Unless a filter names others, OpenCL meets CUDA in the first few. */
#define TWIN_CASES 5

/* Cases in plain host memory are for the CPU device. */
/* clang-format off */
static const race_case cases[] = {
    {"4K, standard tables", FOUR_K, JPEG_PLANES, PXL_MEMORY_DEVICE, 90, false, false},
    {"4K, optimised tables", FOUR_K, JPEG_PLANES, PXL_MEMORY_DEVICE, 90, true, false},
    {"4K latency, standard", FOUR_K, JPEG_PLANES, PXL_MEMORY_DEVICE, 90, false, true},
    {"4K latency, optimised", FOUR_K, JPEG_PLANES, PXL_MEMORY_DEVICE, 90, true, true},
    {"4K from pinned memory, standard", FOUR_K, JPEG_PLANES, PXL_MEMORY_PINNED, 90, false, false},
    {"4K from pinned memory, optimised", FOUR_K, JPEG_PLANES, PXL_MEMORY_PINNED, 90, true, false},
    {"1920x1080", 1920, 1080, JPEG_PLANES, PXL_MEMORY_DEVICE, 90, false, false},
    {"256x256", 256, 256, JPEG_PLANES, PXL_MEMORY_DEVICE, 90, false, false},
    {"4K, quality 75", FOUR_K, JPEG_PLANES, PXL_MEMORY_DEVICE, 75, false, false},
    {"4K, quality 95", FOUR_K, JPEG_PLANES, PXL_MEMORY_DEVICE, 95, false, false},
    {"4K RGB, standard", FOUR_K, PXL_FORMAT_RGB8, PXL_RANGE_FULL, PXL_MEMORY_DEVICE, 90, false, false},
    {"4K RGB, optimised", FOUR_K, PXL_FORMAT_RGB8, PXL_RANGE_FULL, PXL_MEMORY_DEVICE, 90, true, false},
    {"4K NV12, limited BT.709", FOUR_K, PXL_FORMAT_NV12, PXL_RANGE_LIMITED, PXL_MEMORY_DEVICE, 90, false, false},
    {"4K UYVY, limited BT.709", FOUR_K, PXL_FORMAT_UYVY, PXL_RANGE_LIMITED, PXL_MEMORY_DEVICE, 90, false, false},
    {"CPU, 4K latency", FOUR_K, JPEG_PLANES, PXL_MEMORY_HOST, 90, false, true},
    {"CPU, 4K on all cores", FOUR_K, JPEG_PLANES, PXL_MEMORY_HOST, 90, false, false},
};
/* clang-format on */

typedef struct score {
    double rate; /* frames a second; zero if not run */
    unsigned threads;
} score;

/* The best over the numbers of threads, which end with a zero. */
static score best_score(const contender *who, const workload *work, const unsigned *threads)
{
    if (work->what->is_latency)
        return (score){1 / median_seconds_of_one_frame(who, work), 1};
    score best = {0};
    for (; *threads; threads++) {
        const double rate = frames_per_second(who, work, *threads);
        if (rate > best.rate)
            best = (score){rate, *threads};
    }
    return best;
}

static void print_score(score result, const race_case *what)
{
    char text[64] = "";
    if (result.rate > 0 && what->is_latency)
        snprintf(text, sizeof text, "%.3f ms", 1e3 / result.rate);
    else if (result.rate > 0)
        snprintf(text, sizeof text, result.threads > 1 ? "%.0f fps (%u)" : "%.0f fps", result.rate,
                 result.threads);
    printf(" %15s |", text);
}

static void print_ratio(score ours, score theirs, const char *format, double scale)
{
    char text[32] = "";
    if (theirs.rate > 0)
        snprintf(text, sizeof text, format, ours.rate / theirs.rate * scale);
    printf(" %6s |", text);
}

/* The same card under CUDA, which is the peer of an OpenCL device. Null if there is none. */
static pxl_device *open_twin(const char *id)
{
    pxl_device *twin = NULL;
    pxl_device_info info = {.struct_size = sizeof info};
    for (size_t i = 0; strncmp(id, "opencl", 6) == 0 && pxl_device_list(i, &info) == PXL_OK; i++)
        if (strcmp(info.id, id) == 0 && strncmp(info.same_as, "cuda", 4) == 0)
            MUST(pxl_device_open(info.same_as, NULL, &twin));
    return twin;
}

static void run_case(const race_case *what, const uint8_t *mosaic, pxl_device *device,
                     pxl_device *twin, bool is_alone)
{
    pxl_device_info info = {.struct_size = sizeof info};
    MUST(pxl_device_describe(device, &info));
    workload work = workload_make(what, mosaic, device);
    const score ours = best_score(&pixlane_contender, &work, (const unsigned[]){1, 0});
    score peer = {0};
    score bus = {0};
    if (what->memory == PXL_MEMORY_HOST) {
        peer = best_score(&libjpeg_contender, &work, (const unsigned[]){info.compute_units, 0});
    } else if (twin) {
        workload_free(&work);
        work = workload_make(what, mosaic, twin);
        peer = best_score(&pixlane_contender, &work, (const unsigned[]){1, 0});
    } else if (!is_alone && strcmp(info.backend, "cuda") == 0) {
#ifdef HAVE_NVJPEG
        /* nvJPEG cannot convert the range or the matrix. */
        if (what->range == PXL_RANGE_FULL)
            peer = best_score(&nvjpeg_contender, &work, (const unsigned[]){4, 8, 16, 0});
        bus = best_score(&bus_contender, &work, (const unsigned[]){1, 2, 0});
#else
        STOP("this jpeg-race was built without nvJPEG; build it with ./dev bundle");
#endif
    }
    printf("| %-32s |", what->name);
    print_score(ours, what);
    print_score(peer, what);
    print_ratio(ours, peer, "%.2fx", 1);
    print_score(bus, what);
    print_ratio(ours, bus, "%.0f%%", 100);
    printf(" %7.0f |\n", work.mean_file_bytes / 1e3);
    fflush(stdout);
    workload_free(&work);
}

int main(int argc, char **argv)
{
    const bool is_alone = argc > 1 && strcmp(argv[1], "--alone") == 0;
    const char *filter = argc > 1 + is_alone ? argv[1 + is_alone] : "";
    const char *data = getenv("PIXLANE_DATA");
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/kodak", data ? data : "../shared/data");
    uint8_t *mosaic = load_mosaic(folder);

    pxl_device *cpu;
    pxl_device *chosen;
    pxl_device_info cpu_info = {.struct_size = sizeof cpu_info};
    pxl_device_info info = {.struct_size = sizeof info};
    MUST(pxl_device_open("cpu", NULL, &cpu));
    MUST(pxl_device_open(NULL, NULL, &chosen));
    MUST(pxl_device_describe(cpu, &cpu_info));
    MUST(pxl_device_describe(chosen, &info));
    printf("%s: %s, %s; host: %s, %u cores\n", info.id, info.name, info.driver, cpu_info.name,
           cpu_info.compute_units);
    pxl_device *twin = is_alone ? NULL : open_twin(info.id);
    puts(twin ? "The peer is pixlane on the same card through CUDA.\n"
              : "The peer is nvJPEG, or libjpeg-turbo for the CPU, at its best (threads).\n");
    printf("| %-32s | %15s | %15s | %6s | %15s | %6s | %7s |\n|---|--:|--:|--:|--:|--:|--:|\n",
           "case", "pixlane", "peer", "ratio", "bus alone", "of bus", "file kB");
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const bool is_for_cpu = cases[i].memory == PXL_MEMORY_HOST;
        const bool is_wanted = twin && !*filter ? i < TWIN_CASES
                               : is_for_cpu     ? !is_alone
                                                : strcmp(info.id, "cpu") != 0;
        if (is_wanted && strstr(cases[i].name, filter))
            run_case(&cases[i], mosaic, is_for_cpu ? cpu : chosen, twin, is_alone);
    }
    pxl_device_close(&twin);
    pxl_device_close(&chosen);
    pxl_device_close(&cpu);
    free(mosaic);
    return 0;
}
