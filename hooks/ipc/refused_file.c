/* Adds a line to the list of refusals. The gateway calls this too, so it only seeks, reads and writes. */
#include "hooks/ipc/refused_file.h"

#include <ctype.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "spec/policy/keys.h"

#define FILE_SIZE_MAX (64 << 10)
#define LAST_LINE "more was refused than fits here; `agent-runc audit` has the rest\n"

static const char *with_flags(const char *text)
{
	keys_for_each(key) {
		const char *name = pool_printf(POLICY_PREFIX "%s", key->name), *found;

		for (size_t at = 0; key->flag && (found = strstr(text + at, name));) {
			const char *rest = found + strlen(name);

			at = found - text + 1;
			/* "secrets" is also the start of "secrets.oauth". */
			if (*rest != '.' || !islower((unsigned char)rest[1]))
				text = pool_printf("%.*s--%s%s", (int)(found - text), text, key->flag, rest);
		}
	}
	return text;
}

void refused_file_add(int fd, const char *text, bool as_flags)
{
	const char *line = pool_printf("%s\n", text_escape(as_flags ? with_flags(text) : text));
	off_t size = lseek(fd, 0, SEEK_END);
	char *content;

	if (size < 0 || size > FILE_SIZE_MAX)
		return;
	content = pool_alloc(size + 1);
	if (lseek(fd, 0, SEEK_SET) < 0 || read(fd, content, size) < 0 || text_ends_with(content, LAST_LINE) ||
	    text_after(content, line) || strstr(content, pool_printf("\n%s", line)))
		return;
	if (size + strlen(line) + strlen(LAST_LINE) > FILE_SIZE_MAX)
		line = LAST_LINE;
	fd_write_all(fd, line, strlen(line));
}
