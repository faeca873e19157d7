#include "buffer/inherit.h"

#include "buffer/drain.h"
#include "object/history.h"

size_t datasets_inherited;

void inherit_file(struct file *file)
{
    EACH_DATASET (dataset, &file->pending, in_pending)
        if (dataset->state == BUFFERED) {
            dataset->state = INHERITED;
            datasets_inherited++;
        }
}

void inherited_forget(const struct open_file *closing)
{
    if (datasets_inherited)
        EACH_FILE (file)
            EACH_DATASET (dataset, &file->pending, in_pending)
                if (dataset->state == INHERITED &&
                    (!closing || dataset_handle(dataset)->open_file == closing)) {
                    file_fail(file, "(any)", "its buffered data belongs to the parent process");
                    file->failure = FAILURE_REPORTED;
                    dataset->damaged = true;
                    datasets_inherited--;
                    history_doubt_extent(dataset);
                    drain_discard(dataset);
                }
}
