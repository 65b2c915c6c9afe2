/* Numbers, texts, paths and JSON. */
#include "tests/unit/unit.h"

#include "base/json.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"

static void numbers_are_whole_and_bounded(void **state)
{
	static const char *const refused[] = { "",   "-1",  "+1",  " 1",
		                               "1 ", "1.0", "0x1", "18446744073709551616" };
	uint64_t value;
	int64_t negative;

	array_for_each(text, refused)
		assert_int_equal(parse_unsigned(*text, UINT64_MAX, &value), -1);
	assert_int_equal(parse_unsigned("18446744073709551615", UINT64_MAX, &value), 0);
	assert_true(value == UINT64_MAX);
	assert_int_equal(parse_signed("-9223372036854775808", INT64_MIN, 0, &negative), 0);
	assert_true(negative == INT64_MIN);
}

static void sizes_are_read_as_typed(void **state)
{
	static const char *const same[] = { "1536M", "1536Mi", "1536mb", " 1.5 GiB\r\n", "1610612736" };
	static const char *const refused[] = { "", "M", "1,5G", "1.5", "-1M", "5X", "99999999P" };
	uint64_t value;

	array_for_each(text, same) {
		assert_int_equal(parse_size(*text, &value), 0);
		assert_int_equal(value, 1536 << 20);
	}
	array_for_each(text, refused)
		assert_int_equal(parse_size(*text, &value), -1);
}

static void durations_are_read_as_typed(void **state)
{
	static const char *const same[] = {
		"5400", "90m", "1h30m", " 1H 30 min\r\n", "1.5 hours", "5400000ms"
	};
	static const char *const refused[] = { "",     "0",    "0s",  "m",  "1h30",
		                               "1 30", "1,5h", "-1s", "5x", "9999d" };
	uint64_t value;

	array_for_each(text, same) {
		assert_int_equal(parse_duration(*text, &value), 0);
		assert_int_equal(value, 5400000);
	}
	array_for_each(text, refused)
		assert_int_equal(parse_duration(*text, &value), -1);
}

static void escaped_text_is_one_printable_line(void **state)
{
	assert_string_equal(text_escape("a\n\x1b[2J\xc2\x9b\xff é 日"), "a\\x0a\\x1b[2J\\xc2\\x9b\\xff é 日");
}

static void json_survives_a_round_trip(void **state)
{
	static const char text[] = "{\"a\":[18446744073709551615,true,null,\"\\n\"],\"b\":{}}\n";
	struct json *document;

	assert_int_equal(json_parse(text, strlen(text), &document), 0);
	assert_string_equal(json_format(document, JSON_COMPACT), text);
}

static void paths_are_compared_by_component(void **state)
{
	assert_string_equal(path_clean("a//b/./../../../c/"), "/c");
	assert_string_equal(path_below("/run/secrets/x", "/run/secrets"), "/x");
	assert_string_equal(path_below("/run", "/"), "/run");
	assert_null(path_below("/run/secrets2", "/run/secrets"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_whole_and_bounded),
		cmocka_unit_test(sizes_are_read_as_typed),
		cmocka_unit_test(durations_are_read_as_typed),
		cmocka_unit_test(escaped_text_is_one_printable_line),
		cmocka_unit_test(json_survives_a_round_trip),
		cmocka_unit_test(paths_are_compared_by_component),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
