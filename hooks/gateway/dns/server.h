/* The task's DNS server, at every address. */
#pragma once

int dns_listen_udp(int fd);
/* Takes over an accepted connection. */
void dns_serve_tcp(int fd);
