import { field, stringField } from '../wire/json.js';
import { boundedId } from './call.js';
import { now, type Recording } from './recording.js';
import { settings } from './settings.js';

export function describeException(thrown: unknown): NonNullable<Recording['exception']> {
  const { errorText } = settings().filter;
  const stack = stringField(thrown, 'stack');
  return {
    time: now(),
    attributes: {
      'exception.type': exceptionType(thrown),
      'exception.message': errorText(stringField(thrown, 'message') ?? String(thrown)),
      ...(stack ? { 'exception.stacktrace': errorText(stack) } : {}),
    },
  };
}

/** A subclass of Error often leaves `name` as it is. */
function exceptionType(thrown: unknown): string {
  const name = stringField(thrown, 'name');
  const className = (field(thrown, 'constructor') as { name?: string } | undefined)?.name;
  return boundedId(name === 'Error' ? className : name) ?? name ?? 'Error';
}
