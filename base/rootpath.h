/*
 * Paths inside a container's root, which an image or a task may have booby-trapped. A path is looked up once,
 * by the kernel, as if ROOT were "/", and all later work is done on the descriptor.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* openat2; RESOLVE takes RESOLVE_* flags. Sets errno, and no error text. */
int open_resolving(int directory, const char *path, int flags, uint64_t resolve);

/* FLAGS as for open, usually O_PATH. Magic links are never followed. */
int rootpath_open(int root, const char *path, int flags);

enum rootpath_kind {
	ROOTPATH_DIRECTORY,
	ROOTPATH_FILE,
};

/* An O_PATH descriptor for PATH. If missing, it is created, with its parents and through dangling links. */
int rootpath_make(int root, const char *path, enum rootpath_kind kind);

/* Makes and opens the directory that holds PATH, and yields the last component. */
int rootpath_make_parent(int root, const char *path, const char **ret_name);

/* Opens what an O_PATH descriptor stands for. Needs the host's /proc. */
int fd_reopen(int fd, int flags);
/* Where the kernel says that the file is, or NULL. Needs the host's /proc. */
char *fd_path(int fd);
/* The same as a process whose root is ROOT would name it, or "" if the file is not there. */
const char *fd_path_in_root(int root, int fd);
/* 1, 0 or -1. A negative descriptor is no file. */
int fd_same_file(int a, int b);
/* MAGIC is one of <linux/magic.h>. */
bool fd_is_on(int fd, uint32_t magic);
/* In procfs or sysfs, where what a read yields and does depends on who reads. 1, 0 or -1. */
int fd_is_kernel_file(int fd);
