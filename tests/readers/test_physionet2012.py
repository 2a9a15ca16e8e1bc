import io
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.cohort import write_cohort
from tee4ehr.readers import read

OUTCOMES = "RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death\n"
STAY = """Time,Parameter,Value
00:00,RecordID,7
00:00,HR,80
00:00,Weight,70.5
00:00,ICUType,2
00:00,Weight,71
00:00,Height,-1
00:00,Gender,0
00:00,Age,61
02:30,,3.5
03:00,MAP,90
03:00,MAP,70
03:00,MAP,70
04:00,DiasABP,-1
05:15,ALT,1.25e+04
06:00,pH,735
07:00,TroponinI,0.4
08:00,Urine,1200
48:00,Na,140
"""
KEPT = [
    (0, "HR", 80),
    (0, "Weight", 71),
    (3, "MAP", 70),
    (3, "MAP", 90),
    (5.25, "ALT", 12500),
    (6, "pH", 735),
    (7, "TroponinI", 0.4),
    (8, "Urine", 1200),
    (48, "Na", 140),
]
DROPPED = {"blank parameter name": 1, "value unknown (-1)": 1, "exact repeat of another row": 1}


@pytest.fixture
def folder(tmp_path):
    """Writes files, given by name, and returns the folder that holds them."""

    def write(files):
        for name, content in files.items():
            (tmp_path / "p12" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "p12" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "p12"

    return write


def bare(stay):
    return f"Time,Parameter,Value\n00:00,RecordID,{stay}\n00:00,Gender,-1\n00:00,Weight,-1\n"


def rows(draft):
    return sorted(draft.observations[["hour", "variable", "value"]].itertuples(index=False, name=None))


def test_odd_rows_are_read_or_counted(folder):
    draft = read(folder({"set-a/7.txt": STAY}))
    assert rows(draft) == KEPT
    assert draft.dropped == DROPPED


def test_descriptors_are_read_by_name_wherever_they_stand(folder):
    stay = read(folder({"set-a/7.txt": STAY})).patients.iloc[0]
    assert stay[["patient_id", "age", "sex", "weight"]].tolist() == ["7", 61, "Female", 70.5]
    assert stay["unit"] == "Cardiac surgery recovery"
    assert np.isnan(stay["height"])


def test_a_stay_with_descriptors_only_is_kept(folder, tmp_path):
    cohort = write_cohort(read(folder({"set-a/8.txt": bare(8)})), tmp_path / "cohort")
    assert cohort.patients[["sex", "weight", "outcome"]].isna().all(axis=None)
    assert (len(cohort), cohort.manifest.observations, len(cohort.observations([0]))) == (1, 0, 0)


def test_unreadable_rows_are_counted_by_cause(folder):
    extra = "09:00,Mood,3\n9h,HR,80\n10:00,HR,high\n10:00,HR,inf\n11:00,HR\n12:00,Age,62\n"
    draft = read(folder({"set-a/7.txt": STAY + extra}))
    assert rows(draft) == KEPT
    assert draft.dropped == DROPPED | {
        "unknown parameter name": 1,
        "time is not HH:MM": 1,
        "value is not a number": 2,
        "row doesn't have three fields": 1,
        "descriptor given again": 1,
    }


def test_outcomes_are_joined_by_id_and_are_no_inputs(folder):
    outcomes = OUTCOMES + "8,-1,-1,-1,-23,1\n99,1,1,1,1,1\n7,12,5,8,-1,0\n"
    files = {"set-a/7.txt": STAY, "set-a/8.txt": bare(8), "set-a/9.txt": bare(9), "Outcomes-a.txt": outcomes}
    draft = read(folder(files))
    np.testing.assert_array_equal(
        draft.patients[["outcome", "saps", "sofa", "length_of_stay", "survival"]],
        [[0, 12, 5, 8, np.nan], [1, *[np.nan] * 4], [np.nan] * 5],
    )
    assert draft.settings.inputs == ["age", "sex", "height", "weight", "unit"]


RESAVED = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "a title": lambda text: "Export\n\n" + text,
    "capitals and empty rows": lambda text: text.upper().replace("\n", "\n\n"),
    "thousands": lambda text: text.replace("1200", '"1,200"'),
    "columns reversed": lambda text: "\n".join(",".join(row.split(",")[::-1]) for row in text.splitlines()),
}


@pytest.mark.parametrize("save", RESAVED.values(), ids=RESAVED)
def test_resaved_files_read_the_same(save, folder):
    files = {"set-a/7.txt": STAY, "Outcomes-a.txt": OUTCOMES + "7,12,5,8,9,1\n"}
    clean = read(folder(files | {"set-a/8.txt": bare(8)}))
    resaved = read(folder({name: save(text) for name, text in files.items()}))
    pd.testing.assert_frame_equal(resaved.patients, clean.patients)
    assert (rows(resaved), resaved.dropped) == (KEPT, DROPPED)


@pytest.mark.parametrize("form", ["gztar", "zip"])
def test_an_archive_reads_as_its_folder_and_both_count_once(form, tiny_p12, tmp_path):
    packed = tmp_path / "packed"
    archive = shutil.make_archive(str(packed / "set-a"), form, tiny_p12, "set-a")
    shutil.copy(tiny_p12 / "Outcomes-a.txt", packed)
    drafts = [read(tiny_p12), read(tiny_p12 / "set-a"), read(archive), read(packed)]
    shutil.copytree(tiny_p12 / "set-a", packed / "set-a")
    cohorts = [write_cohort(draft, tmp_path / str(n)) for n, draft in enumerate([*drafts, read(packed)])]
    assert len({cohort.fingerprint for cohort in cohorts}) == 1
    assert cohorts[0].manifest.outcome_rate == 0.25


@pytest.mark.parametrize("sets", ["b", "ac", "abc"])
def test_any_subset_of_the_sets(sets, folder):
    files = {f"set-{name}/{ord(name)}.txt": bare(ord(name)) for name in sets}
    files |= {f"Outcomes-{name}.txt": f"{OUTCOMES}{ord(name)},1,1,1,1,{int(name == 'c')}" for name in "abc"}
    patients = read(folder(files)).patients
    assert patients["set"].tolist() == list(sets)
    assert patients["outcome"].tolist() == [name == "c" for name in sets]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": "Hello"}, "no format that can be imported"),
        ({"set-a/notes.txt": "Hello"}, "holds no stays"),
        ({"set-a.zip": "Not found"}, "damaged or incomplete"),
        ({"set-a/7.txt": ""}, "7.txt' has no rows"),
        ({"set-a/7.txt": "Time,Value\n00:00,1"}, "7.txt needs the columns"),
        ({"set-a/7.txt": "x" * (2**20 + 1)}, "over 1 MB"),
        ({"set-a/8.txt": STAY}, "another RecordID"),
        ({"set-a/7.txt": STAY, "set-b/7.txt": bare(7)}, "two different files"),
        ({"set-a/7.txt": STAY, "Outcomes-a.txt": ""}, "has no rows"),
        ({"set-a/7.txt": STAY, "Outcomes-a.txt": "RecordID,SOFA\n7,1"}, "needs the columns"),
        ({"set-a/7.txt": STAY, "Outcomes-a.txt": OUTCOMES + "7,1,1,1,1,yes"}, "'yes' where a number"),
        ({"set-a/7.txt": STAY, "Outcomes-a.txt": OUTCOMES + "7,1,1,1,1,0\n7,1,1,1,1,1"}, "disagree"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(files, message, folder, refusal, home):
    assert message in refusal("import", folder(files), "--name", "bad")
    assert not (home / "cohorts" / "bad").exists()


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_an_archive_cut_short_is_refused(share, tiny_p12, folder):
    with tarfile.open(fileobj=(whole := io.BytesIO()), mode="w:gz") as archive:
        archive.add(tiny_p12 / "set-a", "set-a")
    with pytest.raises(InputError, match="damaged or incomplete"):
        read(folder({"set-a.tar.gz": whole.getvalue()[: int(share * whole.tell())]}))


def test_the_real_sets_have_their_published_counts(real_data):
    draft = read(real_data / "physionet2012")
    patients, observations = draft.patients, draft.observations
    deaths = patients.groupby("set")["outcome"].agg(["count", "sum"])
    assert deaths.to_numpy().tolist() == [[4000, 554], [4000, 568], [4000, 585]]
    unknown = {"height": 5726, "sex": 12, "saps": 518, "sofa": 403, "length_of_stay": 167, "survival": 7411}
    assert patients[list(unknown)].isna().sum().to_dict() == unknown

    descriptors = 6 * len(patients)
    assert len(observations) + descriptors + sum(draft.dropped.values()) == 1_757_980 + 1_762_535 + 1_765_303
    assert draft.dropped["blank parameter name"] == 2403
    assert observations["variable"].nunique() == 37
    assert observations["patient_id"].nunique() == 12_000 - 12
    labs = observations[observations["variable"].isin([event.name for event in draft.settings.events])]
    times = labs.groupby("patient_id", observed=False)["hour"].nunique()
    assert ((times == 0).sum(), times.max(), round(times.mean())) == (60, 108, 21)
