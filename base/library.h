/*
 * Shared libraries that are loaded when first needed, because linking one slows every command. The user lists
 * its functions once, and calls them through the table:
 *
 *	#define FUNCTIONS(F) F(mnt_new_iter) F(mnt_free_iter)
 *	DEFINE_LIBRARY(libmount, "libmount.so.1", FUNCTIONS)
 *	...
 *	if (libmount_load() < 0)
 *		return -1;
 *	libmount.mnt_new_iter(MNT_ITER_FORWARD);
 */
#pragma once

#include <stddef.h>

/* Where agent-runc is installed, once /proc/self/exe may no longer tell. */
extern const char *library_program;

/* Fills TABLE with the address of each of NAMES. The first slot is filled last, and marks the table whole. */
int library_load(const char *file, const char *const *names, void *table, size_t count);

#define LIBRARY_SLOT(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function,

#define DEFINE_LIBRARY(table, file, FUNCTIONS) \
	static struct { \
		FUNCTIONS(LIBRARY_SLOT) \
	} table; \
	static int table##_load(void) \
	{ \
		static const char *const names[] = { FUNCTIONS(LIBRARY_NAME) }; \
		return library_load(file, names, &table, sizeof(names) / sizeof(names[0])); \
	}

/* The same, but a portable build links the library's static archive instead of carrying the shared one. */
#ifdef PORTABLE
#define LIBRARY_ADDRESS(function) function,
#define DEFINE_LINKABLE_LIBRARY(table, file, FUNCTIONS) \
	static const struct { \
		FUNCTIONS(LIBRARY_SLOT) \
	} table = { FUNCTIONS(LIBRARY_ADDRESS) }; \
	static int table##_load(void) \
	{ \
		return 0; \
	}
#else
#define DEFINE_LINKABLE_LIBRARY DEFINE_LIBRARY
#endif
