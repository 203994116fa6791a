#include "options.h"

#include "base/checked.h"
#include "report.h"
#include "values.h"

#define STREAMERS (FOR_RUN | FOR_SERVE)
#define READERS (STREAMERS | FOR_INFO | FOR_BENCH)
#define ENCODERS (STREAMERS | FOR_BENCH)
#define SETS(parser, field) .parse = (parser), .offset = offsetof(settings, field)
#define SETS_SEVERAL(parser) .parse = (parser)
#define WITHIN(low, high) .lowest = (low), .highest = (high)
#define VERY_MANY UINT64_C(1000000000000)

/* The choices of an option stand in the order of the enumeration that they set, from `lowest`. */
const option option_table[] = {
    {"inputs-from", "FILE", "read more inputs from a list, one to a line", SCOPE_GLOBAL,
     STREAMERS | FOR_INFO, .role = ROLE_INPUT_LIST},
    {"size", "WxH", "the size of raw frames or of test:, or to ask a camera for", SCOPE_INPUT,
     STREAMERS | FOR_INFO, SETS_SEVERAL(parse_size)},
    {"size", "WxH[xD]", "the size of the frames, or of the image or stack to filter", SCOPE_INPUT,
     FOR_BENCH, SETS_SEVERAL(parse_stack_size)},
    {"format", "NAME", "their pixel format: yuv420p, nv12, uyvy422, rgb24, gray, mjpeg ...",
     SCOPE_INPUT, READERS, SETS_SEVERAL(parse_format)},
    {"stride", "BYTES", "the length of a padded raw row", SCOPE_INPUT, READERS,
     SETS(parse_count, source.stride), WITHIN(1, VERY_MANY)},
    {"range", "limited|full", "override the input's range", SCOPE_INPUT, READERS,
     SETS(parse_choice, source.range), .lowest = PXL_RANGE_LIMITED},
    {"matrix", "bt601|bt709|bt2020", "override the input's YUV matrix", SCOPE_INPUT, READERS,
     SETS(parse_choice, source.matrix), .lowest = PXL_MATRIX_BT601},
    {"start", "TIME", "skip to this time, in seconds or as HH:MM:SS", SCOPE_INPUT, STREAMERS,
     SETS(parse_time, source.start)},
    {"duration", "TIME", "stop after this much of the input", SCOPE_INPUT, ENCODERS,
     SETS(parse_time, source.duration), .lowest = 1},
    {"fps", "N", "take N frames a second, pace test:, or ask a camera", SCOPE_INPUT, ENCODERS,
     SETS(parse_rate, source.fps)},
    {"every", "N", "take every Nth frame", SCOPE_INPUT, STREAMERS, SETS(parse_count, source.every),
     WITHIN(1, VERY_MANY)},
    {"frames", "N", "stop after N frames", SCOPE_INPUT, ENCODERS,
     SETS(parse_count, source.max_frames), WITHIN(1, VERY_MANY)},
    {"channel", "N", "take one channel, or one colour component, counting from 0", SCOPE_INPUT,
     STREAMERS, SETS_SEVERAL(parse_channel), WITHIN(0, 65535)},
    {"per-slice", NULL, "treat each slice of a stack as a 2D image", SCOPE_INPUT, STREAMERS,
     SETS(parse_flag, per_slice)},

    {"filter", "STEP", "apply a step, such as gaussian:sigma=2; see 'pixlane ops'", SCOPE_GLOBAL,
     ENCODERS, .role = ROLE_STEP, .letter = 'f'},
    {"output", "OUTPUT", "write the result of the steps so far; may be given several times",
     SCOPE_GLOBAL, FOR_RUN, .role = ROLE_OUTPUT, .letter = 'o'},
    {"quality", "1..100", "JPEG quality (90)", SCOPE_OUTPUT, ENCODERS,
     SETS(parse_small_count, jpeg.quality), WITHIN(1, 100)},
    {"subsampling", "444|422|420|gray", "JPEG chroma (a YUV input's own; 420 for RGB)",
     SCOPE_OUTPUT, ENCODERS, SETS(parse_choice, jpeg.subsampling), .lowest = PXL_SUBSAMPLING_444},
    {"optimize", NULL, "make Huffman tables for each image, for smaller files", SCOPE_OUTPUT,
     ENCODERS, SETS(parse_flag, jpeg.optimize)},
    {"restart", "MCUS", "put restart markers this far apart (none)", SCOPE_OUTPUT, ENCODERS,
     SETS(parse_small_count, jpeg.restart_interval), WITHIN(0, PXL_JPEG_MAX_RESTART)},
    {"metadata", "icc|none|all", "what a photograph keeps (icc)", SCOPE_OUTPUT, STREAMERS,
     SETS(parse_choice, sink.metadata), .lowest = PXL_METADATA_ICC},
    {"background", "COLOUR", "what transparency is flattened onto: a name or #RRGGBB (white)",
     SCOPE_OUTPUT, STREAMERS, SETS(parse_color, sink.background)},
    {"display-range", "LO:HI", "the wide samples that become black and white in JPEG", SCOPE_OUTPUT,
     STREAMERS, SETS_SEVERAL(parse_display_range)},
    {"no-clobber", NULL, "fail rather than replace a file", SCOPE_OUTPUT, FOR_RUN,
     SETS(parse_flag, sink.no_clobber)},

    {"input-options", "K=V,...", "input options for the next input alone", SCOPE_GLOBAL,
     STREAMERS | FOR_INFO, .role = ROLE_INPUT_OPTIONS},
    {"output-options", "K=V,...", "output options for the next output alone", SCOPE_GLOBAL, FOR_RUN,
     .role = ROLE_OUTPUT_OPTIONS},
    {"device", "NAME", "auto, cpu, cuda[:N], opencl[:N] or part of a name (PIXLANE_DEVICE)",
     SCOPE_GLOBAL, ENCODERS, SETS(parse_text, device)},
    {"memory", "SIZE", "the most device memory to use, such as 512M or 2G", SCOPE_GLOBAL, ENCODERS,
     SETS(parse_byte_count, memory)},
    {"quiet", NULL, "no progress or summary", SCOPE_GLOBAL, STREAMERS, SETS(parse_flag, quiet),
     .letter = 'q'},
    {"stats", NULL, "each input's frames, drops, latency, rate and upload path", SCOPE_GLOBAL,
     STREAMERS, SETS(parse_flag, stats)},
    {"port", "N", "the port to listen on, or 0 for any that is free (8080)", SCOPE_GLOBAL,
     FOR_SERVE, SETS(parse_small_count, serve.port), WITHIN(0, 65535)},
    {"bind", "ADDRESS", "the address to listen on (127.0.0.1)", SCOPE_GLOBAL, FOR_SERVE,
     SETS(parse_text, serve.bind)},
    {"token-file", "FILE", "holds the token that viewers must give (PIXLANE_TOKEN)", SCOPE_GLOBAL,
     FOR_SERVE, SETS(parse_text, serve.token_file)},
    {"no-token", NULL, "let anyone who can reach the address watch", SCOPE_GLOBAL, FOR_SERVE,
     SETS(parse_flag, serve.no_token)},
    {"allow-hosts", "NAME,...", "other names by which viewers reach this machine", SCOPE_GLOBAL,
     FOR_SERVE, SETS(parse_text, serve.allowed_hosts)},
    {"max-viewers", "N", "how many may watch at once (256)", SCOPE_GLOBAL, FOR_SERVE,
     SETS(parse_small_count, serve.max_viewers), WITHIN(1, 10000)},
    {"idle-timeout", "TIME", "hang up on a client that does nothing for this long (30)",
     SCOPE_GLOBAL, FOR_SERVE, SETS(parse_time, serve.idle_timeout), .lowest = 1},
    {"streams", "N", "how many streams to ingest (8)", SCOPE_GLOBAL, FOR_BENCH,
     SETS(parse_small_count, streams), WITHIN(1, 1024)},
    {"only", "pinned|registered|staged|jpeg", "measure one case of ingest", SCOPE_GLOBAL, FOR_BENCH,
     SETS(parse_choice, only), .lowest = 1},
    {"timeout", "TIME", "how long to wait for a driver (20); for compiling, six times that",
     SCOPE_GLOBAL, FOR_DOCTOR, SETS(parse_time, timeout), .lowest = 1},
    {"json", NULL, "print JSON", SCOPE_GLOBAL,
     FOR_INFO | FOR_OPS | FOR_DEVICES | FOR_DOCTOR | FOR_BENCH, SETS(parse_flag, json)},
    {"help", NULL, "show this help", SCOPE_GLOBAL, ~0U, SETS(parse_flag, help), .letter = 'h'},
    {0},
};

_Static_assert(PXL_COUNT(option_table) <= MOST_OPTIONS, "each option has a bit in a 64-bit set");

pxl_status set_option(const option *which, const char *text, settings *into)
{
    if (!text && which->value)
        return WRONG_CALL("--%s needs a value: %s", which->name, which->value);
    if (which->parse(which, text ? text : "true", (char *)into + which->offset) != PXL_OK)
        return WRONG_CALL("--%s '%s': %s", which->name, text, pxl_last_error());
    return PXL_OK;
}

pxl_source_options source_options_of(const settings *given)
{
    pxl_source_options options = given->source;
    if (!options.range)
        options.range = given->format_range;
    return options;
}
