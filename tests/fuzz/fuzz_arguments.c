/* The arguments of `run` and `serve`, one to a line. What the parser accepts, the library must too.
 */
#include "fuzz.h"

#include "arguments.h"

#include <string.h>

#define MOST_WORDS 40

void make_seeds(void)
{
    add_seed(
        LITERAL("a\n--size\n64x48\n--format=nv12\n--stride\n70\n--range\nfull\n-o\nb\n--\n-c"));
    add_seed(LITERAL("--input-options\nstart=1:02:03.5,duration=2,fps=30000/1001,every=2\na"));
    add_seed(LITERAL("--output-options\nquality=5,optimize,subsampling=4:2:2,restart=9\n-o\nb"));
    add_seed(LITERAL("--background\n#a0b\n--display-range\n-1.5:9\n--memory\n1.5GiB\n-o\nb\n-q"));
    add_seed(
        LITERAL("a\n--port=0\n--bind\n::1\n--max-viewers\n9\n--idle-timeout\n1:30\n--no-token"));
}

static void check_accepted(const arguments *parsed)
{
    for (size_t i = 0; i < parsed->inputs.count; i++) {
        const pxl_source_options options = source_options_of(&parsed->inputs.items[i].settings);
        pxl_source *source;
        CHECK(pxl_source_open("test:", &options, &source) == PXL_OK);
        pxl_source_close(&source);
    }
    for (size_t i = 0; i < parsed->outputs.count; i++) {
        pxl_sink *sink;
        CHECK(pxl_sink_open("null:", &parsed->outputs.items[i].settings.sink, &sink) == PXL_OK);
        pxl_sink_close(&sink);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    /* That option opens whatever it names. Lists have a harness of their own. */
    const bool opens_a_file = strstr(text, "inputs-from");
    char *words[MOST_WORDS + 1] = {0};
    char *rest = text;
    for (size_t i = 0; i < MOST_WORDS; i++)
        words[i] = strsep(&rest, "\n");
    arguments parsed = {0};
    if (!opens_a_file && parse_arguments("run", FOR_RUN | FOR_SERVE, words, &parsed) == PXL_OK)
        check_accepted(&parsed);
    clear_arguments(&parsed);
    free(text);
    return 0;
}
