"""The LED's fault codes, which the car shows and the printed card explains."""

FAULT_CODES = {  # slow blinks, and what is wrong
    "imu": (2, "motion sensor"),
    "gps": (3, "GPS receiver"),
    "card": (4, "SD card"),
    "power": (5, "UPS or ignition signal"),
    "settings": (6, "settings file"),
    "courier": (7, "model, broker or server"),
}
