// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/pkey.h"

int nccl_pkey_at(const struct port *port, int index)
{
	int key = index >= 0 && (size_t)index < port->pkeys.n ? port->pkeys.at[index] : 0;

	return key & ~PKEY_FULL_MEMBER ? key : 0;
}

int nccl_pkey_index(const struct port *port, int pkey)
{
	int limited = -1;

	for (int index = 0; (size_t)index < port->pkeys.n; index++) {
		int key = nccl_pkey_at(port, index);

		if (key == (pkey | PKEY_FULL_MEMBER))
			return index;
		if (key && key == (pkey & ~PKEY_FULL_MEMBER))
			limited = index;
	}
	return limited;
}
