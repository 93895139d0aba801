const warned = new Set<string>();

/** Tells the user about a problem, once for each topic. */
export function warnOnce(topic: string, message: string): void {
  if (warned.has(topic)) return;
  warned.add(topic);
  try {
    console.warn(`a2ascope: ${message}`);
  } catch {
    // The host may have replaced console with something that throws.
  }
}

/** Runs the SDK's own code on the agent's stack. A fault in it costs a record, never the agent's request. */
export function guard<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    warnOnce('fault', `something could not be recorded: ${error instanceof Error ? error.stack : typeof error}`);
    return undefined;
  }
}
