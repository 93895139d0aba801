/** The steps that an orchestrator says it will take. They are recorded, and nothing is scheduled. */
import { attempt, field } from '../wire/json.js';
import { Attr } from '../wire/telemetry.js';
import { MAX_NAME_CHARS } from './agents.js';
import { copyText } from './copy.js';
import { guard } from './guard.js';
import { Recording } from './recording.js';
import { countDropped, finish, isRecording, track } from './reporter.js';
import { currentScope, placeChild, runInScope, type Scope } from './scope.js';
import { settings } from './settings.js';

export interface PlanStep {
  id: string;
  /** The ids of the steps that have to end before this one starts. */
  dependsOn?: string[];
}

export interface PlanOptions {
  name?: string;
}

export interface Plan {
  /** Ties the calls that `run` makes to a step, and returns what it returns. */
  step<Result>(id: string, run: () => Result): Result;
}

const MAX_STEPS = 1000;
const MAX_DEPENDENCIES = 5000;

export function recordPlan(steps: PlanStep[], options?: PlanOptions): Plan {
  const plan = guard(() => (isRecording() ? emit(steps, options) : undefined));
  return {
    step<Result>(id: string, run: () => Result): Result {
      if (typeof run !== 'function') return undefined as Result;
      const scope = plan && guard(() => scopeOfStep(plan, id));
      return scope ? runInScope(scope, run) : run();
    },
  };
}

function emit(steps: unknown, options: unknown): Recording {
  const recording = new Recording('plan', 'internal', 'plan', placeChild(currentScope()));
  recording.set({
    [Attr.planName]: readId(attempt(() => field(options, 'name'))),
    [Attr.planSteps]: JSON.stringify(attempt(() => readSteps(steps)) ?? []),
  });
  finish(recording, recording.startTime);
  track(recording);
  return recording;
}

function scopeOfStep({ ids, attributes }: Recording, id: unknown): Scope {
  const scope = currentScope();
  const session = scope.session ?? (attributes[Attr.sessionId] as string | undefined);
  return { ...scope, session, step: { plan: ids, id: readId(id) } };
}

function readSteps(given: unknown): Required<PlanStep>[] {
  const all = Array.isArray(given) ? given : [];
  // A dependency on a step that was left out here would look like one on a step that does not exist.
  const leftOut = new Set(all.slice(MAX_STEPS).map((step) => field(step, 'id')));
  let room = MAX_DEPENDENCIES;
  const steps = all.slice(0, MAX_STEPS).flatMap((step) => {
    const id = readId(field(step, 'id'));
    const wanted = [field(step, 'dependsOn') ?? []].flat().filter((other) => !leftOut.has(other));
    const dependsOn = wanted.slice(0, Math.max(0, room)).flatMap((other) => readId(other) ?? []);
    room -= wanted.length;
    return id === undefined ? [] : [{ id, dependsOn }];
  });
  if (leftOut.size > 0 || room < 0) countDropped();
  return steps;
}

/** A plan that a model wrote often numbers its steps. */
function readId(id: unknown): string | undefined {
  if (typeof id !== 'string' && typeof id !== 'number') return undefined;
  return copyText(String(id), { bytes: MAX_NAME_CHARS, cut: false }, settings().filter.redactor) || undefined;
}
