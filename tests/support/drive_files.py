"""One simulated drive, saved as other apps and people would save it."""

import json
import zipfile
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd

from roadpulse.samples import GRAVITY_MPS2 as G
from simulator.drive import simulate

START_S = 1_715_644_770.0  # half a minute before midnight UTC, on 13 May 2024
ACCEL, GYRO = ["x-accel", "y-accel", "z-accel"], ["x-gyro", "y-gyro", "z-gyro"]


@cache
def _clean():
    samples = simulate(3, 2.0, rate_hz=50, gps="phone", scene="town", start_s=START_S).samples
    table = pd.DataFrame(samples.to_columns())[["timestamp", *ACCEL, *GYRO, "lat", "lon", "speed"]]
    table["timestamp"] = START_S + np.arange(len(table)) * 0.02
    return table.round({"timestamp": 3, "lat": 7, "lon": 7, "speed": 2} | dict.fromkeys(ACCEL + GYRO, 4))


def clean():
    """In our own columns and units."""
    return _clean().copy()


def save(path, table, **style):
    pd.DataFrame(table).to_csv(path, index=False, **style)
    return path


def dates(time_s, pattern, zone_h=0):
    """`%f` gives milliseconds."""
    moments = (datetime.fromtimestamp(round(it, 3) + 3600 * zone_h, UTC) for it in time_s)
    return [it.strftime(pattern.replace("%f", f"{round(it.microsecond / 1000):03d}")) for it in moments]


def axes(pattern, values):
    return {
        pattern.format(x=x, X=x.upper()): column
        for x, column in zip("xyz", np.asarray(values).T, strict=True)
    }


def held(table):
    """The last fix on every row, and 0,0 before the first."""
    return table[["lat", "lon", "speed"]].ffill().fillna(0)


def pack(path, tables):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in tables.items():
            archive.writestr(name, pd.DataFrame(table).to_csv(index=False))
    return path


def toolbox_table(table, m="m", e="e", gps_time="gps-timestamp"):
    rows = np.arange(len(table))
    fix_s = table["timestamp"].where(table["lat"].notna()).ffill().fillna(START_S)
    return {
        "timestamp": table["timestamp"],
        "id": 1,
        **axes("{x}-accel", table[ACCEL] / G),
        **table[GYRO],
        gps_time: dates(fix_s + 90 * 86_400, "%Y-%m-%dT%H:%M:%S,%fZ"),  # the Pi's clock is months behind
        **held(table),
        m: np.where(rows < 3000, 1, 2),
        e: np.select([rows < 500, rows // 50 == 20, rows // 50 == 40], [0, 3, 7], 1),
    }


def toolbox_csv(folder, table):
    path = save(folder / "toolbox.csv", toolbox_table(table))
    path.write_text(path.read_text().replace('"', ""))
    return path


def toolbox_workbook(folder, table):
    columns = toolbox_table(table, "Material", "Event", "gps_timestamp")
    pd.DataFrame(columns).to_excel(folder / "toolbox.xlsx", index=False)
    return folder / "toolbox.xlsx"


def phyphox_tables(table):
    time, fixes = {"Time (s)": table["timestamp"] - START_S}, table.dropna()
    return {
        "Accelerometer.csv": time | axes("Acceleration {x} (m/s^2)", table[ACCEL]),
        "Linear Acceleration.csv": time
        | axes("Linear Acceleration {x} (m/s^2)", table[ACCEL] - table[ACCEL].mean()),
        "Gyroscope.csv": time | axes("{X} (rad/s)", table[GYRO]),
        "Location.csv": {
            "Time (s)": fixes["timestamp"] - START_S,
            "Latitude (°)": fixes["lat"],
            "Longitude (°)": fixes["lon"],
            "Velocity (m/s)": fixes["speed"],
        },
        "meta/time.csv": {"event": ["START"], "experiment time": [0.0], "system time": [START_S]},
    }


def phyphox(folder, table):
    return pack(folder / "phyphox.zip", phyphox_tables(table))


def phyphox_unpacked(folder, table):
    (folder / "phyphox" / "meta").mkdir(parents=True)
    for name, columns in phyphox_tables(table).items():
        save(folder / "phyphox" / name, columns, sep=";", decimal=",")
    return folder / "phyphox"


def phyphox_workbook(folder, table):
    with pd.ExcelWriter(folder / "phyphox.xlsx") as book:
        for name, columns in phyphox_tables(table).items():
            if not name.startswith("Linear"):
                pd.DataFrame(columns).to_excel(book, sheet_name=name[:-4].replace("/", " "), index=False)
    return folder / "phyphox.xlsx"


def sensor_logger_ios(folder, table):
    def timed(rows, columns):
        time_ns = (rows["timestamp"] * 1000).round().astype("int64") * 10**6
        return {"time": time_ns, "seconds_elapsed": rows["timestamp"] - START_S} | dict(
            reversed(columns.items())
        )

    gravity, fixes = table[ACCEL].rolling(200, min_periods=1).mean(), table.dropna()
    tables = {
        "Accelerometer.csv": timed(table, axes("{x}", gravity - table[ACCEL])),
        "Gravity.csv": timed(table, axes("{x}", -gravity)),
        "Gyroscope.csv": timed(table, axes("{x}", table[GYRO])),
        "Magnetometer.csv": timed(table, axes("{x}", gravity)),
        "Location.csv": timed(
            fixes, {"latitude": fixes["lat"], "longitude": fixes["lon"], "speed": fixes["speed"]}
        ),
        "Metadata.csv": {"version": [3], "platform": ["ios"]},
    }
    return pack(folder / "logger.zip", tables)


def sensorlog(folder, table):
    gps = held(table)
    columns = {
        "loggingTime(txt)": dates(table["timestamp"], "%Y-%m-%d %H:%M:%S.%f +0200", 2),
        "locationLatitude(WGS84)": gps["lat"],
        "locationLongitude(WGS84)": gps["lon"],
        "locationSpeed(m/s)": gps["speed"],
        "locationSpeedAccuracy(m/s)": 0.5,
        "accelerometerTimestamp_sinceReboot(s)": table["timestamp"] - START_S + 5000,
        **axes("accelerometerAcceleration{X}(G)", -table[ACCEL] / G),
        **axes("gyroRotation{X}(rad/s)", table[GYRO]),
        **axes("magnetometer{X}(µT)", table[ACCEL] * 4),
    }
    return save(folder / "sensorlog.csv", columns)


def physics_toolbox(folder, table):
    points = "".join(
        f'<trkpt lat="{fix.lat}" lon="{fix.lon}">'
        f"<time>{dates([fix.timestamp], '%Y-%m-%dT%H:%M:%S.%fZ')[0]}</time></trkpt>"
        for fix in table.dropna().itertuples()
    )
    (folder / "track.gpx").write_text(f'<gpx xmlns="urn:gpx"><trk><trkseg>{points}</trkseg></trk></gpx>')
    columns = {
        "time": dates(table["timestamp"], "%H:%M:%S:%f0", round(table["lon"].mean() / 15)),
        **axes("gF{x}", table[ACCEL] / G),
        **axes("w{x}", table[GYRO]),
    }
    return save(folder / "physics.csv", columns, sep=";", decimal=",")


def blind_motion(folder, table):
    lines = []
    for row, time in zip(table.to_numpy(), dates(table["timestamp"], "%H:%M:%S.%f"), strict=True):
        when = f"{time};{row[0] / 86_400 + 25_569:.6f}"
        lines += ["1;{};{};{};{}".format(when, *row[1:4]), "4;{};{};{};{}".format(when, *row[4:7])]
        if np.isfinite(row[7]):
            lines.append(f"geo;{when};{row[8]};{row[7]};120;gps;5;90;{row[9] * 3.6:.2f}")
    events = [
        {"type": 1, "direction": 1, "start": "23:59:58", "end": "00:00:03"},
        {"type": 6, "direction": 0, "start": "00:00:20", "end": "00:00:30"},
        {"type": 0, "direction": 0, "start": "00:00:40", "end": "00:00:45"},
    ]
    (folder / "events.json").write_text(json.dumps(events))
    (folder / "blind.csv").write_text("\n".join(lines) + "\n")
    return folder / "blind.csv"


def unlabelled_units(folder, table, speed_scale=0.44704):
    """Milliseconds, an iPhone's g, deg/s and mph, with no hint in any heading."""
    gps = held(table)
    columns = {
        "t": (table["timestamp"] * 1000).round().astype("int64"),
        **axes("a{x}", -table[ACCEL] / G),
        **axes("g{x}", np.degrees(table[GYRO])),
        "lng": gps["lon"],
        "lat": gps["lat"],
        "speed": gps["speed"] / speed_scale,
    }
    return save(folder / "bare.csv", columns)


def knots(folder, table):
    return unlabelled_units(folder, table, 1852 / 3600)


def date_and_time_columns(folder, table):
    columns = {
        "Datum": dates(table["timestamp"], "%d.%m.%Y"),
        "Uhrzeit": dates(table["timestamp"], "%H:%M:%S,%f"),
        **axes("Beschleunigung {X} [mg]", table[ACCEL] / G * 1000),
        **axes("Drehrate {X} [°/s]", np.degrees(table[GYRO])),
        "Breite": table["lat"],
        "Länge": table["lon"],
        "Geschwindigkeit [km/h]": table["speed"] * 3.6,
    }
    return save(folder / "fahrt.txt", columns, sep="\t", decimal=",", encoding="utf-16")


def row_for_each_sensor(folder, table):
    time = {"timestamp": table["timestamp"]}
    parts = (
        time | {"sensor": "GYROSCOPE"} | axes("{x}", table[GYRO]),
        time | {"sensor": "ACCELEROMETER"} | axes("{x}", table[ACCEL]),
        table.dropna()[["timestamp", "lat", "lon", "speed"]].assign(sensor="GPS"),
    )
    return save(folder / "long.csv", pd.concat(map(pd.DataFrame, parts)).sort_values("timestamp"))


def ros(folder, table):
    columns = {
        "%time": (table["timestamp"] * 1e6).round().astype("int64"),
        **axes("field.orientation.{x}", table[GYRO] * 0 + 0.5),
        **axes("field.angular_velocity.{x}", table[GYRO]),
        **axes("field.linear_acceleration.{x}", table[ACCEL]),
        "field.latitude": table["lat"],
        "field.longitude": table["lon"],
    }
    return save(folder / "ros.csv.gz", columns)


def own(folder, table):
    return save(folder / "own.csv.gz", table)


WRITERS = (
    own,
    toolbox_csv,
    toolbox_workbook,
    phyphox,
    phyphox_unpacked,
    phyphox_workbook,
    sensor_logger_ios,
    sensorlog,
    physics_toolbox,
    blind_motion,
    unlabelled_units,
    knots,
    date_and_time_columns,
    row_for_each_sensor,
    ros,
)
