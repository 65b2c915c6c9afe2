/* Stands in for functions that came with glibc 2.36. Every build uses these, so that it also runs on 2.34. */
#include "base/compat.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

int pidfd_open(pid_t pid, unsigned flags)
{
	return (int)syscall(SYS_pidfd_open, pid, flags);
}

int pidfd_send_signal(int pidfd, int signal, siginfo_t *info, unsigned flags)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, signal, info, flags);
}

int fsopen(const char *type, unsigned flags)
{
	return (int)syscall(SYS_fsopen, type, flags);
}

int fspick(int directory, const char *path, unsigned flags)
{
	return (int)syscall(SYS_fspick, directory, path, flags);
}

int fsconfig(int fd, unsigned command, const char *key, const void *value, int number)
{
	return (int)syscall(SYS_fsconfig, fd, command, key, value, number);
}

int fsmount(int fd, unsigned flags, unsigned attributes)
{
	return (int)syscall(SYS_fsmount, fd, flags, attributes);
}

int open_tree(int directory, const char *path, unsigned flags)
{
	return (int)syscall(SYS_open_tree, directory, path, flags);
}

int move_mount(int from, const char *from_path, int to, const char *to_path, unsigned flags)
{
	return (int)syscall(SYS_move_mount, from, from_path, to, to_path, flags);
}

int mount_setattr(int directory, const char *path, unsigned flags, struct mount_attr *attributes, size_t size)
{
	return (int)syscall(SYS_mount_setattr, directory, path, flags, attributes, size);
}

/* The static archives of libevent and libarchive call these too. They have no way to report a failure. */
void arc4random_buf(void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = getrandom((char *)buffer + done, size - done, 0);

		if (count > 0)
			done += count;
		else if (errno != EINTR)
			abort();
	}
}

uint32_t arc4random(void)
{
	uint32_t value;

	arc4random_buf(&value, sizeof(value));
	return value;
}

/* The remainder of 64 bits favours no value by more than one part in 2^32. */
uint32_t arc4random_uniform(uint32_t bound)
{
	uint64_t value;

	arc4random_buf(&value, sizeof(value));
	return bound ? value % bound : 0;
}
