/* What the headers of glibc 2.34 and Linux 5.14 lack: pidfds, mounting by descriptor, and arc4random. */
#pragma once

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>

#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

#if __GLIBC_PREREQ(2, 36)
#include <sys/pidfd.h>
#else
/* After <sys/mount.h>, whose enum its macros would break. */
#include <linux/mount.h>

#define P_PIDFD ((idtype_t)3)

int pidfd_open(pid_t pid, unsigned flags);
int pidfd_send_signal(int pidfd, int signal, siginfo_t *info, unsigned flags);

int fsopen(const char *type, unsigned flags);
int fspick(int directory, const char *path, unsigned flags);
int fsconfig(int fd, unsigned command, const char *key, const void *value, int number);
int fsmount(int fd, unsigned flags, unsigned attributes);
int open_tree(int directory, const char *path, unsigned flags);
int move_mount(int from, const char *from_path, int to, const char *to_path, unsigned flags);
int mount_setattr(int directory, const char *path, unsigned flags, struct mount_attr *attributes,
                  size_t size);

uint32_t arc4random(void);
void arc4random_buf(void *buffer, size_t size);
uint32_t arc4random_uniform(uint32_t bound);
#endif
