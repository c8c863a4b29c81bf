"""Where a stack runs, and in what pieces."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil, isqrt
from typing import TypeVar

import torch

from vcore.errors import InputError

T = TypeVar("T")

# Bytes of one piece's working set. On a CPU, a larger piece is hardly faster.
CPU_PIECE = 128 * 2**20
# Threads take turns at the interpreter. A step of this many bytes spends as long outside it.
THREAD_PIECE = 6 * 2**20


def resolve(device: str) -> torch.device:
    """Turn "auto", "cpu" or "cuda" into a device."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise InputError('No CUDA device is available. Set device to "auto" or "cpu".')
    return torch.device(device)


def capacity(device: torch.device) -> int:
    """Return the bytes that one piece of a stack may use."""
    return torch.cuda.mem_get_info(device)[0] // 4 if device.type == "cuda" else CPU_PIECE


def in_pieces(
    work: Callable[[Sequence[T]], None], members: Sequence[T], size: int, device: torch.device
) -> None:
    """Call `work` on slices of `members`, each of `size` bytes, that fit the device.

    On a CPU a thread takes whole pieces, if each is large enough to keep it out of the interpreter
    while the others have their turns. The remaining cores share the pieces' products.
    """
    # Freeing one large block teaches glibc to keep freed memory between steps. Otherwise a tenth
    # of the time goes to page faults. The block is never touched, so it costs nothing.
    torch.empty(31 * 2**20, dtype=torch.uint8)
    threads = torch.get_num_threads() if device.type == "cpu" else 1
    busy = max(1, min(threads, len(members), isqrt(len(members) * size // THREAD_PIECE)))
    count = ceil(len(members) / max(1, capacity(device) // size))
    count = min(len(members), busy * ceil(count / busy))
    edges = [len(members) * piece // count for piece in range(count + 1)]
    pieces = [members[start:stop] for start, stop in zip(edges, edges[1:], strict=False)]
    if busy == 1:
        for piece in pieces:
            work(piece)
        return
    pool = ThreadPoolExecutor(busy, initializer=torch.set_num_threads, initargs=(threads // busy,))
    try:
        list(pool.map(work, pieces))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def replays(device: torch.device) -> bool:
    """Say whether steps run as a graph, which fixes the shapes of a stack and of its batches."""
    return device.type == "cuda"


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """Record `step` as a CUDA graph, and return its replay. Recording runs `step` twice."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
        step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def graphed(step: Callable[..., None]) -> Callable[..., None]:
    """Run `step` as a CUDA graph. It is recorded on arguments of zero, which must be harmless."""
    buffers: list[torch.Tensor] = []
    graphs: list[Callable[[], None]] = []

    def run(*arguments: torch.Tensor) -> None:
        if not graphs:
            buffers.extend(argument.new_zeros(argument.shape) for argument in arguments)
            graphs.append(captured(lambda: step(*buffers)))
        for buffer, argument in zip(buffers, arguments, strict=True):
            buffer.copy_(argument)
        graphs[0]()

    return run
