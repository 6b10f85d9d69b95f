# SPDX-License-Identifier: GPL-2.0-or-later
"""A PyTorch program that knows nothing about the network. Usage: train.py [nccl]"""

import os
import sys
from datetime import timedelta
from importlib import import_module

torch = import_module("torch")
backend, device = ("nccl", "cuda") if "nccl" in sys.argv else ("gloo", "cpu")
torch.distributed.init_process_group(backend, timeout=timedelta(seconds=60))
ones = torch.ones(1 << 20, device=device)
torch.distributed.all_reduce(ones)
os.write(1, f"rank {torch.distributed.get_rank()} sum {ones.min():.0f}\n".encode())
# Gloo's threads can abort a process that exits while they still run.
torch.distributed.barrier()
torch.distributed.destroy_process_group()
