"""What a column holds, judged by its heading."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

AXES = {
    **{axis: axis for axis in "xyz"},
    "longitudinal": "x",
    "inline": "x",
    "lateral": "y",
    "vertical": "z",
    "roll": "x",
    "pitch": "y",
    "yaw": "z",
}
GLUED = r"[agwf]|la|gf(?:orce)?|\w*(?:acc|gyr|grav|rot|omega|rate)\w*|gra|axis|values?"
UNITS = {
    "accel": {
        "cm/s2": r"cm s|gal",
        "ft/s2": r"ft s",
        "m/s2": r"m (s|sec)|m?ps 2|ms 2|mss",
        "mg": r"mg|milli g",
        "g": r"(?<=. )(g|gs)$",
    },
    "gyro": {"rad/s": r"rad|rads|radps|radians?", "deg/s": r"deg|degs|degps|degrees?|dps"},
    "speed": {
        "km/h": r"km (h|hr|hour)|kmh|kph|kmph",
        "mph": r"mph|mi h|miles",
        "knots": r"kn|kts?|knots?",
        "m/s": r"m (s|sec)|mps|ms|met(er|re)s (s|sec|second)",
    },
    "time": {
        "ns": r"ns|nsecs?|nanos?|nano ?sec(ond)?s?",
        "us": r"[uμ]s|usecs?|micros|micro ?sec(ond)?s?",
        "ms": r"ms|msecs?|millis|milli ?sec(ond)?s?",
        "s": r"s|secs?|seconds?",
    },
}
NOT_A_READING = (
    r"magn|^mag|compass|orient|attitude|quat|euler|angle|vector|bias|drift|accuracy|std|error|offset"
    r"|jerk|pedal|angularacc|^pos"
)
TRIPLES = {
    "gyro": r"gyr|giro|rotationrate|rateofrotation|rotrate|angular|angvel|omega|drehrate|^(w|gy)$|^rate$",
    "accel": r"acc|acel|beschl|gforce|gsensor|^(a|ac|la|gf)$",
    "gravity": r"grav|schwerkraft|^gra$",
    "g": r"^g$",  # gx is a rotation rate to some apps and gravity to others
}
SECOND_CHOICE = r"uncal|raw|filter|smooth|watch|wrist|headphone|world|earth|motion"
NOT_A_FIX = r"accuracy|error|std|acc|accel\w*|g|force"
SCALARS = {
    "lat": (r"lat|latitude?|latitudine|gpslat|breite|breitengrad", NOT_A_FIX),
    "lon": (r"lon|long|lng|longitude?|longitudine|gpslong?|lange|langengrad", NOT_A_FIX),
    "speed": (
        r"(gps|ground)?speed|velocity|vel|spd|sog|geschwindigkeit|vitesse|velocidade?"
        r"|^v( |$)|^(kmh|kph|mph)$",
        NOT_A_FIX
        + r"|vertical|max|avg|average|mean|wind|engine|limit|angular|north|east|down|up|[xyzned]|rpm",
    ),
    "accuracy": (
        r"accuracy|hacc|h acc|genauigkeit",
        r"vertical|vertikale|speed|bearing|course|heading|alt\w*|time",
    ),
    "time": (
        r"(unix|epoch|sys|system|utc|local|gps)?time(stamp)?s?|date(time)?|datum|day|epoch|utc|unix|elapsed|uptime|millis"
        r"|micros|nanos|stamp|clock|yyyy|hh mm|(uhr)?zeit(stempel)?|temps|tiempo|tempo|heure|hora|fecha"
        r"|^(t|ts)( |$)|^(ms|secs?|(milli)?seconds)$",
        r"zone|delta|diff|interval(?! since)|lap|accuracy|offset|pedometer|activity|altimeter|battery",
    ),
    "sensor": (r"^(sensor|sensor (type|name)|type)$", r"$^"),
}
GPS = r"\b(gps|gnss|location|fix)"


class Meaning(NamedTuple):
    channel: str  # a key of TRIPLES or SCALARS, `gps time`, or `bare` for a mere x, y or z
    axis: str = ""
    unit: str | None = None
    family: str = ""  # the rest of the heading, which the three axes of one sensor share


def words(heading: str) -> str:
    """`gyroRotationX(rad/s)` gives `gyro rotation x rad s`."""
    text = unicodedata.normalize("NFKD", heading.replace("°", " deg "))
    text = "".join(character for character in text if not unicodedata.combining(character))
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text).lower()
    return " ".join(word for word in re.findall(r"[^\W\d_]+|\d+", text) if word != "per")


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text))


def _unit(quantity: str, text: str) -> str | None:
    return next((unit for unit, pattern in UNITS[quantity].items() if _has(pattern, text)), None)


def sensor_named(text: str) -> str | None:
    """The sensor of three axes that these words name."""
    letters = re.sub(r"\b(imu|mpu|phone|device|body|raw)\b|[\W\d_]", "", text)
    if re.search(NOT_A_READING, letters):
        return None
    return next((sensor for sensor, pattern in TRIPLES.items() if re.search(pattern, letters)), None)


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning | None:
    text = words(heading[:200])
    split = re.sub(rf"\b({GLUED})([xyz])\b(?<!ity)(?<!acy)", r"\1 \2", text)
    split = re.sub(rf"\b([xyz])({GLUED})\b", r"\1 \2", split)
    split = re.sub(r"\b(roll|pitch|yaw)rate\b", r"\1 rate", split)
    axes = [word for word in split.split() if word in AXES]
    if axes and (triple := _triple(split, min(axes, key=len))):
        return triple
    for channel, (pattern, unless) in SCALARS.items():
        if _has(pattern, text) and not _has(unless, text):
            unit = _unit(channel, text) if channel in UNITS else None
            return Meaning(
                "gps time" if channel == "time" and re.search(GPS, text) else channel, "", unit, text
            )
    return None


def _triple(text: str, axis: str) -> Meaning | None:
    units = {quantity: _unit(quantity, text) for quantity in ("accel", "gyro")}
    every_unit = "|".join(pattern for quantity in units for pattern in UNITS[quantity].values())
    family = re.sub(rf"\b(?:{every_unit})\b.*", "", text)
    family = " ".join(word for word in family.split() if word not in (axis, "axis", "value", "values", "in"))
    sensor = sensor_named(family)
    if sensor is None and not re.search(NOT_A_READING, family.replace(" ", "")):
        if units["gyro"] and _has(r"(rad|deg) (s|sec)|dps", text):
            sensor = "gyro"
        elif not family and len(axis) == 1 and (units["accel"] or text.replace("axis", "").strip() == axis):
            sensor = "bare"
    if sensor is None:
        return None
    unit = units["gyro"] if sensor == "gyro" else units["accel"] or (units["gyro"] if sensor == "g" else None)
    return Meaning(sensor, AXES[axis], unit, family)
