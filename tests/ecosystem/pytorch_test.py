"""Trains a small network on NVIDIA's libcudart and on the shared build, and requires the same losses, bit for bit.

Usage: pytorch_test.py SHARED_LIBRARY
"""

import ctypes
import importlib.util
import json
import os
import subprocess
import sys

SKIPPED = 77
STEPS = 30


def keep_out_nvidias_runtime():
    """PyTorch also opens its own libcudart by path, to no effect. With that gone, no call can be going there."""
    open_library = ctypes.CDLL.__init__

    def open_ours(self, name, *arguments, **options):
        open_library(self, os.environ["LD_PRELOAD"] if "libcudart.so" in str(name) else name, *arguments, **options)

    ctypes.CDLL.__init__ = open_ours


def train():
    """Eager steps with a copy stream beside the compute stream, then steps that replay one CUDA graph."""
    if "libcudart" in os.environ.get("LD_PRELOAD", ""):
        keep_out_nvidias_runtime()
    import torch
    from torch import nn

    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU")
    torch.manual_seed(1)
    torch.use_deterministic_algorithms(True)
    layers = nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Dropout(0.1), nn.Linear(8 * 6 * 6, 32), nn.LayerNorm(32)
    network = nn.Sequential(*layers, nn.GELU(), nn.Linear(32, 1)).cuda()
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3, capturable=True)
    batches = [torch.randn(64, 1, 8, 8).pin_memory() for _ in range(2 * STEPS)]
    images = torch.empty(64, 1, 8, 8, device="cuda")
    copies, compute = torch.cuda.Stream(), torch.cuda.Stream()

    def upload(batch):
        copies.wait_stream(compute)
        with torch.cuda.stream(copies):
            images.copy_(batch, non_blocking=True)
        compute.wait_stream(copies)

    def step():
        loss = nn.functional.mse_loss(network(images), images[:, 0, 2:6, 2:6].sum((1, 2))[:, None] / 4)
        loss.backward()
        optimiser.step()
        return loss.detach()

    losses = []
    torch.cuda.synchronize()
    with torch.cuda.stream(compute):
        for batch in batches[:STEPS]:
            upload(batch)
            optimiser.zero_grad()
            losses.append(step().item())
        graph = torch.cuda.CUDAGraph()
        optimiser.zero_grad()
        with torch.cuda.graph(graph, stream=compute):
            loss = step()
        for batch in batches[STEPS:]:
            upload(batch)
            graph.replay()
            losses.append(loss.item())

    with open("/proc/self/maps") as maps:
        runtimes = sorted({line.split()[-1] for line in maps if "libcudart" in line})
    print(json.dumps({"torch": torch.__version__, "runtimes": runtimes, "losses": losses}))


def train_in_child(**environment):
    environment = {**os.environ, "CUBLAS_WORKSPACE_CONFIG": ":4096:8", **environment}
    output = subprocess.run([sys.executable, __file__, "--train"], env=environment, stdout=subprocess.PIPE, check=True)
    result = json.loads(output.stdout)
    print(f"PyTorch {result['torch']} on {result['runtimes']}: loss {result['losses'][0]} -> {result['losses'][-1]}")
    return result


def main(library):
    if importlib.util.find_spec("torch") is None:
        print("Skipped: PyTorch is not installed")
        return SKIPPED
    nvidia = train_in_child()
    if not any(os.path.basename(path).startswith(os.path.basename(library)) for path in nvidia["runtimes"]):
        print(f"Skipped: this PyTorch does not use {os.path.basename(library)}")
        return SKIPPED
    # PyTorch names its own libcudart in an RPATH, which outranks LD_LIBRARY_PATH.
    ours = train_in_child(LD_PRELOAD=library)
    assert ours["runtimes"] == [library], "another libcudart is loaded"
    assert ours["losses"] == nvidia["losses"], "the losses differ"
    assert ours["losses"][-1] < ours["losses"][0] / 2, "the network did not learn"
    print(f"All {len(ours['losses'])} losses are equal")
    return 0


if __name__ == "__main__":
    sys.exit(train() if sys.argv[1] == "--train" else main(os.path.realpath(sys.argv[1])))
