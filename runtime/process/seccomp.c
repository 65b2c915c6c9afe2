/* Compiles seccomp profiles with libseccomp, and loads the programs. */
#include "runtime/process/seccomp.h"

#include <dlfcn.h>
#include <seccomp.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/library.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "runtime/process/seccomp_cache.h"

#define FUNCTIONS(F) \
	F(seccomp_version) \
	F(seccomp_init) \
	F(seccomp_release) \
	F(seccomp_attr_set) \
	F(seccomp_arch_resolve_name) \
	F(seccomp_arch_add) \
	F(seccomp_syscall_resolve_name) \
	F(seccomp_rule_add_array) \
	F(seccomp_export_bpf)
DEFINE_LIBRARY(libseccomp, LIBSECCOMP, FUNCTIONS)

#define BINARY_TREE 2

/* From this number on, every architecture gives a new system call the same one. */
#define FIRST_COMMON_NUMBER 424
#define NUMBERS_END 1024

/* 0 if libseccomp does not know it. */
static uint32_t architecture_token(const char *name)
{
	const char *short_name = text_after(text_lower(name), "scmp_arch_");

	return short_name ? libseccomp.seccomp_arch_resolve_name(short_name) : 0;
}

const char *seccomp_filter_library_version(void)
{
	const struct scmp_version *version;

	if (libseccomp_load() < 0)
		return NULL;
	version = libseccomp.seccomp_version();
	return pool_printf("%u.%u.%u", version->major, version->minor, version->micro);
}

int seccomp_filter_architectures(strings *ret)
{
	strings names =
		text_split("AARCH64 ARM LOONGARCH64 M68K MIPS MIPS64 MIPS64N32 MIPSEL MIPSEL64 MIPSEL64N32 "
	                   "PARISC PARISC64 PPC PPC64 PPC64LE RISCV64 S390 S390X SH SHEB X32 X86 X86_64",
	                   " ");

	if (libseccomp_load() < 0)
		return -1;
	*ret = (strings){};
	strings_for_each(short_name, &names) {
		const char *name = pool_printf("SCMP_ARCH_%s", short_name);

		if (architecture_token(name))
			strings_add(ret, name);
	}
	return 0;
}

static int add_architectures(scmp_filter_ctx context, const struct seccomp_profile *profile)
{
	strings_for_each(name, &profile->architectures) {
		uint32_t token = architecture_token(name);
		int result;

		if (!token)
			return fail("architectures: unknown value \"%s\"; write one like SCMP_ARCH_X86",
			            name);
		result = libseccomp.seccomp_arch_add(context, token);
		if (result < 0 && result != -EEXIST)
			return fail_code(-result, "architectures: add %s", name);
	}
	return 0;
}

/* Conditions must all hold, unless two are on one argument: profiles written for runc then mean any. */
static int add_rule(scmp_filter_ctx context, const struct seccomp_rule *rule, int number)
{
	struct scmp_arg_cmp *comparisons = pool_alloc(rule->conditions.count * sizeof(*comparisons));
	unsigned count = 0, arguments = 0;
	int result = 0;

	vector_for_each(condition, &rule->conditions) {
		comparisons[count++] =
			(struct scmp_arg_cmp){ condition->index, (enum scmp_compare)condition->operation,
			                       condition->value, condition->value_two };
		arguments |= 1U << condition->index;
	}
	if ((unsigned)__builtin_popcount(arguments) == count)
		return libseccomp.seccomp_rule_add_array(context, rule->action, number, count, comparisons);
	for (unsigned i = 0; i < count && result == 0; i++)
		result = libseccomp.seccomp_rule_add_array(context, rule->action, number, 1, &comparisons[i]);
	return result;
}

static int add_rules(scmp_filter_ctx context, const struct seccomp_profile *profile, int *ret_highest)
{
	bool permissive =
		profile->default_action == SCMP_ACT_ALLOW || profile->default_action == SCMP_ACT_LOG;
	int highest = FIRST_COMMON_NUMBER - 1;

	vector_for_each(rule, &profile->rules) {
		strings_for_each(name, &rule->names) {
			int number = libseccomp.seccomp_syscall_resolve_name(name), result;

			if (number == __NR_SCMP_ERROR)
				log_message(permissive ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
				            "linux.seccomp: ignoring the unknown system call \"%s\"", name);
			highest = MAX(highest, number);
			if (number == __NR_SCMP_ERROR || rule->action == profile->default_action)
				continue;
			result = add_rule(context, rule, number);
			if (result < 0)
				return fail_code(-result, "syscalls[%td]: add %s",
				                 rule - profile->rules.items, name);
		}
	}
	*ret_highest = highest;
	return 0;
}

/* A C library falls back from a system call that is newer than the profile only if it gets ENOSYS. */
static int write_prologue(int output, const struct seccomp_profile *profile, int highest)
{
	const struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, highest, 0, 2),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, NUMBERS_END, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ERRNO(ENOSYS)),
	};

	if ((profile->default_action & SECCOMP_RET_ACTION_FULL) != SECCOMP_RET_ERRNO)
		return 0;
	return fd_write_all(output, code, sizeof(code));
}

static int export(scmp_filter_ctx context, const struct seccomp_profile *profile, struct bytes *ret)
{
	cleanup_close int output = memory_file("filter", "", 0);
	int highest, result;

	if (output < 0 || add_architectures(context, profile) < 0 ||
	    add_rules(context, profile, &highest) < 0 || write_prologue(output, profile, highest) < 0)
		return -1;
	if (profile->rules.count)
		libseccomp.seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE);
	result = libseccomp.seccomp_export_bpf(context, output);
	if (result < 0)
		return fail_code(-result, "compile the filter");
	lseek(output, 0, SEEK_SET);
	if (fd_read_all(output, BPF_MAXINSNS * sizeof(struct sock_filter), ret) < 0)
		return fail_advising("write fewer rules");
	return 0;
}

static int compile(const struct seccomp_profile *profile, struct bytes *ret)
{
	scmp_filter_ctx context;
	int result;

	if (libseccomp_load() < 0)
		return -1;
	context = libseccomp.seccomp_init(profile->default_action);
	if (!context)
		return fail("defaultAction: this kernel or libseccomp lacks it; choose another");
	result = export(context, profile, ret);
	libseccomp.seccomp_release(context);
	return result;
}

static int compile_cached(const struct seccomp_profile *profile, const char *state_root, struct bytes *ret)
{
	Dl_info library;

	if (seccomp_cache_find(state_root, profile, ret))
		return 0;
	if (compile(profile, ret) < 0)
		return -1;
	if (dladdr(libseccomp.seccomp_version(), &library))
		seccomp_cache_store(state_root, profile, library.dli_fname, *ret);
	return 0;
}

/* The kernel checks the flags before it finds that there is no program. */
bool seccomp_filter_flags_supported(unsigned flags)
{
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, NULL) < 0 && errno != EINVAL;
}

int seccomp_filter_compile(const struct seccomp_profile *profile, const char *state_root,
                           struct seccomp_filter *ret)
{
	struct bytes program;
	unsigned flags;

	if (!profile)
		return 0;
	if (compile_cached(profile, state_root, &program) < 0)
		return -1;
	/* The process has one thread when it executes, so TSYNC holds already. */
	flags = profile->flags & ~SECCOMP_FILTER_FLAG_TSYNC;
	if (seccomp_profile_notifies(profile))
		flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER;
	if (flags && !seccomp_filter_flags_supported(flags))
		return fail("flags: this kernel lacks one, or it needs SCMP_ACT_NOTIFY; remove it");
	*ret = (struct seccomp_filter){ (struct sock_filter *)program.data,
		                        program.size / sizeof(struct sock_filter), flags };
	return 0;
}

int seccomp_filter_load(const struct seccomp_filter *filter)
{
	struct sock_fprog program = { filter->length, filter->code };

	return filter->length ? (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &program)
	                      : 0;
}
