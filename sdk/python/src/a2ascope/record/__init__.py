"""Calls to spans, progress records and metrics; redaction."""
