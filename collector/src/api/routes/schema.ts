import { Problem } from '../schemas/common.js';

/** A route's options. `input` holds its `params`, `querystring` and `body`. */
export function schema<Result, Input>(summary: string, result: Result, input: Input) {
  return { schema: { summary, ...input, response: { 200: result, '4xx': Problem } } };
}
