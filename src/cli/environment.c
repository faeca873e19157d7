/* The two variables that make HDF5 load the connector. */
#include "cli/cli.h"

#include <argz.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLUGIN_NAME "libh5coalesce.so"
#define BLANKS " \t\r\n"

void options_from_environment(struct options *options)
{
    char error[OPTIONS_ERROR_MAX];
    const char *text = getenv("HDF5_VOL_CONNECTOR");
    text = text ? text + strspn(text, BLANKS) : "";
    size_t length = strcspn(text, BLANKS);
    char *name = strndup(text, length);
    if (!name)
        err(EXIT_FAILURE, NULL);
    const char *info = text + length + strspn(text + length, BLANKS);
    bool valid = length == 0 || text_is(name, "coalesce")
                     ? options_parse(options, info, error)
                     : options_parse(options, NULL, error) &&
                           options_set(options, "under_vol", name, error) &&
                           options_set(options, "under_info", info, error);
    if (!valid)
        errx(EXIT_USAGE, "HDF5_VOL_CONNECTOR: %s", error);
    free(name);
}

/* The real path of `directory`/`name`, if it exists. Only the first `length` bytes of `directory`
 * count. */
static char *resolve(const char *directory, size_t length, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)length, directory, name);
    return realpath(path, NULL);
}

static char *resolve_beside(const char *file, const char *name)
{
    return resolve(file, (size_t)(strrchr(file, '/') - file), name);
}

char *find_program(const char *name)
{
    const char *search = getenv("PATH");
    if (strchr(name, '/') || !search)
        return realpath(name, NULL);
    for (const char *end;; search = end + 1) {
        end = strchrnul(search, ':');
        char *path =
            end == search ? realpath(name, NULL) : resolve(search, (size_t)(end - search), name);
        if (path && access(path, X_OK) == 0)
            return path;
        free(path);
        if (!*end)
            return NULL;
    }
}

static char *find_plugin_folder(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        err(EXIT_FAILURE, "cannot find this program's own path");
    char *plugin = resolve_beside(self, INSTALLED_PLUGIN_DIR "/" PLUGIN_NAME);
    if (!plugin)
        plugin = resolve_beside(self, "../plugin/" PLUGIN_NAME); /* in the build tree */
    if (!plugin)
        errx(EXIT_FAILURE,
             "cannot find " PLUGIN_NAME " in " INSTALLED_PLUGIN_DIR ", relative to %s",
             PRINTABLE(self));
    if (strchr(plugin, ':'))
        errx(EXIT_FAILURE, "HDF5 cannot load %s, as its path has a colon", PRINTABLE(plugin));
    free(self);
    *strrchr(plugin, '/') = '\0';
    return plugin;
}

struct folders {
    char *argz;
    size_t size;
};

/* Takes over `folder`, which may be NULL. */
static bool add_folder(struct folders *folders, char *folder)
{
    if (!folder)
        return false;
    const char *known = NULL;
    while ((known = argz_next(folders->argz, folders->size, known)) && strcmp(known, folder) != 0)
        continue;
    if (!known && argz_add(&folders->argz, &folders->size, folder) != 0)
        errx(EXIT_FAILURE, "out of memory");
    free(folder);
    return true;
}

/* Setting HDF5_PLUGIN_PATH hides the folder that the program's HDF5 would search for filters.
 * Conda puts it in the program's prefix. Only existing folders go in: HDF5 fails on the others. */
static void add_default_folders(struct folders *folders, char *const *command)
{
    bool found = false;
    for (; *command && !found; command++) {
        char *program = find_program(*command);
        found = program && add_folder(folders, resolve_beside(program, "../lib/hdf5/plugin"));
        free(program);
    }
    const char *conda = getenv("CONDA_PREFIX");
    if (!found && !(conda && add_folder(folders, resolve(conda, strlen(conda), "lib/hdf5/plugin"))))
        add_folder(folders, realpath(BUILT_HDF5_PLUGIN_DIR, NULL));
    add_folder(folders, realpath("/usr/local/hdf5/lib/plugin", NULL));
}

static void set_plugin_path(char *const *command)
{
    struct folders folders = {0};
    add_folder(&folders, find_plugin_folder());
    const char *users = getenv("HDF5_PLUGIN_PATH");
    while (users && *(users += strspn(users, ":"))) {
        size_t length = strcspn(users, ":");
        add_folder(&folders, strndup(users, length));
        users += length;
    }
    add_default_folders(&folders, command);
    argz_stringify(folders.argz, folders.size, ':');
    if (setenv("HDF5_PLUGIN_PATH", folders.argz, 1) != 0)
        err(EXIT_FAILURE, "cannot set HDF5_PLUGIN_PATH");
    free(folders.argz);
}

void select_connector(const struct options *options, char *const *command)
{
    set_plugin_path(command);
    char *text = options_format(options), *connector;
    if (!text || asprintf(&connector, "coalesce%s%s", *text ? " " : "", text) < 0 ||
        setenv("HDF5_VOL_CONNECTOR", connector, 1) != 0)
        err(EXIT_FAILURE, "cannot set HDF5_VOL_CONNECTOR");
    if (strpbrk(text, "\r\n"))
        errx(EXIT_USAGE, "HDF5 cannot pass on an option with a line break: %s", PRINTABLE(text));
    free(connector);
    free(text);
}
