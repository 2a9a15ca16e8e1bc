import gzip
import json

import pytest

from tee4ehr.cohort import write_cohort
from tee4ehr.readers import read
from tee4ehr.readers.easytpp import files

ONE = {
    "dim_process": 4,
    "seq_idx": 7,
    "seq_len": 3,
    "time_since_start": [1.5, 2, 4.25],
    "time_since_last_event": [0, 0.5, 2.25],
    "type_event": [2, 0, 2],
}
TWO = ONE | {"seq_idx": 9, "type_event": [1, 1, 0]}


def lines(*sequences):
    return "".join(json.dumps(sequence) + "\n" for sequence in sequences)


@pytest.fixture
def folder(tmp_path_factory):
    """Writes files, given by name, into a new folder."""

    def write(contents):
        path = tmp_path_factory.mktemp("sequences")
        for name, content in contents.items():
            (path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def rows(draft):
    return sorted(draft.observations[["hour", "variable"]].itertuples(index=False, name=None))


def test_a_folder_brings_its_split_and_its_names(folder, tmp_path):
    source = folder(
        {
            "train.jsonl": lines(ONE, TWO),
            "dev.jsonl": lines(ONE),
            "Taxi_Test.json": lines(TWO),
            "config.json": "{}",
            "event_types.csv": "Name;Type_Event\nNone;2\nPick-up;0\n",
        }
    )
    cohort = write_cohort(read(source), tmp_path / "cohort")
    assert cohort.patients["patient_id"].tolist() == ["test-9", "train-7", "train-9", "val-7"]
    assert cohort.patients[cohort.settings.split].tolist() == ["test", "train", "train", "val"]
    assert [event.name for event in cohort.settings.events] == ["Pick-up", "Type 1", "None", "Type 3"]
    assert cohort.readout_hours().tolist() == [4.25] * 4
    assert (cohort.manifest.outcome_rate, cohort.settings.inputs) == (None, [])
    observations = cohort.observations([1])
    assert observations["hour"].tolist() == ONE["time_since_start"]
    assert observations["variable"].tolist() == ["None", "Pick-up", "None"]
    assert observations["value"].isna().all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps([ONE, TWO], indent=2)),
        ("a.json", lines(ONE, TWO)),
        ("a.JSONL", lines(ONE, TWO).replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("a.json", json.dumps([ONE, TWO]).encode("utf-16")),
        ("a.json.gz", gzip.compress(json.dumps([TWO, ONE]).encode())),
    ],
    ids=["array", "lines", "Windows", "UTF-16", "gzip"],
)
def test_every_spelling_of_a_file_reads_the_same(name, content, folder, tmp_path):
    source = folder({name: content})
    paths = [folder({"a.jsonl": lines(ONE, TWO)}) / "a.jsonl", source / name, source]
    cohorts = [write_cohort(read(path), tmp_path / str(n)) for n, path in enumerate(paths)]
    assert len({cohort.fingerprint for cohort in cohorts}) == 1
    assert (cohorts[0].manifest.events, cohorts[0].settings.split) == (6, None)


@pytest.mark.parametrize(
    ("times", "types"),
    [
        ([0, 1], [[0, 2], [1]]),
        ([0, 1], [[2, 0], 1]),
        ([0, 1], [[1, 0, 1], [0, 1, 0]]),
        ([0, 0, 1], [0, 2, 1]),
        ([1, 0, 0], [1, 2, 0]),
    ],
    ids=["lists", "mixed", "indicators", "ties", "unsorted"],
)
@pytest.mark.parametrize("declared", [3, None])
def test_multi_label_events(times, types, declared, folder, tmp_path):
    sequence = {"dim_process": declared, "time_since_start": times, "type_event": types}
    cohort = write_cohort(read(folder({"a.json": lines(sequence)})), tmp_path / "cohort")
    events = cohort.events(cohort.stays([0]))
    assert events.hour.tolist() == [0, 1]
    assert events.marks.tolist() == [[True, False, True], [False, True, False]]


def test_gaps_serve_for_times_and_positions_for_ids(folder):
    sequence = {"seq_idx": 0, "time_since_last_event": [0, 1.5, 2], "type_event": [0, 1, 0]}
    draft = read(folder({"train.json": lines(sequence, sequence)}))
    assert sorted(set(rows(draft))) == [(0, "Type 0"), (1.5, "Type 1"), (3.5, "Type 0")]
    assert draft.patients["patient_id"].tolist() == ["train-0", "train-1"]
    assert draft.settings.split is None


def test_what_is_left_out_is_counted(folder):
    odd = {"time_since_start": [0, 0, 1, 2], "type_event": [1, 1, [0], []]}
    draft = read(folder({"a.json": lines({"time_since_start": [], "type_event": []}, odd)}))
    assert rows(draft) == [(0, "Type 1"), (1, "Type 0")]
    assert draft.patients[["patient_id", "end_hour"]].to_numpy().tolist() == [["sequence-1", 1]]
    causes = ["event without a type", "type given twice at one time", "sequence without events"]
    assert draft.dropped == dict.fromkeys(causes, 1)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"a.json": ""}, "holds no events"),
        ({"a.json": lines(ONE) + lines(TWO)[:30]}, "valid JSON at line 2"),
        ({"a.json": b"\x80\x04"}, "as JSON"),
        ({"a.json.gz": gzip.compress(lines(ONE).encode())[:-9]}, "damaged or incomplete"),
        ({"a.json": '{"name": "Ada"}'}, "lists time_since_start and type_event"),
        ({"a.json": "[[1, 2]]"}, "lists time_since_start and type_event"),
        ({"a.json": lines({"type_event": [1]})}, "needs time_since_start"),
        ({"a.json": lines(ONE, TWO | {"type_event": [1]})}, "Sequence 2 of a.json"),
        ({"a.json": lines(ONE | {"time_since_start": [-1, 0, 1]})}, "in time_since_start"),
        ({"a.json": lines(ONE | {"time_since_start": [0, 1, float("nan")]})}, "in time_since_start"),
        ({"a.json": lines(ONE | {"type_event": [0, 1, 1.5]})}, "in type_event"),
        ({"a.json": lines(ONE | {"type_event": [0, 1, 4]})}, "from 0 to 3"),
        ({"a.json": lines(ONE | {"dim_process": 10**9})}, "in dim_process"),
        ({"a.json": lines(ONE, TWO | {"dim_process": 5})}, "disagree about dim_process"),
        ({"dev.json": lines(ONE), "validation.json": lines(TWO)}, "both hold the val"),
        ({"a.json": lines(ONE), "event_types.csv": "id,label\n0,A"}, "needs the columns"),
        ({"a.json": lines(ONE), "event_types.csv": "type_event,name\n4,A"}, "from 0 to 3"),
        ({"a.json": lines(ONE), "event_types.csv": "type_event,name\n0,A\n1,A"}, "same name"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(contents, message, folder, refusal, home):
    assert message in refusal("import", folder(contents), "--name", "bad")
    assert not (home / "cohorts" / "bad").exists()


def test_too_much_text_is_refused(folder, refusal, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_TEXT", 100)
    assert "as a long table" in refusal("import", folder({"a.json": lines(ONE)}), "--name", "bad")


@pytest.mark.parametrize(
    ("name", "sequences", "events", "types", "last"),
    [
        ("stackoverflow", [1326, 2834, 308], [97_233, 207_647, 22_607], 22, "Publicist"),
        ("taxi", [400, 1400, 200], [14_820, 51_854, 7404], 10, "Type 9"),
    ],
)
def test_the_real_sets_have_their_published_counts(name, sequences, events, types, last, real_data):
    draft = read(real_data / name)
    split = draft.patients.set_index("patient_id")[draft.settings.split]
    assert split.value_counts().sort_index().tolist() == sequences
    assert draft.observations["patient_id"].value_counts().groupby(split).sum().tolist() == events
    assert (len(draft.settings.events), draft.settings.events[-1].name, draft.dropped) == (types, last, {})
