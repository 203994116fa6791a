/* Listing devices, and choosing one by name. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sized_struct.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DEVICES 64

/* In order of preference among devices of one type. */
static const pxl_backend *const backends[] = {&pxl_cuda_backend, &pxl_cpu_backend};

typedef struct candidate {
    const pxl_backend *backend;
    unsigned index;
    pxl_device_info info;
} candidate;

typedef struct device_list {
    candidate devices[MOST_DEVICES];
    size_t count;
} device_list;

static pxl_status describe(const pxl_backend *backend, unsigned index, candidate *device)
{
    *device = (candidate){backend, index, {.struct_size = sizeof device->info}};
    pxl_device_info *info = &device->info;
    snprintf(info->backend, sizeof info->backend, "%s", backend->name);
    snprintf(info->id, sizeof info->id, "%s", backend->name);
    if (backend != &pxl_cpu_backend)
        pxl_append(info->id, sizeof info->id, ":%u", index);
    return backend->describe(index, info);
}

static void insert_by_type(device_list *list, const candidate *device)
{
    size_t at = list->count++;
    for (; at > 0 && list->devices[at - 1].info.type < device->info.type; at--)
        list->devices[at] = list->devices[at - 1];
    list->devices[at] = *device;
}

static void list_devices(device_list *list)
{
    list->count = 0;
    for (size_t i = 0; i < PXL_COUNT(backends); i++) {
        unsigned count = 0;
        if (backends[i]->count(&count) != PXL_OK)
            continue;
        for (unsigned index = 0; index < pxl_min(count, MOST_DEVICES / PXL_COUNT(backends));
             index++) {
            candidate device;
            if (describe(backends[i], index, &device) == PXL_OK)
                insert_by_type(list, &device);
        }
    }
}

pxl_status pxl_device_list(size_t index, pxl_device_info *info)
{
    PXL_REQUIRE(info);
    device_list list;
    list_devices(&list);
    if (index >= list.count)
        return PXL_FAIL(PXL_END, "there are %zu devices", list.count);
    return pxl_struct_write(info, &list.devices[index].info, sizeof *info, "pxl_device_info");
}

const char *pxl_backend_name(size_t index)
{
    return index < PXL_COUNT(backends) ? backends[index]->name : NULL;
}

static const pxl_backend *find_backend(const char *name)
{
    for (size_t i = 0; i < PXL_COUNT(backends); i++)
        if (pxl_same_name(name, backends[i]->name))
            return backends[i];
    return NULL;
}

pxl_status pxl_backend_check(const char *backend)
{
    PXL_REQUIRE(backend);
    const pxl_backend *found = find_backend(backend);
    if (!found)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "there is no back end called '%s'", backend);
    unsigned count;
    return found->count(&count);
}

static pxl_status refuse_name(const char *name, const char *problem)
{
    device_list list;
    list_devices(&list);
    char known[PXL_MESSAGE_SIZE / 2] = "";
    pxl_suggestion suggestion = {.wanted = name};
    pxl_suggestion_offer(&suggestion, "auto");
    for (size_t i = 0; i < PXL_COUNT(backends); i++)
        pxl_suggestion_offer(&suggestion, backends[i]->name);
    if (suggestion.best && suggestion.distance == 1)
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
    return find_backend(prefix);
}

/* Touches no other back end, so that "cpu" never waits for a GPU driver. */
static pxl_status find_by_id(const char *name, const pxl_backend *backend, unsigned index,
                             candidate *found)
{
    unsigned count;
    const pxl_status status = backend->count(&count);
    if (status != PXL_OK)
        return PXL_FAIL(status, "cannot use device '%s': %s", name, pxl_last_error());
    if (index >= count)
        return refuse_name(name, "there is no device");
    return describe(backend, index, found);
}

static pxl_status find_by_part_of_name(const char *name, candidate *found)
{
    device_list list;
    list_devices(&list);
    size_t matches = 0;
    for (size_t i = 0; i < list.count; i++)
        if (pxl_name_contains(list.devices[i].info.name, name) && matches++ == 0)
            *found = list.devices[i];
    if (matches == 1)
        return PXL_OK;
    return refuse_name(name, matches ? "several devices match" : "there is no device");
}

static pxl_status open_candidate(const candidate *chosen, const pxl_device_options *options,
                                 pxl_device **device)
{
    return pxl_device_create(chosen->backend, chosen->index, &chosen->info, options, device);
}

static pxl_status open_best(const pxl_device_options *options, pxl_device **device)
{
    device_list list;
    list_devices(&list);
    pxl_status status = PXL_ERROR_NO_DEVICE;
    for (size_t i = 0; i < list.count; i++) {
        status = open_candidate(&list.devices[i], options, device);
        if (status == PXL_OK)
            break;
        if (options->log)
            options->log(options->log_user, PXL_LOG_WARNING, pxl_last_error());
    }
    return status;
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

    candidate chosen;
    unsigned index;
    const pxl_backend *backend = parse_id(name, &index);
    PXL_TRY(backend ? find_by_id(name, backend, index, &chosen)
                    : find_by_part_of_name(name, &chosen));
    return open_candidate(&chosen, &settings, device);
}
