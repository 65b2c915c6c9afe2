/* The cache that spares most starts the loading of libseccomp. */
#pragma once

#include "base/file.h"
#include "spec/oci/seccomp.h"

#define LIBSECCOMP "libseccomp.so.2"

bool seccomp_cache_find(const char *state_root, const struct seccomp_profile *profile, struct bytes *ret);
/* LIBRARY is the path of the file that compiled PROGRAM. */
void seccomp_cache_store(const char *state_root, const struct seccomp_profile *profile, const char *library,
                         struct bytes program);
