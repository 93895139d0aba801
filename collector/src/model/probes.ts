/** `doctor` tries an agent by asking for a task that cannot exist. That it is not found is no fault. */
export const PROBE_TASK_PREFIX = 'a2ascope-doctor-';

export function isProbe({ requestTaskId }: { requestTaskId: string | null }): boolean {
  return requestTaskId?.startsWith(PROBE_TASK_PREFIX) ?? false;
}
