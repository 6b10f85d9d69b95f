// SPDX-License-Identifier: GPL-2.0-or-later
/* What can be told from the words of an srun command. */
#pragma once

#include <stdbool.h>

/*
 * Whether the tasks are the daemons of a launcher, such as mpirun or Ray, whose other ranks may run
 * outside the step. The program may stand behind a wrapper, or in a line for a shell.
 */
bool command_starts_daemons(int count, char *const *words);

/* Whether the word after this option of srun or salloc is its value. For an unknown one it is. */
bool option_takes_value(const char *word);
