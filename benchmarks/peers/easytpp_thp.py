"""Trains and scores EasyTPP's THP on one data set, inside EasyTPP's environment. Prints one JSON object.

python easytpp_thp.py FOLDER EPOCHS PILOT_EPOCHS

The model and its training loss are EasyTPP's. The loop and the scoring are ours: its runner neither sorts
batches by length nor integrates exactly, and it predicts types by sampling.
"""

import copy
import gzip
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from easy_tpp.config_factory import ModelConfig
from easy_tpp.model import THP
from sklearn.metrics import f1_score
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

Batch = dict[str, Tensor]
Sequences = list[dict[str, Any]]

SIZE = {"hidden_size": 64, "num_layers": 2, "num_heads": 2}
LEARNING_RATES = (1e-3, 3e-3, 1e-2)
EVENTS_PER_BATCH = 1024
NODES = 32
WAITS = torch.cat([torch.zeros(1), torch.logspace(-2, 3, 128)])  # in mean gaps


def load(file: Path) -> Sequences:
    with gzip.open(file) as lines:
        return [json.loads(line) for line in lines]


def batches(sequences: Sequences, unit: float) -> list[Batch]:
    """Sequences of similar length, with times in `unit`s."""
    groups: list[Sequences] = [[]]
    for sequence in sorted(sequences, key=lambda sequence: sequence["seq_len"]):
        if groups[-1] and (len(groups[-1]) + 1) * sequence["seq_len"] > EVENTS_PER_BATCH:
            groups.append([])
        groups[-1].append(sequence)
    return [padded(group, unit) for group in groups]


def padded(group: Sequences, unit: float) -> Batch:
    def column(name: str, padding: int) -> Tensor:
        return pad_sequence([torch.tensor(sequence[name]) for sequence in group], True, padding)

    types = column("type_event", pad := group[0]["dim_process"])
    later = torch.ones(types.shape[1], types.shape[1], dtype=torch.bool).triu(1)
    return {
        "time_seqs": column("time_since_start", 0) / unit,
        "time_delta_seqs": column("time_since_last_event", 0) / unit,
        "type_seqs": types,
        "seq_non_pad_mask": types != pad,
        "attention_mask": later[None],
    }


def histories(model: THP, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """For events 2..L: the state before each (E, D), the wait for it (E,) and its type (E,)."""
    states = model(batch["time_seqs"], batch["type_seqs"], batch["attention_mask"])[:, :-1]
    real = batch["seq_non_pad_mask"][:, 1:]
    return states[real], batch["time_delta_seqs"][:, 1:][real], batch["type_seqs"][:, 1:][real]


def intensities(model: THP, states: Tensor, waits: Tensor) -> Tensor:
    """(E, K, M) at the waits (E, K) or (1, K)."""
    return model.softplus(model.compute_states_at_sample_times(states[None], waits[None]))[0] + model.eps


@torch.no_grad()
def log_likelihood(model: THP, data: list[Batch], unit: float, nodes: int = NODES) -> float:
    """Per event, in the file's time unit, with a Gauss–Legendre integral."""
    places, weights = (torch.tensor(part).float() for part in np.polynomial.legendre.leggauss(nodes))
    terms = []
    for batch in data:
        states, waits, types = histories(model, batch)
        at_event = intensities(model, states, waits[:, None])[:, 0].gather(1, types[:, None])[:, 0]
        total = intensities(model, states, waits[:, None] * (places + 1) / 2).sum(2)
        terms.append(at_event.log() - waits * (total @ weights) / 2)
    return float(torch.cat(terms).double().mean() - np.log(unit))


@torch.no_grad()
def next_type_scores(model: THP, data: list[Batch]) -> dict[str, float]:
    """The likeliest type by ∫ λ_m(t) S(t) dt, which doesn't know when the event comes."""
    chances, truths = [], []
    for batch in data:
        states, _, types = histories(model, batch)
        rates = intensities(model, states, (WAITS[None, 1:] + WAITS[None, :-1]) / 2)  # (E, K, M)
        total = rates.sum(2)
        hazard = total * WAITS.diff()
        survived = torch.nn.functional.pad(hazard.cumsum(1)[:, :-1], (1, 0)).neg().exp()
        falls_here = survived * -torch.expm1(-hazard)  # (E, K)
        chances.append(torch.einsum("ek,ekm->em", falls_here / total, rates))
        truths.append(types)
    guess, truth = torch.cat(chances).argmax(1).numpy(), torch.cat(truths).numpy()
    return {
        "accuracy": float(np.mean(guess == truth)),
        "weighted_f1": float(f1_score(truth, guess, average="weighted")),
        "commonest_type_accuracy": float(np.bincount(truth).max() / len(truth)),
        "events": len(truth),
    }


def fit(
    train: list[Batch], dev: list[Batch], types: int, unit: float, rate: float, epochs: int
) -> tuple[THP, list[float], float]:
    """The model of the best dev epoch, the dev curve, and training events per CPU second."""
    torch.manual_seed(0)
    # THP's intensity is the softplus of a line, so a short trapezoid rule serves for training.
    integral = {"use_mc_samples": False, "loss_integral_num_sample_per_step": 6}
    marks = {"num_event_types": types, "num_event_types_pad": types + 1, "event_pad_index": types}
    model = best = THP(ModelConfig(**SIZE, **integral, **marks))
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, epochs * len(train), pct_start=0.1)
    curve, seconds, events = [], 0.0, 0
    for _ in range(epochs):
        start = time.process_time()
        for number in torch.randperm(len(train)):
            loss, count = model.train().loglike_loss(**train[number])
            optimiser.zero_grad()
            (loss / count).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
            optimiser.step()
            schedule.step()
            events += count
        seconds += time.process_time() - start
        curve.append(log_likelihood(model.eval(), dev, unit))
        print(f"rate {rate:g}, epoch {len(curve)}: dev {curve[-1]:.4f}, {seconds:.0f} s", file=sys.stderr)
        if curve[-1] == max(curve):
            best = copy.deepcopy(model)
    return best, curve, events / seconds


def main(folder: Path, epochs: int, pilot_epochs: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    parts = [load(folder / f"{part}.jsonl.gz") for part in ("train", "dev", "test")]
    types = parts[0][0]["dim_process"]
    # As EasyTPP's `rescale_time` does.
    unit = float(np.mean([gap for sequence in parts[0] for gap in sequence["time_since_last_event"][1:]]))
    train, dev, test = (batches(part, unit) for part in parts)

    pilots = {rate: max(fit(train, dev, types, unit, rate, pilot_epochs)[1]) for rate in LEARNING_RATES}
    rate = max(pilots, key=pilots.__getitem__)
    model, curve, speed = fit(train, dev, types, unit, rate, epochs)
    result = {
        "log_likelihood": log_likelihood(model, test, unit),
        **next_type_scores(model, test),
        "epochs": epochs,
        "chosen_epoch": int(np.argmax(curve)) + 1,
        "dev_curve": [round(score, 5) for score in curve],
        "dev_integral_error": abs(log_likelihood(model, dev, unit, 8 * NODES) - max(curve)),
        "learning_rate": rate,
        "pilot_epochs": pilot_epochs,
        "pilot_dev_log_likelihood": pilots,
        "training_events_per_cpu_second": round(speed),
        "cpu_seconds": round(time.process_time()),
        **SIZE,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
