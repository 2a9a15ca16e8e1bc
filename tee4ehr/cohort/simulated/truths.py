"""What is planted in the simulated hospital. The simulator takes its figures from here."""

from dataclasses import dataclass, field

from pandas import Timestamp

START, END = Timestamp("2019-01-01"), Timestamp("2025-01-01")


@dataclass(frozen=True)
class Kinds:
    text: str = "Five kinds of patient, set by the main diagnosis, each have their own lab-ordering habit."
    column: str = "kind"
    habits: dict[str, dict[str, float]] = field(
        default_factory=lambda: {
            "Respiratory": {"Blood gas": 4.5, "Ventilator setting": 3.0},
            "Cardiac": {"Troponin": 3.0},
            "Surgical or bleeding": {"Blood count": 3.5},
            "Septic": {"Lactate": 3.5, "Inflammation": 1.5, "Liver tests": 1.0},
            "Metabolic": {"Chemistry": 3.0, "Glucose": 4.0},
        }
    )
    """Orders a day that each kind gets on top of everyone's."""


@dataclass(frozen=True)
class Trigger:
    text: str = (
        "In every kind of patient, most troponin tests bring on a coagulation panel 1 to 4 hours later."
    )
    earlier: str = "Troponin"
    later: str = "Coagulation"
    """Both are the `panel` of some variables, which are ordered together and with nothing else."""
    hours: tuple[float, float] = (1, 4)
    chance: float = 0.8


@dataclass(frozen=True)
class Recoding:
    text: str = "In October 2020, stage 3 kidney disease (N18.3) is split into N18.31 and N18.32."
    date: Timestamp = field(default_factory=lambda: Timestamp("2020-10-01"))
    code: str = "N18.3"
    successors: tuple[str, ...] = ("N18.31", "N18.32")


@dataclass(frozen=True)
class Recording:
    text: str = (
        "From January 2022 a sepsis screen is recorded for everyone, with three lactate tests on the first day. "
        "The patients don't change."
    )
    date: Timestamp = field(default_factory=lambda: Timestamp("2022-01-01"))
    column: str = "sepsis_screen"
    panel: str = "Lactate"
    hours: tuple[float, ...] = (0, 6, 12)


@dataclass(frozen=True)
class Treatment:
    text: str = (
        "From January 2023 most patients with pneumonia (J18.9) get corticosteroids, and fewer of them die."
    )
    date: Timestamp = field(default_factory=lambda: Timestamp("2023-01-01"))
    column: str = "treatment"
    level: str = "Corticosteroids"
    code: str = "J18.9"
    uptake: tuple[float, float] = (0.05, 0.92)
    """The share who get it, before the date and from then on."""
    benefit: float = 1.5
    """How far it lowers the hidden severity by the second day."""


@dataclass(frozen=True)
class Ageing:
    text: str = "The mean age rises steadily from 58 to 68 over the six years, and the risk of death with it."
    column: str = "age"
    means: tuple[float, float] = (58, 68)


@dataclass(frozen=True)
class Season:
    text: str = (
        "Pneumonia (J18.9) peaks every February and ebbs every August. "
        "The mix of kinds, units, orders and deaths follows it."
    )
    column: str = "diagnosis_1"
    code: str = "J18.9"
    peak_day: int = 40
    shares: tuple[float, float] = (0.07, 0.39)
    """Its share of admissions at the ebb and at the peak."""


@dataclass(frozen=True)
class Truths:
    """Nothing else depends on the date."""

    kinds: Kinds = field(default_factory=Kinds)
    trigger: Trigger = field(default_factory=Trigger)
    recoding: Recoding = field(default_factory=Recoding)
    recording: Recording = field(default_factory=Recording)
    treatment: Treatment = field(default_factory=Treatment)
    ageing: Ageing = field(default_factory=Ageing)
    season: Season = field(default_factory=Season)

    @property
    def sentences(self) -> list[str]:
        return [truth.text for truth in vars(self).values()]


TRUTHS = Truths()
