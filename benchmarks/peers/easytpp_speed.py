"""THP's training events per CPU second, inside EasyTPP's environment. Prints one JSON object.

python easytpp_speed.py FOLDER

First through EasyTPP's own loader and defaults, which pad each random batch to its longest sequence, on a sample
of the training sequences. Then for an epoch of the tuned loop in `easytpp_thp.py`.
"""

import json
import random
import sys
import time
from pathlib import Path

import numpy as np
import torch
from easy_tpp.config_factory import DataSpecConfig, ModelConfig
from easy_tpp.model import THP
from easy_tpp.preprocess import EventTokenizer, TPPDataset, get_data_loader
from easytpp_thp import SIZE, Sequences, batches, fit, load

SAMPLE = 512
BATCH_SIZES = (16, 64, 256)
"""Ours, one between, and EasyTPP's default."""
COLUMNS = {
    "time_seqs": "time_since_start",
    "time_delta_seqs": "time_since_last_event",
    "type_seqs": "type_event",
}


def as_shipped(sequences: Sequences, batch_size: int) -> dict[str, float]:
    types = sequences[0]["dim_process"]
    model = THP(
        ModelConfig(**SIZE, num_event_types=types, num_event_types_pad=types + 1, event_pad_index=types)
    )
    data = TPPDataset({name: [each[column] for each in sequences] for name, column in COLUMNS.items()})
    tokenizer = EventTokenizer(
        DataSpecConfig(num_event_types=types, pad_token_id=types, padding_side="right")
    )
    optimiser = torch.optim.Adam(model.parameters())
    start, events, slots = time.process_time(), 0, 0
    for batch in get_data_loader(data, "torch", tokenizer, batch_size=batch_size):
        loss, count = model.train().loglike_loss(**batch)
        optimiser.zero_grad()
        (loss / count).backward()
        optimiser.step()
        events, slots = events + int(count), slots + batch["type_seqs"][:, 1:].numel()
    return {"events_per_cpu_second": events / (time.process_time() - start), "padding": 1 - events / slots}


def main(folder: Path) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    train = load(folder / "train.jsonl.gz")
    unit = float(np.mean([gap for sequence in train for gap in sequence["time_since_last_event"][1:]]))
    by_length = batches(train, unit)
    speed = fit(by_length, by_length[:1], train[0]["dim_process"], unit, 3e-3, 1)[2]
    sample = random.Random(0).sample(train, SAMPLE)
    result = {f"batches of {size}": as_shipped(sample, size) for size in BATCH_SIZES}
    print(json.dumps(result | {"tuned": {"events_per_cpu_second": speed}}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
