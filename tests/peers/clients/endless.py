# SPDX-License-Identifier: GPL-2.0-or-later
"""A PyTorch program that sums over Gloo until it fails. It holds a GPU open, as CUDA would."""

import os
import time
from datetime import timedelta
from importlib import import_module
from itertools import count

torch = import_module("torch")
os.open(f"/dev/nvidia{os.environ['LOCAL_RANK']}", os.O_RDONLY)
torch.distributed.init_process_group("gloo", timeout=timedelta(seconds=20))
for step in count():
    torch.distributed.all_reduce(torch.zeros(1))
    time.sleep(0.1)
    if step == 100:  # by when the agent has searched for ranks again
        os.write(1, f"rank {torch.distributed.get_rank()} has pid {os.getpid()}\n".encode())
