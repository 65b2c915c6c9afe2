libgateway_a_SOURCES += \
	hooks/gateway/proxy/body_stream1.c hooks/gateway/proxy/body_stream1.h \
	hooks/gateway/proxy/crl.c hooks/gateway/proxy/crl.h \
	hooks/gateway/proxy/downstream.h \
	hooks/gateway/proxy/downstream1.c \
	hooks/gateway/proxy/downstream2.c \
	hooks/gateway/proxy/exchange.c hooks/gateway/proxy/exchange.h \
	hooks/gateway/proxy/exchange_body.c \
	hooks/gateway/proxy/gate.c hooks/gateway/proxy/gate.h \
	hooks/gateway/proxy/http2.c hooks/gateway/proxy/http2.h \
	hooks/gateway/proxy/http2_message.c hooks/gateway/proxy/http2_message.h \
	hooks/gateway/proxy/http2_send.c \
	hooks/gateway/proxy/proxy.c hooks/gateway/proxy/proxy.h \
	hooks/gateway/proxy/request.c hooks/gateway/proxy/request.h \
	hooks/gateway/proxy/upstream.c hooks/gateway/proxy/upstream.h \
	hooks/gateway/proxy/upstream1.c \
	hooks/gateway/proxy/upstream2.c
