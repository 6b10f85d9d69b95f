// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether full-size TCP segments pass both ways. A switch that drops jumbo frames lets every
 * connection open, and then stalls it. The caller sends one such segment, and the listener answers
 * with one byte and one such segment. The listener keeps no state, as thousands may call at once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void full_size_listen(int listener);

/* Answers the connections that are waiting, without blocking. */
void full_size_answer(int listener);

/* The caller's side, on a socket that has connected and does not block. */
void full_size_send(int fd);

/* Adds what has arrived to the count. True once there is nothing more to wait for. */
bool full_size_receive(int fd, size_t *received);

/* After a wait in vain: whether a segment was lost. Otherwise the peer's process is only slow. */
bool full_size_lost(int fd, size_t received);
