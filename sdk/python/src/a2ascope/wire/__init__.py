"""Pure: the bytes of any A2A dialect to one model of messages, tasks, cards and errors."""
