"""What patches HTTP libraries, servers, a2a-sdk, threads and the host's tracer."""
