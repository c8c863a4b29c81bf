"""Time one case, and its peer in each ordinary way of running it."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median_low

import numpy as np
import torch

from tests.benchmarks.cases import CASES

# Peers are timed on a few models and scaled. A GAN's error varies enough to need more of them.
PEER_MODELS = {"wgan": 8, "lifelong": 2, "da_lstm": 2, "lstm": 4}
# A machine's speed drifts, so a quick case is repeated for this long.
LEAST_SECONDS = 30


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def run_peer(case, device, graphs, seed):
    torch.manual_seed(seed)
    return CASES[case][1](seed, device, graphs)


def start_worker(ready):
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # Its first use imports much of torch, which is not timed.
    ready.wait()


def in_processes(peer, seeds, cores):
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(cores)
    with ProcessPoolExecutor(cores, context, start_worker, (ready,)) as pool:
        list(pool.map(abs, range(cores)))
        return timed(lambda: list(pool.map(peer, seeds)))


def in_turn(peer, seeds, threads):
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        return timed(lambda: list(map(peer, seeds)))
    finally:
        torch.set_num_threads(before)


def time_peers(case, device, models):
    """Return the seconds and the errors of each peer that `models` of ours must beat."""
    cores, plain = torch.get_num_threads(), partial(run_peer, case, device, False)
    seeds = range(min(models, PEER_MODELS[case]))
    if device == "cuda":
        ways = {"cuDNN": plain, "CUDA graphs": partial(run_peer, case, device, True)}
        return {name: in_turn(peer, seeds, cores) for name, peer in ways.items()}
    runs = {"threads": in_turn(plain, seeds, cores)}
    if models == 1:
        runs["one thread"] = in_turn(plain, seeds, 1)
    else:
        runs["processes"] = in_processes(plain, range(-(-len(seeds) // cores) * cores), cores)
    return dict([min(runs.items(), key=lambda run: run[1][0] / len(run[1][1]))])


def one_round(case, device, models):
    """Time the peers and then vcore, and yield a row for each peer."""
    runs = time_peers(case, device, models)
    seconds, errors = timed(lambda: CASES[case][0](range(models), device))
    for name, (taken, peer_errors) in runs.items():
        scaled, shared = taken * models / len(peer_errors), min(models, len(peer_errors))
        yield {
            "case": case,
            "device": device,
            "peer": name,
            "peer_seconds": round(scaled, 2),
            "vcore_seconds": round(seconds, 2),
            "ratio": round(scaled / seconds, 2),
            "models": models,
            "peers_timed": len(peer_errors),
            "peer_error": round(np.mean(peer_errors[:shared]), 3),
            "vcore_error": round(np.mean(errors[:shared]), 3),
        }


def measure(case, device, models, least):
    """Yield, for each peer, the round with the median ratio, and the range over all rounds."""
    rounds, start = [], time.perf_counter()
    while len(rounds) < least or time.perf_counter() - start < LEAST_SECONDS:
        rounds.append(list(one_round(case, device, models)))
    for rows in zip(*rounds, strict=True):
        ratios = sorted(row["ratio"] for row in rows)
        middle = next(row for row in rows if row["ratio"] == median_low(ratios))
        yield middle | {"rounds": len(ratios), "lowest": ratios[0], "highest": ratios[-1]}
