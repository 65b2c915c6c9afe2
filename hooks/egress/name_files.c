/* Finds a container's resolv.conf and hosts on the host, and its own addresses in them. */
#include "hooks/egress/name_files.h"

#include <fcntl.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/net/hostname.h"
#include "spec/policy/verdict.h"

#define NAME_FILE_MAX (4 << 20)

static const char *source_of(const struct config *config, const char *path)
{
	const char *source = path;

	mounts_for_each(mount, config)
		if (mount->bind && text_equal(path_clean(mount->destination), path))
			source = mount->source;
	return source;
}

bool name_file_is_mounted(const struct config *config, const char *path)
{
	return source_of(config, path) != path;
}

const char *name_file_read(const struct config *config, const char *path)
{
	const char *source = source_of(config, path);
	cleanup_close int fd = open(source, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct bytes file;

	if (fd < 0 && errno == ENOENT && source == path)
		return "";
	if (fd < 0) {
		error_set(errno, "open %s", source);
		return NULL;
	}
	if (fd_read_all(fd, NAME_FILE_MAX, &file) < 0) {
		error_prefix("%s", source);
		return NULL;
	}
	/* A comment may be in any encoding, and the text travels as JSON. */
	for (size_t i = 0; i < file.size; i++)
		if (!file.data[i] || file.data[i] & 0x80)
			file.data[i] = '?';
	return file.data;
}

struct hosts_line {
	struct address address;
	strings names;
};

typedef VECTOR(struct hosts_line) hosts_lines;

/* Leaves out loopback, which is the container's own anyway, and what is no place at all. */
static hosts_lines parse_hosts(const char *hosts)
{
	strings texts = text_split(hosts, "\n");
	hosts_lines lines = {};

	strings_for_each(text, &texts) {
		strings words = text_split(pool_copy(text, strcspn(text, "#")), WHITE_SPACE);
		struct hosts_line line = {};

		if (words.count < 2 || !address_parse(words.items[0], &line.address) ||
		    address_classify(&line.address) == ADDRESS_SPECIAL)
			continue;
		line.names = (strings){ words.items + 1, words.count - 1 };
		*vector_push(&lines) = line;
	}
	return lines;
}

static bool has_name(const struct hosts_line *line, const char *wanted)
{
	strings_for_each(name, &line->names)
		if (strcasecmp(name, wanted) == 0)
			return true;
	return false;
}

static bool allows(const struct policy *policy, const char *name, const struct address *address)
{
	struct hostname parsed;

	if (name && !hostname_parse(name, strlen(name), &parsed))
		return false;
	return policy_judge(policy, &(struct target){ name ? parsed.text : NULL, address, ANY_PORT }).allowed;
}

/* On the host's network, an engine gives the host's address both to the container and to the host. */
static bool is_reached(const struct policy *policy, const hosts_lines *lines, const struct address *address,
                       const char *hostname)
{
	vector_for_each(line, lines)
		if (address_equal(&line->address, address))
			strings_for_each(name, &line->names)
				if (strcasecmp(name, hostname) != 0 && allows(policy, name, address))
					return true;
	return allows(policy, NULL, address);
}

strings hosts_own_addresses(const char *hosts, const char *hostname, const struct policy *policy)
{
	hosts_lines lines = {};
	strings own = {};

	if (strcasestr(hosts, hostname))
		lines = parse_hosts(hosts);
	vector_for_each(line, &lines)
		if (has_name(line, hostname) && !is_reached(policy, &lines, &line->address, hostname)) {
			struct address_text address = address_format(&line->address);

			strings_add(&own, pool_strdup(address.text));
		}
	return own;
}
