#include "request/request.h"

#include "host/dxpl.h"
#include "object/history.h"

#include <string.h>

/* With H5S_PLIST the selection is out of our sight, so this gives the whole extent. */
static bool decode_file(struct request *request)
{
    struct dataset *dataset = request->handle->dataset;
    struct selection *file = &request->file;
    bool known = dataset && dataset->layout && dataset_layout(dataset)->bufferable, valid = true;
    if (space_is_identifier(request->file_space)) {
        valid = selection_decode(file, request->file_space, true);
    } else if (known) {
        selection_all(file, dataset->layout->rank, dataset->dims);
    } else {
        hid_t space = history_space(request->handle);
        valid = space >= 0 && selection_decode(file, space, true);
        close_keeping_errors(h5.H5Sclose, space);
    }
    /* Native takes a selection in another extent too, and where it lands depends on the layout. */
    request->located = known && valid && file->elements && request->file_space != H5S_PLIST &&
                       request->file_space != H5S_BLOCK && file->rank == dataset->layout->rank &&
                       same_coordinates(file->rank, file->dims, dataset->dims);
    return valid;
}

bool request_locate(struct request *request)
{
    return decode_file(request) && request->located;
}

static bool decode_memory(struct request *request)
{
    if (request->memory_space == H5S_ALL)
        request->memory = request->file;
    else if (request->memory_space == H5S_BLOCK)
        selection_all(&request->memory, 1, &request->file.elements);
    else
        return selection_decode(&request->memory, request->memory_space, false);
    return true;
}

const char *request_decode(struct request *request)
{
    if (request->memory_space == H5S_PLIST || request->file_space == H5S_BLOCK)
        return "H5S_PLIST is only for the file, and H5S_BLOCK only for memory";
    if (!decode_file(request) || !decode_memory(request))
        return "a selection with its offset is not within the extent";
    if (request->file_space == H5S_PLIST)
        return NULL;
    if (request->memory.elements != request->file.elements)
        return "the memory and file selections differ in their number of elements";
    return request->buffer || !request->file.elements ? NULL : "there is no buffer";
}

static bool is_valid(struct request *request, bool writing)
{
    struct quiet quiet = quiet_begin();
    hid_t type = handle_dataset_get(request->handle, H5VL_DATASET_GET_TYPE);
    bool acceptable = !request_decode(request) &&
                      (writing ? h5.H5Tcompiler_conv(request->memory_type, type)
                               : h5.H5Tcompiler_conv(type, request->memory_type)) >= 0;
    h5.H5Tclose(type);
    quiet_end(quiet);
    return acceptable;
}

bool request_is_valid_read(struct request *read)
{
    return is_valid(read, false);
}

bool request_is_valid_write(struct request *write)
{
    return is_valid(write, true);
}

bool request_examine(struct request *write)
{
    const struct layout *layout = dataset_layout(write->handle->dataset);
    if (!layout)
        return request_refuse(write, FORWARD_MEMORY);
    if (!layout->bufferable)
        return request_refuse(write, layout->obstacle);
    if (request_decode(write) || !write->located)
        return request_refuse(write, FORWARD_SELECTION);
    return request_examine_type(write);
}

static bool needs_real_write(const struct request *write)
{
    const struct layout *layout = write->handle->dataset->layout;
    const struct conversion *conversion = write->conversion;
    return inspect_has_transform(write->dxpl) ||
           (layout->filtered && dxpl_steers_filters(write->dxpl)) ||
           (!conversion->identical &&
            dxpl_steers_conversion(write->dxpl, max_u64(layout->element, conversion->memory_size)));
}

bool request_examine_type(struct request *write)
{
    if (!(write->conversion = conversion_from(write->handle->dataset, write->memory_type)))
        return request_refuse(write, FORWARD_TYPE);
    return write->dxpl == *h5.default_dxpl || !needs_real_write(write) ||
           request_refuse(write, FORWARD_TRANSFER);
}

static uint64_t elements_of(const struct request *write)
{
    if (write->located)
        return write->file.elements;
    hid_t space = write->file_space == H5S_ALL || write->file_space == H5S_PLIST
                      ? write->memory_space
                      : write->file_space;
    if (space != H5S_ALL && space != H5S_BLOCK)
        return (uint64_t)inspect_selected(space);

    const struct dataset *dataset = write->handle->dataset;
    if (dataset && dataset->created_elements && !dataset->history.resized)
        return dataset->created_elements;
    struct quiet quiet = quiet_begin();
    space = history_space(write->handle);
    hssize_t elements = inspect_selected(space);
    h5.H5Sclose(space);
    quiet_end(quiet);
    return elements > 0 ? (uint64_t)elements : 0;
}

void request_count(const struct request *write, bool buffered)
{
    const struct handle *handle = write->handle;
    const struct layout *layout = handle->dataset ? handle->dataset->layout : NULL;
    struct counters unowned, *counters = handle->dataset ? &handle->dataset->counters
                                                         : memset(&unowned, 0, sizeof unowned);
    uint64_t bytes =
        elements_of(write) *
        (layout && layout->bufferable ? layout->element : inspect_type_size(write->memory_type));
    counters->count[COUNT_WRITES_IN]++;
    counters->count[COUNT_BYTES_IN] += bytes;
    if (!buffered) {
        counters->count[COUNT_WRITES_OUT]++;
        counters->count[COUNT_BYTES_OUT] += bytes;
        counters->forwards[write->reason]++;
    }
    if (handle->dataset)
        handle->dataset->history.written = true;
    else if (handle->file)
        handle_report(handle, counters);
}
