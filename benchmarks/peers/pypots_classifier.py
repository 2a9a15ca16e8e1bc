"""Trains and scores one PyPOTS classifier, inside PyPOTS's environment. Prints one JSON object.

python pypots_classifier.py BINS.npz NAME EPOCHS

The loop, the optimiser and the batch size are PyPOTS's defaults. It keeps the epoch with the lowest validation
loss, and stops after `PATIENCE` epochs without a lower one.
"""

import json
import sys
import time

import numpy as np
import torch
from pypots import classification
from sklearn.metrics import average_precision_score, roc_auc_score

PATIENCE = 5
TRANSFORMER = {"n_layers": 1, "d_model": 64, "n_heads": 2, "d_k": 32, "d_v": 32, "d_ffn": 128, "dropout": 0.1}
SIZES = {"GRUD": {"rnn_hidden_size": 128}, "SAITS": TRANSFORMER, "iTransformer": TRANSFORMER}


def main(file: str, name: str, epochs: int) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    bins = np.load(file)
    train, val, test = ({"X": bins[f"{part}_X"], "y": bins[f"{part}_y"]} for part in ("train", "val", "test"))
    _, steps, features = train["X"].shape
    model = getattr(classification, name)(
        steps, features, 2, **SIZES[name], epochs=epochs, patience=min(PATIENCE, epochs), device="cpu"
    )
    start = time.process_time()
    model.fit(train, val)
    seconds = time.process_time() - start
    on_val, on_test = (model.predict_proba({"X": part["X"]})[:, 1] for part in (val, test))
    result = {
        "cpu_seconds": seconds,
        "epochs": min(model.best_epoch + PATIENCE, epochs),
        "chosen_epoch": model.best_epoch,
        "val_auroc": roc_auc_score(val["y"], on_val),
        "auroc": roc_auc_score(test["y"], on_test),
        "auprc": average_precision_score(test["y"], on_test),
    }
    print(json.dumps(result | SIZES[name]))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
