/* Choosing a device by name, or the best that works. */
#include "device/list.h"

#include "base/sized_struct.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static pxl_status refuse_name(const char *name, const char *problem)
{
    pxl_candidates list;
    pxl_candidates_find_all(&list);
    char known[PXL_MESSAGE_SIZE / 2] = "";
    pxl_suggestion suggestion = {.wanted = name};
    pxl_suggestion_offer(&suggestion, "auto");
    for (size_t i = 0; i < PXL_BACKEND_COUNT; i++)
        pxl_suggestion_offer(&suggestion, pxl_backends[i]->name);
    if (suggestion.best && suggestion.distance <= 2 && !strchr(name, ':'))
        pxl_append(known, sizeof known, " (did you mean '%s'?)", suggestion.best);
    pxl_append(known, sizeof known, "; the devices are");
    for (size_t i = 0; i < list.count; i++)
        pxl_append(known, sizeof known, "%s %s (%s)", i ? "," : "", list.devices[i].info.id,
                   list.devices[i].info.name);
    return PXL_FAIL(PXL_ERROR_NO_DEVICE, "%s '%s'%s", problem, name, known);
}

/* Splits "cuda" or "cuda:1". Null for any other kind of name. */
static const pxl_backend *parse_id(const char *name, unsigned *index)
{
    char prefix[16];
    const size_t length = strcspn(name, ":");
    if (length >= sizeof prefix)
        return NULL;
    snprintf(prefix, sizeof prefix, "%.*s", (int)length, name);
    *index = 0;
    if (name[length]) {
        const char *digits = name + length + 1;
        const size_t count = strlen(digits);
        if (count == 0 || count > 6 || strspn(digits, "0123456789") != count)
            return NULL;
        *index = (unsigned)strtoul(digits, NULL, 10);
    }
    return pxl_backend_find(prefix);
}

static pxl_status open_candidate(const pxl_candidate *chosen, const pxl_device_options *options,
                                 pxl_device **device)
{
    /* A driver stays as it is for the life of the process, so one good self-test is enough. */
    static atomic_bool has_passed[PXL_BACKEND_COUNT][PXL_MOST_BACKEND_DEVICES];
    size_t backend = 0;
    while (pxl_backends[backend] != chosen->backend)
        backend++;
    atomic_bool *is_trusted = &has_passed[backend][chosen->index];
    PXL_TRY(pxl_device_create(chosen, options, atomic_load(is_trusted), device));
    atomic_store(is_trusted, true);
    return PXL_OK;
}

/* Touches no other back end, so that "cpu" never waits for a GPU driver. */
static pxl_status open_by_id(const char *name, const pxl_backend *backend, unsigned index,
                             const pxl_device_options *options, pxl_device **device)
{
    unsigned count;
    if (backend->count(&count) != PXL_OK)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE, "cannot use device '%s': %s", name, pxl_last_error());
    if (index >= count || index >= PXL_MOST_BACKEND_DEVICES)
        return refuse_name(name, "there is no device");
    pxl_candidate chosen;
    PXL_TRY(pxl_candidate_describe(backend, index, &chosen));
    return open_candidate(&chosen, options, device);
}

static const char *hardware_of(const pxl_candidate *device)
{
    return *device->info.same_as ? device->info.same_as : device->info.id;
}

/* One card that matches under several drivers is taken under the best of them. */
static pxl_status open_by_name(const char *name, const pxl_device_options *options,
                               pxl_device **device)
{
    pxl_candidates list;
    pxl_candidates_find_all(&list);
    const pxl_candidate *chosen = NULL;
    for (const pxl_candidate *each = list.devices; each < list.devices + list.count; each++) {
        if (!pxl_name_contains(each->info.name, name))
            continue;
        if (chosen && strcmp(hardware_of(chosen), hardware_of(each)) != 0)
            return refuse_name(name, "several devices match");
        chosen = chosen ? chosen : each;
    }
    return chosen ? open_candidate(chosen, options, device)
                  : refuse_name(name, "there is no device");
}

static void warn(const pxl_device_options *options, const char *passed_over)
{
    char message[PXL_MESSAGE_SIZE + 64];
    snprintf(message, sizeof message, "passing over %s: %s", passed_over, pxl_last_error());
    if (options->log)
        options->log(options->log_user, PXL_LOG_WARNING, message);
}

/* Tries the devices of one type, and takes those that fail off the list. */
static bool open_first(pxl_candidates *list, pxl_device_type type,
                       const pxl_device_options *options, pxl_device **device)
{
    while (list->count > 0 && list->devices[0].info.type == type) {
        if (open_candidate(list->devices, options, device) == PXL_OK)
            return true;
        warn(options, "a GPU");
        memmove(list->devices, list->devices + 1, --list->count * sizeof *list->devices);
    }
    return false;
}

/* OpenCL's drivers are not even loaded if CUDA has a discrete GPU that works. */
static pxl_status open_best(const pxl_device_options *options, pxl_device **device)
{
    pxl_candidates list;
    list.count = 0;
    for (size_t i = 0; i < PXL_BACKEND_COUNT; i++) {
        if (pxl_candidates_add(&list, pxl_backends[i]) == PXL_ERROR_DEVICE)
            warn(options, pxl_backends[i]->name);
        if (open_first(&list, PXL_DEVICE_DISCRETE_GPU, options, device))
            return PXL_OK;
    }
    if (open_first(&list, PXL_DEVICE_INTEGRATED_GPU, options, device))
        return PXL_OK;
    return open_by_id("cpu", &pxl_cpu_backend, 0, options, device);
}

pxl_status pxl_device_open(const char *name, const pxl_device_options *options, pxl_device **device)
{
    PXL_REQUIRE(device);
    *device = NULL;
    pxl_device_options settings;
    PXL_TRY(pxl_struct_read(&settings, sizeof settings, options, "pxl_device_options"));
    if (!name || !*name)
        name = getenv("PIXLANE_DEVICE");
    if (!name || !*name || pxl_same_name(name, "auto"))
        return open_best(&settings, device);
    unsigned index;
    const pxl_backend *backend = parse_id(name, &index);
    return backend ? open_by_id(name, backend, index, &settings, device)
                   : open_by_name(name, &settings, device);
}
