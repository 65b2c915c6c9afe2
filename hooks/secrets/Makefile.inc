libhooks_a_SOURCES += \
	hooks/secrets/file_content.c hooks/secrets/file_content.h \
	hooks/secrets/file_watch.c hooks/secrets/file_watch.h \
	hooks/secrets/git_helper.c hooks/secrets/git_helper.h \
	hooks/secrets/give.c \
	hooks/secrets/held.c hooks/secrets/held.h \
	hooks/secrets/placeholder.c hooks/secrets/placeholder.h \
	hooks/secrets/redact.c hooks/secrets/redact.h \
	hooks/secrets/secret_file.c hooks/secrets/secret_file.h \
	hooks/secrets/secrets.h hooks/secrets/take.c \
	hooks/secrets/trust.c hooks/secrets/trust.h \
	hooks/secrets/trust_nss.c hooks/secrets/trust_nss.h \
	hooks/secrets/trust_store.c hooks/secrets/trust_store.h
