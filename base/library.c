/* Loads a shared library, and looks up its functions. */
#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/pool.h"

const char *library_program;

#ifdef PORTABLE
/* contrib/release writes load-FILE, which has no code. It needs FILE, and has the loader look beside it. */
static void *open_library(const char *file)
{
	const char *program = library_program ?: realpath("/proc/self/exe", pool_alloc(PATH_MAX));
	void *library;

	if (!program) {
		error_set(errno, "find agent-runc itself");
		return NULL;
	}
	library = dlopen(pool_printf("%.*s/../lib/agent-runc/load-%s", (int)(strrchr(program, '/') - program),
	                             program, file),
	                 RTLD_NOW | RTLD_LOCAL);
	if (!library)
		error_set(0, "%s; unpack the whole release, and link to its bin/agent-runc", dlerror());
	return library;
}
#else
static void *open_library(const char *file)
{
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);

	if (!library)
		error_set(0, "%s; install the package that provides %s", dlerror(), file);
	return library;
}
#endif

int library_load(const char *file, const char *const *names, void *table, size_t count)
{
	void **slots = table;
	void *library;

	if (slots[0])
		return 0;
	library = open_library(file);
	if (!library)
		return -1;
	while (count--) {
		slots[count] = dlsym(library, names[count]);
		if (!slots[count])
			return fail("%s has no %s; install a newer one", file, names[count]);
	}
	return 0;
}
