// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of the messages that tell something, and the search for them. */
#pragma once

#include "model/finding.h"

/* What a message shows of a process. Values are kept as the log words them. */
enum clue {
	CLUE_NONE,
	CLUE_SETTING,
	CLUE_VERSION,
	CLUE_NETWORK,
	CLUE_RANK, /* in a communicator */
	CLUE_NODES,
	CLUE_PORTS,
	CLUE_SOCKETS,
	CLUE_GID,
	CLUE_BOOTSTRAP,
	CLUE_GPUDIRECT, /* of a connection over the network, and so proof of one */
	CLUE_GPUDIRECT_SUPPORT,
	CLUE_NO_PLUGIN, /* why the net plugin is not used */
	CLUE_NO_VERBS,	/* why libibverbs is of no use */
	CLUE_NO_DEVICE,
	CLUE_INIT_STARTED,
	CLUE_INIT_DONE,
	CLUE_FINISHED,
	CLUE_FABRIC, /* behind libfabric */
	CLUE_GROUP,  /* the process group of PyTorch's that failed */
	CLUE_TORN,   /* the rest of a message that lost its header */
	CLUE_COUNT,
};

/* The kinds of line that a signature is looked for in. A line may be of several. */
enum source {
	FROM_INFO = 1 << 0,
	FROM_WARN = 1 << 1,    /* also the line after PyTorch's "Last error:" */
	FROM_OTHER = 1 << 2,   /* without NCCL's header */
	FROM_CRASHED = 1 << 3, /* the same, once a traceback has begun */
	FROM_RAY = 1 << 4,     /* Ray's count of the lines that it left out */
};

/* Wordings are looked up by so many characters. */
#define WORDING_START 4

struct signature {
	unsigned int sources;
	/*
	 * Wordings, divided by |. In each, ^ is the start of the message, $ its end, * any text,
	 * and % any text too, which becomes the value. Each starts with ^ or four plain characters.
	 */
	const char *wordings;
	const char *file; /* that a warning must name, which tells what a call was for; or NULL */

	enum clue clue;
	const char *form;  /* of a value that is whole, for fnmatch(); NULL if any is */
	const char *value; /* stands for the one in the message, unless NULL */

	bool fault;
	enum finding_code code;
	const char *fact;     /* NULL for the meaning of the code */
	const char *remedy;   /* NULL for that of the code */
	const char *suspects; /* variables that can cause it; NULL for those of the code */
	bool harmless; /* no fault, and it keeps later rows from taking the message for one */
	bool own;      /* snccl wrote it, and its code stands in the line */
	bool mild;     /* only a warning, whatever the code is */
	bool passing;  /* the program tries again, and may succeed */
};

/* It ends in one without wordings. */
extern const struct signature signatures[];
