"""The recording process: sensors, buttons and power in, drives out.

One thread samples and never touches a file. The card and the runtime folder each have a thread of their own.
"""
