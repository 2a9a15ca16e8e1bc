"""The standard concepts that are understood without a concept table. Their ids are the same in every export.

This material contains content from LOINC (http://loinc.org), under the notice in the concepts' dictionary.
"""

from collections.abc import Iterable

# fmt: off
INPATIENT = {
    9201: "Inpatient", 262: "Emergency and inpatient", 8717: "Inpatient hospital", 32037: "Intensive care",
    581379: "Inpatient critical care", 38004279: "General acute care hospital",
}
EMERGENCY = {9203: "Emergency", 8870: "Emergency room", 581385: "Observation room"}
OTHER_PLACES = {
    9202: "Outpatient", 8756: "Outpatient hospital", 8883: "Ambulatory surgery", 38004207: "Ambulatory clinic",
    581477: "Office", 581476: "Home visit", 5083: "Telehealth", 32036: "Laboratory", 581458: "Pharmacy",
    42898160: "Long-term care", 8536: "Home", 8546: "Hospice", 8863: "Skilled nursing facility",
}
DIED = (4216643, 434489)
STILL_PATIENT = 32220
UNSAID = (0, 44814650, 44814653, 44814649)
"""No matching concept, no information, unknown, other."""
EXAMINED = (32836, 44818701)
"""The types of a measurement at the bedside."""
SEXES = {8507: "M", 8532: "F"}
LIMITS = {4171756: "<", 4171754: "<=", 4172704: ">", 4171755: ">="}
ANSWERS = {
    9191: "Positive", 45884084: "Positive", 4126681: "Detected", 45877985: "Detected", 4181412: "Present",
    45879438: "Present", 9189: "Negative", 45878583: "Negative", 9190: "Not detected", 45880296: "Not detected",
    4132135: "Absent", 45884086: "Absent", 4188539: "Yes", 4188540: "No",
}
UNITS = {
    8840: "mg/dL", 8713: "g/dL", 8636: "g/L", 8751: "mg/L", 8748: "ug/L", 8837: "ug/dL", 8842: "ng/mL",
    8845: "pg/mL", 8725: "ng/L", 8753: "mmol/L", 8749: "umol/L", 9557: "mEq/L", 8645: "U/L", 8923: "IU/L",
    8848: "10*3/uL", 8961: "10*3/uL", 8815: "10*6/uL", 9444: "10*9/L", 8554: "%", 8583: "fL", 8564: "pg",
    8876: "mmHg", 44777602: "kPa", 8541: "/min", 8483: "/min", 586323: "°C", 9289: "°F", 9529: "kg", 8739: "lb",
    8582: "cm", 9330: "in", 9531: "kg/m2", 8555: "s", 8587: "mL", 8482: "pH", 8723: "mg/g",
    720870: "mL/min/1.73m2",
}
LOINC = {
    3019550: "2951-2", 3000285: "2947-0", 3023103: "2823-3", 3005456: "6298-4", 3014576: "2075-0",
    3018572: "2069-3", 3015632: "2028-9", 3014094: "20565-8", 3016293: "1963-8", 3013682: "3094-0",
    3004295: "6299-2", 3016723: "2160-0", 3051825: "38483-4", 3020564: "14682-9", 3004501: "2345-7",
    3000483: "2339-0", 3006906: "17861-6", 3032503: "49765-1", 3021119: "1994-3", 3001420: "19123-9",
    3011904: "2777-1", 3014111: "2524-7", 3047181: "32693-4", 3019977: "2744-1", 3027801: "2703-7",
    3027946: "2019-8", 3016502: "2708-6", 3012501: "11555-0", 3000963: "718-7", 3023314: "4544-3",
    3009542: "20570-8", 3000905: "6690-2", 3020416: "789-8", 3024929: "777-3", 3023599: "787-2", 3012030: "785-6",
    3009744: "786-4", 3019897: "788-0", 3043111: "32623-1", 3022217: "6301-6", 3034426: "5902-2",
    3018677: "14979-9", 3006923: "1742-6", 3013721: "1920-8", 3035995: "6768-6", 3024128: "1975-2",
    3024561: "1751-7", 3020630: "2885-2", 3020460: "1988-5", 36306105: "89579-7", 3029187: "33762-6",
    3001122: "2276-4", 3027114: "2093-3", 3007070: "2085-9", 3009966: "18262-6", 3022192: "2571-8",
    3004410: "4548-4", 3027018: "8867-4", 3024171: "9279-1", 3004249: "8480-6", 3012888: "8462-4",
    3027598: "8478-0", 40762499: "59408-5", 3020891: "8310-5", 3032652: "9269-2", 3025315: "29463-7",
    3036277: "8302-2", 3038553: "39156-5",
}
# fmt: on
NAMES = INPATIENT | EMERGENCY | OTHER_PLACES | SEXES | LIMITS | ANSWERS | UNITS


def among(ids: Iterable[int]) -> str:
    """SQL for a list of concept ids, which are read as text."""
    return str([str(each) for each in ids])
