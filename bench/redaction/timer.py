"""Reads shapes and a length from run.ts, and prints the milliseconds of CPU that redacting each takes."""

import json
import sys
import time

from a2ascope.record.redact import Redactor

redactor = Redactor()


def milliseconds(text):
    before = time.process_time()
    redactor.text(text)
    return (time.process_time() - before) * 1000


shapes, length = json.load(sys.stdin.buffer)
json.dump([milliseconds(lead + piece * (length // len(piece))) for lead, piece in shapes], sys.stdout)
