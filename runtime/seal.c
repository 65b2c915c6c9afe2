/* Moves the runtime to a read-only mount of its binary, or to a sealed copy in memory. */
#include "runtime/seal.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/compat.h"
#include "base/error.h"
#include "base/pool.h"
#include "base/rootpath.h"
#include "base/text.h"
#include "runtime/remap.h"

/*
 * Once sealed, /proc/self/exe no longer tells where the program is installed, so argv[0] does. The variable
 * repeats it as a mark. Alone it counts for nothing, since the path leads to helpers and libraries.
 */
#define PROGRAM_VARIABLE "_AGENT_RUNC_PROGRAM"
#define SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

static bool is_sealed(int executable)
{
	int seals = fcntl(executable, F_GET_SEALS);
	struct statvfs mount;

	return (seals >= 0 && (seals & SEALS) == SEALS) ||
	       (fstatvfs(executable, &mount) == 0 && mount.f_flag & ST_RDONLY);
}

/* The mount is attached nowhere, so once this descriptor is closed nobody can make it writable again. */
static int read_only_mount(int executable)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };
	cleanup_close int tree =
		open_tree(executable, "", AT_EMPTY_PATH | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH, &read_only, sizeof(read_only)) < 0)
		return -1;
	return take_fd(&tree);
}

/* vm.memfd_noexec may make the flag necessary, and before Linux 6.3 it is unknown. */
static int executable_memory_file(void)
{
	int fd = memfd_create("agent-runc", MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);

	return fd < 0 && errno == EINVAL ? memfd_create("agent-runc", MFD_CLOEXEC | MFD_ALLOW_SEALING) : fd;
}

/* The program is the first object, and any result but 0 ends the walk. */
static int find_loaded_size(struct dl_phdr_info *program, size_t size, void *ret)
{
	for (const ElfW(Phdr) *segment = program->dlpi_phdr;
	     segment < program->dlpi_phdr + program->dlpi_phnum; segment++)
		*(size_t *)ret = MAX(*(size_t *)ret, segment->p_offset + segment->p_filesz);
	return 1;
}

/* For a caller who may not mount. Symbols and debugging data, often most of the file, are left out. */
static int sealed_copy(int executable)
{
	cleanup_close int copy = executable_memory_file();
	ssize_t count = copy < 0 ? -1 : 1;
	size_t left = 0;

	dl_iterate_phdr(find_loaded_size, &left);
	while (count > 0 && left && (count = sendfile(copy, executable, NULL, left)) > 0)
		left -= count;
	if (count < 0 || fcntl(copy, F_ADD_SEALS, SEALS) < 0)
		return fail_errno("make a sealed copy of agent-runc");
	return take_fd(&copy);
}

static int adopt(int mount)
{
	cleanup_close int file = fd_reopen(mount, O_RDONLY);

	return file < 0 ? -1 : remap_executable(file);
}

int seal_executable(char **argv, const char **ret_program)
{
	cleanup_close int executable = open("/proc/self/exe", O_RDONLY | O_CLOEXEC), sealed = -1;
	const char *program = getenv(PROGRAM_VARIABLE);

	if (executable < 0)
		return fail_errno("open /proc/self/exe");
	if (program && text_equal(program, argv[0]) && is_sealed(executable)) {
		*ret_program = pool_strdup(program);
		prctl(PR_SET_NAME, "agent-runc");
		return unsetenv(PROGRAM_VARIABLE);
	}
	program = fd_path(executable);
	if (!program)
		return -1;
	sealed = read_only_mount(executable);
	if (sealed >= 0 && adopt(sealed) == 0) {
		*ret_program = program;
		return 0;
	}
	if (sealed < 0 && (sealed = sealed_copy(executable)) < 0)
		return -1;
	argv[0] = (char *)program;
	if (setenv(PROGRAM_VARIABLE, program, 1) == 0)
		fexecve(sealed, argv, environ);
	return fail_errno("execute the sealed agent-runc");
}
