#include "host/errors.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MESSAGE_MAX = 2048
};

hid_t errors_save(void)
{
    return h5.H5Eget_num(H5E_DEFAULT) > 0 ? h5.H5Eget_current_stack() : H5I_INVALID_HID;
}

void errors_restore(hid_t saved)
{
    if (saved >= 0)
        h5.H5Eset_current_stack(saved);
    else if (h5.H5Eget_num(H5E_DEFAULT) > 0)
        h5.H5Eclear2(H5E_DEFAULT);
}

void close_keeping_errors(herr_t (*close)(hid_t), hid_t id)
{
    if (id <= 0)
        return;
    KEEPING_ERRORS(close(id));
}

struct printer errors_mute(void)
{
    struct printer printer = {.is_v2 = true};
    h5.H5Eauto_is_v2(H5E_DEFAULT, &printer.is_v2);
    if (printer.is_v2)
        h5.H5Eget_auto2(H5E_DEFAULT, &printer.print2, &printer.data);
    else
        h5.H5Eget_auto1(&printer.print1, &printer.data);
    if (printer.print2)
        h5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (printer.print1)
        h5.H5Eset_auto1(NULL, NULL);
    return printer;
}

void errors_unmute(struct printer printer)
{
    if (printer.print2)
        h5.H5Eset_auto2(H5E_DEFAULT, printer.print2, printer.data);
    if (printer.print1)
        h5.H5Eset_auto1(printer.print1, printer.data);
}

struct quiet quiet_begin(void)
{
    hid_t saved = errors_save();
    return (struct quiet){saved, errors_mute()};
}

void quiet_end(struct quiet quiet)
{
    errors_unmute(quiet.printer);
    errors_restore(quiet.saved);
}

struct cause {
    char *text;
    size_t size;
};

static herr_t copy_innermost(unsigned depth, const H5E_error2_t *error, void *data)
{
    struct cause *cause = data;
    if (depth == 0 && error->desc)
        snprintf(cause->text, cause->size, "%s", error->desc);
    return 0;
}

void errors_take_cause(char *text, size_t size)
{
    snprintf(text, size, "the connector below failed");
    h5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, copy_innermost, &(struct cause){text, size});
    h5.H5Eclear2(H5E_DEFAULT);
}

herr_t errors_push(const char *file, const char *function, unsigned line, hid_t kind,
                   const char *format, ...)
{
    char message[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    h5.H5Epush2(H5E_DEFAULT, file, function, line, *h5.error_class, *h5.vol_error, kind,
                "coalesce: %s", message);
    return -1;
}

void errors_print(const char *format, ...)
{
    char message[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    fprintf(stderr, "coalesce: %s\n", message);
}
