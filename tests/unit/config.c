/* Sentences of the runtime specification that no test of a running container reaches. */
#include "base/compat.h"
#include "tests/unit/unit.h"

#include "base/pool.h"
#include "base/text.h"
#include "spec/oci/validate.h"

/* MEMBERS are JSON, with ' for ". */
static int parse(const char *members, struct config *ret)
{
	char *text = pool_printf("{'ociVersion': '1.3.0', 'root': {'path': 'a'}, %s}", members);
	struct json *document;

	memory_replace(text, strlen(text), "'", "\"");
	assert_int_equal(json_parse(text, strlen(text), &document), 0);
	return config_decode(document, "/", ret) < 0 ? -1 : config_validate(ret);
}

static void what_the_specification_forbids_is_refused(void **state)
{
	static const struct {
		const char *good, *bad, *place;
	} rows[] = {
		{ "'resources': {'rdma': {'a': {'hcaObjects': 0}}}", "'resources': {'rdma': {'a': {}}}",
		  "rdma.a" },
		{ "'intelRdt': {'memBwSchema': 'MB:0=1'}", "'intelRdt': {'memBwSchema': 'MB:0=1\\nL3:0=f'}",
		  "memBwSchema" },
		{ "'intelRdt': {'schemata': ['MB:0=1', 'L3:0=f']}",
		  "'intelRdt': {'schemata': ['MB:0=1\\nL3:0=f']}", "schemata" },
	};
	struct config config;

	array_for_each(row, rows) {
		assert_int_equal(parse(pool_printf("'linux': {%s}", row->good), &config), 0);
		assert_int_equal(parse(pool_printf("'linux': {%s}", row->bad), &config), -1);
		assert_non_null(strstr(error_text(), row->place));
	}
}

static void a_console_size_counts_only_with_a_terminal(void **state)
{
	const char *process = "'args': ['sh'], 'cwd': '/', 'consoleSize': {'height': 65536, 'width': 1}";
	struct config config = {};

	assert_int_equal(parse(pool_printf("'process': {%s, 'terminal': true}", process), &config), -1);
	assert_int_equal(parse(pool_printf("'process': {%s}", process), &config), 0);
	assert_true(config.process && !config.process->console_size);
}

static void an_atime_option_undoes_only_its_opposite(void **state)
{
	static const struct constant modes[] = {
		{ "noatime,atime", MOUNT_ATTR_RELATIME },
		{ "noatime,norelatime", MOUNT_ATTR_NOATIME },
		{ "noatime,nostrictatime", MOUNT_ATTR_NOATIME },
		{ "strictatime,nostrictatime", MOUNT_ATTR_RELATIME },
		{ "strictatime,atime", MOUNT_ATTR_STRICTATIME },
		{ "strictatime,norelatime", MOUNT_ATTR_STRICTATIME },
	};

	array_for_each(mode, modes) {
		struct mount mount = { .type = "tmpfs", .options = text_split(mode->name, ",") };

		assert_int_equal(mount_parse_options(&mount), 0);
		assert_int_equal(mount.attributes.set, mode->value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_the_specification_forbids_is_refused),
		cmocka_unit_test(a_console_size_counts_only_with_a_terminal),
		cmocka_unit_test(an_atime_option_undoes_only_its_opposite),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
