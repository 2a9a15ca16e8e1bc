"""The conversions whose codes are known. MEDS itself leaves open how a stay, a lab or a drug is written."""

from tee4ehr.readers.meds.layouts import eicu_meds, meds_etl_mimic, meds_etl_omop, mimic_iv_meds, plain
from tee4ehr.readers.meds.layouts.layout import Layout

LAYOUTS = (meds_etl_mimic.LAYOUT, mimic_iv_meds.LAYOUT, meds_etl_omop.LAYOUT, eicu_meds.LAYOUT, plain.LAYOUT)


def layout_of(codes: list[str], names: str) -> Layout:
    return next(each for each in LAYOUTS if each.recognises(codes, names.lower()))
