"""The MEDS codes that Luteal writes and knows, apart from `CATEGORY//value` for an event."""

from luteal.cohort.readings import BASAL, CORE, DEVIATION, SKIN

JOINT = "//"
SENSOR_CODES = {
    BASAL: "BBT",
    CORE: "CORE_TEMPERATURE",
    SKIN: "SKIN_TEMPERATURE",
    DEVIATION: "TEMPERATURE_DEVIATION",
}
"""Followed by the unit. The device is the `text_value`."""
CELSIUS, FAHRENHEIT = "degC", "degF"
SPAN_START, SPAN_END = "SPAN_START", "SPAN_END"
"""Followed by the kind of span."""
NUMBER_CODES = {"age": "AGE//years", "height": "HEIGHT//cm", "weight": "WEIGHT//kg", "bmi": "BMI"}
BIRTH_CONTROL = "BIRTH_CONTROL"
FLAG_CODES = {"dates_known": "DATES_UNKNOWN", "period_length_known": "PERIOD_LENGTH_UNKNOWN"}
RESERVED = ("MEDS_BIRTH", "MEDS_DEATH")
IDS = "metadata/subject_ids.parquet"
"""`subject_id, user_id`, where ids are not whole numbers."""
