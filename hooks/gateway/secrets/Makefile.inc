libgateway_a_SOURCES += \
	hooks/gateway/secrets/aws_keys.c hooks/gateway/secrets/aws_keys.h \
	hooks/gateway/secrets/body_framing.c hooks/gateway/secrets/body_framing.h \
	hooks/gateway/secrets/credentials.c hooks/gateway/secrets/credentials.h \
	hooks/gateway/secrets/encodings.c hooks/gateway/secrets/encodings.h \
	hooks/gateway/secrets/files.c hooks/gateway/secrets/files.h \
	hooks/gateway/secrets/foreign.c hooks/gateway/secrets/foreign.h \
	hooks/gateway/secrets/issued.c hooks/gateway/secrets/issued.h \
	hooks/gateway/secrets/leftovers.c hooks/gateway/secrets/leftovers.h \
	hooks/gateway/secrets/lexicon.c hooks/gateway/secrets/lexicon.h \
	hooks/gateway/secrets/redactor.c hooks/gateway/secrets/redactor.h \
	hooks/gateway/secrets/spelling.c hooks/gateway/secrets/spelling.h \
	hooks/gateway/secrets/vault.c hooks/gateway/secrets/vault.h
