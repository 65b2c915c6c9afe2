/* Keeps compiled seccomp programs in the state root, each with all that it depends on. */
#include "runtime/process/seccomp_cache.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/library.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"

#define CACHE_DIRECTORY ".seccomp"
#define CACHE_ENTRIES_MAX 256

static void describe_strings(FILE *stream, const strings *list)
{
	fprintf(stream, "%zu[", list->count);
	strings_for_each(text, list)
		fprintf(stream, "%zu:%s", strlen(text), text);
}

/* Changes when the file is replaced or written to. */
static const char *file_stamp(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return "absent";
	return pool_printf("%ju:%jd:%jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
	                   (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* What decides which libseccomp the loader finds. Loading it to ask would slow every start. */
static void describe_search(FILE *stream)
{
	strings directories = text_split(getenv("LD_LIBRARY_PATH") ?: "", ":;");

	fprintf(stream, "%s ", file_stamp("/etc/ld.so.cache"));
	strings_for_each(directory, &directories)
		fprintf(stream, "%s ", file_stamp(pool_printf("%s/" LIBSECCOMP, directory)));
}

/* Everything that the program depends on, with every length spelt out so that no two profiles read alike. */
static char *describe(const struct seccomp_profile *profile)
{
	char *text = NULL;
	size_t size;
	FILE *stream = allocated(open_memstream(&text, &size));

	describe_search(stream);
	fprintf(stream, "%s %" PRId64 " ", PACKAGE_VERSION, profile->default_action);
	describe_strings(stream, &profile->architectures);
	fprintf(stream, "%zu[", profile->rules.count);
	vector_for_each(rule, &profile->rules) {
		describe_strings(stream, &rule->names);
		fprintf(stream, "%" PRId64 " %zu[", rule->action, rule->conditions.count);
		vector_for_each(condition, &rule->conditions)
			fprintf(stream, "%u %" PRId64 " %" PRIu64 " %" PRIu64 ";", condition->index,
			        condition->operation, condition->value, condition->value_two);
	}
	fclose(stream);
	return allocated(text);
}

/* The hash only names the entry, which starts with the whole description. */
static const char *entry_path(const char *state_root, const char *description)
{
	uint64_t hash = 0;

	for (; *description; description++)
		hash = hash * 1099511628211U + (unsigned char)*description;
	return pool_printf("%s/" CACHE_DIRECTORY "/%016" PRIx64, state_root, hash);
}

/*
 * An entry is three strings and the program: the description, the path of the library that compiled it, and
 * that file's stamp. A cache that cannot be written only costs time.
 */
void seccomp_cache_store(const char *state_root, const struct seccomp_profile *profile, const char *library,
                         struct bytes program)
{
	cleanup_free char *description = describe(profile);
	const char *directory = pool_printf("%s/" CACHE_DIRECTORY, state_root);
	cleanup_free char *entry = NULL;
	strings entries;
	FILE *stream;
	size_t size;

	stream = allocated(open_memstream(&entry, &size));
	fprintf(stream, "%s%c%s%c%s%c", description, 0, library, 0, file_stamp(library), 0);
	fwrite(program.data, 1, program.size, stream);
	if (fclose(stream) != 0)
		return;
	if (directory_list(AT_FDCWD, directory, &entries) == 0 && entries.count >= CACHE_ENTRIES_MAX)
		directory_remove(AT_FDCWD, directory);
	if (directory_make(directory, 0700) == 0)
		file_replace(AT_FDCWD, entry_path(state_root, description), entry, size, 0600);
}

/* "" if ENTRY has no whole string left. */
static const char *take_string(struct bytes *entry)
{
	const char *text = entry->data;
	size_t size = strnlen(text, entry->size) + 1;

	if (size > entry->size)
		return "";
	entry->data += size;
	entry->size -= size;
	return text;
}

bool seccomp_cache_find(const char *state_root, const struct seccomp_profile *profile, struct bytes *ret)
{
	cleanup_free char *description = describe(profile);
	struct bytes entry;
	const char *stamp;

	if (file_read(AT_FDCWD, entry_path(state_root, description), JSON_SIZE_MAX, &entry) < 0 ||
	    !text_equal(take_string(&entry), description))
		return false;
	stamp = file_stamp(take_string(&entry));
	if (!text_equal(take_string(&entry), stamp) || !entry.size)
		return false;
	ret->size = entry.size;
	ret->data = pool_copy(entry.data, entry.size);
	return true;
}
