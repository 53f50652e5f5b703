"""Writes a ROS 2 bag of a healthy 10 s run at half of real time, in SQLite with rosbag2's tables.

Usage: write_bag.py FOLDER [STYLE...], where a style is `defined`, `compressed`, `sim-time`, `split`, `trimmed`, `killed`,
`small-pages` or `calendar`.
"""

import os
import sqlite3
import struct
import sys
from pathlib import Path

SECOND = 10**9
DATE = 1_790_000_000 * SECOND
HEADER = "std_msgs/Header header\n"

# Each topic's type, and the start of that type's definition.
TOPICS = {
    "/clock": ("rosgraph_msgs/msg/Clock", "builtin_interfaces/Time clock\n"),
    "/image": ("sensor_msgs/msg/Image", HEADER),
    "/grip": ("demo/msg/Grip", HEADER),
    "/cmd_vel": ("geometry_msgs/msg/Twist", "Vector3 linear\n"),
    "/job": ("demo/msg/Job", "int32 kind\nint32 number\nstring name\n"),
    "/parameter_events": ("rcl_interfaces/msg/ParameterEvent", "builtin_interfaces/Time stamp\n"),
}

folder, styles = Path(sys.argv[1]), sys.argv[2:]


def stamped(nanos: int, frame: str | None = None, rest: bytes = b"") -> bytes:
    text = b"" if frame is None else struct.pack("<I", len(frame) + 1) + frame.encode() + b"\0"
    return b"\0\1\0\0" + struct.pack("<iI", *divmod(nanos, SECOND)) + text + rest


def in_zstd(message: bytes) -> bytes:
    """A frame of one raw block, which takes no library to make."""
    block = (len(message) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(message)) + block + message


def create(number: int) -> sqlite3.Connection:
    bag = sqlite3.connect(folder / f"{folder.name}_{number}.db3")
    bag.executescript(f"""
        PRAGMA page_size = {512 if "small-pages" in styles else 4096};
        PRAGMA journal_mode = {"WAL" if "killed" in styles else "MEMORY"};
        PRAGMA synchronous = OFF;
        PRAGMA secure_delete = OFF;
        CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT, qos TEXT);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
        CREATE INDEX timestamp_idx ON messages (timestamp ASC);
    """)
    for topic, (name, _) in TOPICS.items():
        bag.execute("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', ?)", (topic, name, "- history: 3\n" * 400))
    if "defined" in styles:
        bag.execute("CREATE TABLE message_definitions(id INTEGER PRIMARY KEY, topic_type, encoding, definition)")
        bag.executemany("INSERT INTO message_definitions VALUES (NULL, ?, 'ros2msg', ?)", TOPICS.values())
    return bag


def log(topic: str, now: int, message: bytes) -> None:
    logged = now if "sim-time" in styles else DATE + 2 * now
    data = in_zstd(message) if "compressed" in styles else message
    bag.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (list(TOPICS).index(topic) + 1, logged, data))


folder.mkdir()
bag = create(0)
for tick in range(10, 1501 if "trimmed" in styles else 1001):
    now = tick * SECOND // 100
    if tick == 500 and "split" in styles:
        bag.commit()
        bag = create(1)
    log("/clock", now, stamped(now))
    if tick % 10 == 0:
        log("/image", now, stamped((DATE if "calendar" in styles else 0) + now - SECOND // 50, "eye", bytes(tick * 9)))
        log("/grip", now, stamped(now - SECOND // 100, ""))
        log("/cmd_vel", now, b"\0\1\0\0" + struct.pack("<6d", tick / 7, 0, 0, 0, 0, 0))
        log("/job", now, stamped(3 * SECOND + tick, "weld"))
        log("/parameter_events", now, stamped(DATE + 2 * now, "/node"))
        bag.commit()
bag.execute("DELETE FROM messages WHERE timestamp > ?", (DATE + 20 * SECOND,))
bag.commit()
if "killed" in styles:
    os._exit(0)
