noinst_LIBRARIES += libbase.a
libbase_a_SOURCES = \
	base/cleanup.h \
	base/clock.h \
	base/compat.c base/compat.h \
	base/decode.c base/decode.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/json.c base/json.h \
	base/jsontext.c \
	base/library.c base/library.h \
	base/log.c base/log.h \
	base/message.c base/message.h \
	base/mount.c base/mount.h \
	base/mounttable.c base/mounttable.h \
	base/nscall.c base/nscall.h \
	base/number.c base/number.h \
	base/passwd.c base/passwd.h \
	base/path.c base/path.h \
	base/percent.c base/percent.h \
	base/pidfd.c base/pidfd.h \
	base/pool.c base/pool.h \
	base/rootpath.c base/rootpath.h \
	base/spawn.c base/spawn.h \
	base/text.c base/text.h \
	base/vector.c base/vector.h
