libspec_a_SOURCES += \
	spec/policy/annotations.c spec/policy/annotations.h \
	spec/policy/binding.c spec/policy/binding.h \
	spec/policy/bounds.c spec/policy/bounds.h \
	spec/policy/ceiling.c spec/policy/ceiling.h \
	spec/policy/host_file.c spec/policy/host_file.h \
	spec/policy/host_file_decode.c spec/policy/host_file_decode.h \
	spec/policy/http_rule.c spec/policy/http_rule.h \
	spec/policy/key.h \
	spec/policy/keys.c spec/policy/keys.h \
	spec/policy/list.c spec/policy/list.h \
	spec/policy/oauth.c spec/policy/oauth.h \
	spec/policy/policy.h \
	spec/policy/preset.c spec/policy/preset.h \
	spec/policy/query.c spec/policy/query.h \
	spec/policy/scrub.c spec/policy/scrub.h \
	spec/policy/settings.c spec/policy/settings.h \
	spec/policy/update.c spec/policy/update.h \
	spec/policy/validate.c \
	spec/policy/values.c spec/policy/values.h \
	spec/policy/variables.h \
	spec/policy/verdict.c spec/policy/verdict.h

include spec/policy/git/Makefile.inc
