import type { Rule } from '../../rule.js';
import { contextLost } from './context-lost.js';
import { contextOverflow } from './context-overflow.js';
import { delegationLoop } from './delegation-loop.js';
import { dependencyCycle } from './dependency-cycle.js';
import { hiddenFailure } from './hidden-failure.js';
import { messageToFinishedTask } from './message-to-finished-task.js';
import { taskFailed } from './task-failed.js';
import { taskNotFound } from './task-not-found.js';
import { traceBroken } from './trace-broken.js';

export const TASK_RULES: readonly Rule[] = [
  contextOverflow,
  taskNotFound,
  messageToFinishedTask,
  delegationLoop,
  dependencyCycle,
  contextLost,
  traceBroken,
  hiddenFailure,
  taskFailed,
];
