import { Screen } from '../../terminal/screen.js';
import { dim } from '../../terminal/text.js';

export const NOTHING_YET = '"a2ascope doctor" can say why.';

/** On standard error, so that a pipe gets only what was asked for. */
export function remark(text: string): void {
  new Screen(process.stderr).paragraph(dim(text));
}

export function remarkOnMore(next: string | null): void {
  if (next) remark('There are older ones: raise --limit.');
}
