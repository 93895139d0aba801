export interface Result {
  name: string;
  level: 'ok' | 'note' | 'warning' | 'error';
  message: string;
  /** What to do about it. */
  fix?: string;
}
