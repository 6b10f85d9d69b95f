// SPDX-License-Identifier: GPL-2.0-or-later
/* The messages that tell something, and what the reader keeps of each process. */
#pragma once

#include "tools/logs/logs.h"
#include "util/index.h"

/* These limits keep memory bounded, however long a log is. */
#define MAX_PROCESSES_OF_HOST 256
#define MAX_VALUES 8 /* of one clue, variable or signature */
#define MAX_SIGHTINGS 256
#define MAX_KEPT_TEXT 1024
#define MAX_RANKS (1L << 20)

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
	const char *form; /* of a value that is whole, for fnmatch(); NULL if any is */

	bool fault;
	enum finding_code code;
	const char *fact;     /* stands for a clue's value and a code's meaning, unless NULL */
	const char *remedy;   /* NULL for that of the code */
	const char *suspects; /* variables that can cause it; NULL for those of the code */
	bool harmless; /* no fault, and it keeps later rows from taking the message for one */
	bool own;      /* snccl wrote it, and its code stands in the line */
	bool mild;     /* only a warning, whatever the code is */
	bool passing;  /* the program tries again, and may succeed */
};

/* signature.c. It ends in one without wordings. */
extern const struct signature signatures[];

/* Whether a value looks as it would in a line that was not torn. In rising order. */
enum form {
	FORM_ODD,
	FORM_PLAUSIBLE, /* free text, of which one cannot tell */
	FORM_WHOLE,
};

struct sighting {
	const char *name; /* of a variable, or of a fault's host; may be NULL */
	const char *value;
	struct file_line line; /* the first that showed it */
	const struct signature *signature;
	size_t count;
	enum form form;
	unsigned int source;
	long rank; /* of a job's symptom that PyTorch reported; else -1 */
};

struct sightings {
	VEC(struct sighting);
};

struct processes {
	VEC(struct process *);
};

/* Lines without NCCL's header have processes too: one for each rank that they name. */
struct process {
	struct host_name *host; /* NULL without a header */
	long pid;
	size_t lines;
	struct file_line start;
	size_t first, last;	 /* its messages, as counted by logs->messages */
	long rank;		 /* in its largest communicator, or -1 */
	long ranks;		 /* the size of that, or 0 */
	size_t ids;		 /* how many of its communicators were new, or joined two parties */
	struct process *earlier; /* one that shares a communicator with it, or itself */
	struct processes party;	 /* all that are joined so, kept with the earliest */
	struct sightings seen;
	bool shown[CLUE_COUNT];
};

/* What stood before ":PID:TID". In a torn line, that is no host's name. */
struct host_name {
	const char *text;
	size_t lines;
	bool began_line;   /* once at least, no other message stood before it */
	bool borrowed_pid; /* it came with a process id that another name had first */
	bool warned;
	bool made_up; /* as logs_judge_names() finds */
	struct processes processes;
};

struct logs {
	const struct matcher *matcher;
	struct processes processes; /* in the order in which they appear */
	VEC(struct host_name *) names;
	struct index name_numbers;
	struct processes unnamed; /* by rank + 1; NULL where there is none yet */
	size_t last_named;	  /* how many processes there were after the last with a host */
	struct index pids, ids;
	struct processes by_id;		    /* the first that showed each id */
	struct index texts;		    /* which ranks repeat, and so share */
	struct sighting latest[CLUE_COUNT]; /* spares judging the form of each rank's value anew */
	size_t messages;
	size_t last_error;  /* just after "Last error:", the number of the next line; else 0 */
	size_t last_prefix; /* the length of what stood before those words */
	bool crashed;	    /* a traceback has begun */
	bool torn;	    /* a message ran into another */
};

/* One message of a line. */
struct log_message {
	struct host_name *host; /* NULL if it names none */
	long pid;
	long rank; /* for one without a host: as PyTorch gives it, or -1 */
	unsigned int source;
	bool cut;	    /* the next message ran into it */
	const char *header; /* from its host up to "NCCL"; NULL if it has none */
	struct line line;
};

struct match {
	const struct signature *signature; /* NULL if there is none */
	const char *value;		   /* points into the message */
	size_t length;
};

const struct matcher *matcher_new(void);

/*
 * Gives each clue, in a zeroed array, the first row that the message matches. The first fault is
 * under CLUE_NONE. Returns whether there is any.
 */
bool matcher_find(const struct matcher *matcher, const struct log_message *message,
		  struct match *matches);

void logs_take_message(struct logs *logs, const struct log_message *message);

/* Whether two messages start with the same words, whatever their numbers. */
bool worded_alike(const char *a, const char *b);

/* Where the host's name starts that ends here. */
const char *start_of_name(const char *line, const char *end);

/* NULL if no line had it. */
struct host_name *logs_name(const struct logs *logs, const char *text, size_t length);

/* The host's latest with that id, or NULL. */
struct process *name_process(const struct host_name *name, long pid);

void logs_judge_names(struct logs *logs);

/* Notes that the process is in the communicator with this id. */
void logs_join(struct logs *logs, struct process *process, const char *id, size_t length);

struct job_processes {
	VEC(struct processes);
};

struct job_processes logs_jobs(const struct logs *logs);
