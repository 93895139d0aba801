import { DELIVERY_RULES } from './kinds/delivery/index.js';
import { REACH_RULES } from './kinds/reach/index.js';
import { TASK_RULES } from './kinds/tasks/index.js';
import type { Rule } from './rule.js';

/** The rules that judge one activity. Those in kinds/live/ span many, and monitor/watch.ts runs them. */
export const RULES: readonly Rule[] = [...REACH_RULES, ...TASK_RULES, ...DELIVERY_RULES];
