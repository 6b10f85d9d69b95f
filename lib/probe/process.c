// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/process.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/sysfs.h"
#include "util/environment.h"
#include "util/file.h"

#define DEEPEST 32
#define LARGEST_ENVIRONMENT ((size_t)4 << 20)
#define PF_FORKNOEXEC 0x40

/* The kernel's headers may be older than the kernel. The number is the same on all CPUs. */
#define PIDFD_OPEN 434

/* The first form of struct pidfd_info, which has the exit status from Linux 6.15 on. */
struct exit_info {
	uint64_t mask;
	uint8_t other[52];
	int32_t status;
};
#define GET_INFO _IOWR(0xff, 11, struct exit_info)
#define INFO_EXIT 8

/* torchrun and DeepSpeed, Open MPI, and MPICH. */
static const char *const numberings[][2] = { { "RANK", "WORLD_SIZE" },
					     { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
					     { "PMI_RANK", "PMI_SIZE" } };

struct strings process_environment(int pid)
{
	struct strings variables = { 0 };
	const char *error;
	size_t size;
	const char *block =
		file_read(fmt("/proc/%d/environ", pid), LARGEST_ENVIRONMENT, &size, &error);

	for (const char *at = block; at && at < block + size; at += strlen(at) + 1)
		PUSH(variables, at);
	PUSH(variables, NULL);
	return variables;
}

struct strings process_files(int pid)
{
	const char *folder = fmt("/proc/%d/fd", pid);
	struct strings files = sysfs_list(folder, "");
	char target[64];

	EACH(file, files) {
		ssize_t length = readlink(fmt("%s/%s", folder, *file), target, sizeof(target));

		*file = text_slice(target, MAX(length, 0));
	}
	return files;
}

static int number_in(const char *text, long lowest, int otherwise)
{
	long number;

	return text && text_to_long(text, lowest, INT_MAX, &number) ? (int)number : otherwise;
}

bool holder_read(int pid, struct holder *holder)
{
	struct strings files = process_files(pid);

	*holder = (struct holder){ pid, .number = -1 };
	EACH(file, files) {
		int minor = number_in(text_after(*file, "/dev/nvidia"), 0, -1);

		if (minor >= 0 || text_equal(*file, "/dev/kfd"))
			holder->gpus |= minor < 0 ? UINT64_MAX : (uint64_t)1 << minor % 64;
	}
	/* Many scripts leave nvidia-smi or rocm-smi running beside their ranks. */
	if (!holder->gpus || strstr(sysfs_text(fmt("/proc/%d", pid), "comm"), "-smi"))
		return false;

	const char *const *environment = process_environment(pid).at;
	holder->has_no_ports = environment_get(environment, "SNCCL_EXPORTED") &&
			       !environment_get(environment, "NCCL_IB_HCA");
	holder->identity = environment_get(environment, "TORCHELASTIC_RUN_ID") ?: "";
	for (size_t i = 0; i < COUNT(numberings) && holder->number < 0; i++) {
		holder->number = number_in(environment_get(environment, numberings[i][0]), 0, -1);
		holder->world = number_in(environment_get(environment, numberings[i][1]), 1, 0);
	}
	holder->identity = fmt("%d %s", holder->number, holder->identity);
	return true;
}

static bool is_forked(int pid)
{
	int folder = open(fmt("/proc/%d", pid), O_PATH | O_CLOEXEC);
	bool forked = process_state(folder, -1).forked;

	close(folder);
	return forked;
}

/*
 * A launcher may have opened the GPUs to count them, and a rank's workers inherit its descriptors.
 * What tells them apart is that a launcher gives its children variables of their own.
 */
// NOLINTNEXTLINE(misc-no-recursion)
static void descend(struct holder self, const struct holder *parent, struct holders known,
		    struct holders *found, int depth)
{
	const char *threads = fmt("/proc/%d/task", self.pid);
	size_t before = found->n;
	int task = self.task;

	EACH(holder, known)
		self = holder->pid == self.pid ? *holder : self;

	bool holds =
		self.gpus || (!(parent && is_forked(self.pid)) && holder_read(self.pid, &self));
	if (depth == DEEPEST || (parent && (!holds || text_equal(self.identity, parent->identity))))
		return;
	self.task = task;
	self.parent = parent ? parent->pid : 0;

	struct strings names =
		holds ? text_split(fmt("%d", self.pid), " ") : sysfs_list(threads, "");
	EACH(name, names) {
		struct strings children =
			text_split(sysfs_text(fmt("%s/%s", threads, *name), "children"), " ");

		EACH(child, children)
			descend((struct holder){ number_in(*child, 1, 0), .task = task },
				holds ? &self : NULL, known, found, depth + 1);
	}
	self.identity = holds ? text_copy(self.identity) : NULL;
	if (holds && found->n == before)
		PUSH(*found, self);
}

void ranks_find(int task, struct holders known, struct holders *found)
{
	descend((struct holder){ task, .task = task }, NULL, known, found, 0);
}

int shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

/* Of /proc/PID/stat after the name, which is the second. */
static long field(const char *rest, int number)
{
	for (int i = 3; rest && i < number; i++)
		rest = strchr(rest + 1, ' ');
	return rest ? strtol(rest, NULL, 10) : 0;
}

/* A process keeps its status until its parent reaps it. Only a pidfd knows it after that. */
struct process_state process_state(int folder, int pidfd)
{
	const char *name_end = strrchr(sysfs_text_at(folder, "stat"), ')');
	struct exit_info info = { .mask = INFO_EXIT };

	if (!name_end || !name_end[1]) {
		bool known = ioctl(pidfd, GET_INFO, &info) == 0 && info.mask & INFO_EXIT;

		return (struct process_state){ 'X',
					       .status = known ? shell_status(info.status) : -1 };
	}

	const char *rest = name_end + 1;
	bool ended = (rest[1] == 'Z' || rest[1] == 'X') && field(rest, 20) <= 1;
	return (struct process_state){ (char)(ended ? 'X' : rest[1]),
				       shell_status((int)field(rest, 52)),
				       field(rest, 9) & PF_FORKNOEXEC };
}

int process_watch(int pid)
{
	return (int)syscall(PIDFD_OPEN, pid, 0);
}

static long value_of(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? strtol(line + strlen(key), NULL, 10) : 0;
}

long process_sleeps(int folder)
{
	return value_of(sysfs_text_at(folder, "status"), "\nvoluntary_ctxt_switches:");
}

const char *process_oom_file(int pid)
{
	struct strings lines = text_split(sysfs_text(fmt("/proc/%d", pid), "cgroup"), "\n");
	const char *file = "";

	EACH(line, lines) {
		const char *old = text_after(strchrnul(*line, ':'), ":memory:");

		if (old)
			return fmt("/sys/fs/cgroup/memory%s/memory.oom_control", old);
		if (text_after(*line, "0::"))
			file = fmt("/sys/fs/cgroup%s/memory.events", text_after(*line, "0::"));
	}
	return file;
}

long oom_kills(const char *file)
{
	return value_of(sysfs_text_at(AT_FDCWD, file), "oom_kill ");
}

/* A virtual function has ones in its first four bytes even when it is well. */
bool pci_is_lost(const char *address)
{
	int fd = open(fmt("/sys/bus/pci/devices/%s/config", address), O_RDONLY | O_CLOEXEC);
	uint64_t head = 0;
	bool lost = read(fd, &head, sizeof(head)) == sizeof(head) && head == UINT64_MAX;

	close(fd);
	return lost;
}
